package io.millrace.cli.install;

import io.millrace.cli.flux.Repository;
import io.millrace.cli.local.LocalBuilder;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Closer;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A repository, and what its units build. Nothing is fetched. */
final class Fleet implements AutoCloseable {
    final Repository repository;
    final List<UnitTree> trees = new ArrayList<>();

    private final String scope;
    private final Closer closer = new Closer();
    private final UnitTree.Tools tools;

    /**
     * Builds the units that no other unit builds. Only its parent's build shows what a nested unit really is.
     *
     * @param scope the folder to start from: empty, or ending in a slash
     * @param ownSources names more sources that hold this repository
     */
    Fleet(Repository repository, String scope, List<String> ownSources) throws IOException, InterruptedException {
        this.repository = repository;
        this.scope = scope;
        this.tools = new UnitTree.Tools(
                repository,
                closer.own(new LocalSources(repository, ownSources)),
                closer.own(new LocalBuilder(Optional.empty(), true, false)),
                closer.own(new LocalBuilder(Optional.empty(), false, false)));
        try {
            grow();
        } catch (IOException | InterruptedException | RuntimeException e) {
            close();
            throw e;
        }
    }

    /** One that lacks these is checked in the build that uses it. */
    static boolean isPatch(JsonNode object) {
        return ObjectId.of(object).group().matches("(kustomize|helm|source)\\.toolkit\\.fluxcd\\.io")
                && Stream.of("sourceRef", "url", "bucketName", "interval").noneMatch(object.path("spec")::has);
    }

    /** Those in the scope. */
    List<Repository.Document> documents() {
        return repository.documents().stream()
                .filter(document -> document.file().startsWith(scope))
                .toList();
    }

    /** Builds the folder of a kustomization file that no unit names. */
    UnitTree build(Repository.Document kustomization) throws IOException, InterruptedException {
        return new UnitTree(
                new Repository.Document(
                        kustomization.file(), Repository.unit("flux-system", "flux-system", kustomization.folder())),
                tools);
    }

    private void grow() throws IOException, InterruptedException {
        // The order only saves builds.
        for (Repository.Document document : documents().stream()
                .filter(found -> UnitTree.leadsOn(found.content()) && !isPatch(found.content()))
                .sorted(Comparator.comparing(
                                (Repository.Document found) -> !found.file().contains("gotk-sync"))
                        .thenComparing(found -> !found.file().contains("cluster")))
                .toList()) {
            if (trees.stream().noneMatch(tree -> tree.read.contains(document.file()))) {
                UnitTree tree = new UnitTree(document, tools);
                trees.removeIf(earlier -> tree.read.contains(earlier.root.file()));
                trees.add(tree);
            }
        }
    }

    @Override
    public void close() {
        closer.close();
    }
}
