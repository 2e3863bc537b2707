package io.millrace.cli.install;

import io.millrace.cli.flux.Repository;
import io.millrace.cli.local.LocalBuilder;
import io.millrace.cli.local.ReconcilerSettings;
import io.millrace.platform.resource.ObjectId;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Checks the Flux resources in a folder, as the builds that reach them leave them. It fetches nothing. */
final class RepositoryCheck {
    private final CheckResults results;
    private final Compatibility compatibility;

    RepositoryCheck(CheckResults results, Compatibility compatibility) {
        this.results = results;
        this.compatibility = compatibility;
    }

    /** {@code ownSources} are the names of the sources that hold this repository. */
    void run(Repository repository, Set<String> ownSources, ReconcilerSettings settings)
            throws IOException, InterruptedException {
        repository.unread().forEach(why -> results.warn(why + "; it was not checked"));
        List<UnitTree> trees;
        try (LocalSources sources = new LocalSources(repository, ownSources);
                LocalBuilder strict = new LocalBuilder(Optional.empty(), settings.strict(), false);
                LocalBuilder lenient = new LocalBuilder(Optional.empty(), false, false)) {
            trees = grow(new UnitTree.Tools(repository, sources, strict, lenient));
        }
        Set<String> built = trees.stream().flatMap(tree -> tree.read.stream()).collect(Collectors.toSet());
        repository.documents().stream()
                .filter(document -> !built.contains(document.file()) && !isPatch(document.content()))
                .forEach(document -> compatibility.check(document.content(), document.file()));
        Map<String, UnitTree.Outcome> outcomes = new LinkedHashMap<>();
        for (UnitTree tree : trees) {
            // A unit that builds its own file is there twice.
            boolean buildsItself = tree.found.stream()
                    .skip(1)
                    .anyMatch(found -> ObjectId.of(found.object()).equals(ObjectId.of(tree.root.content())));
            tree.found.stream()
                    .skip(buildsItself ? 1 : 0)
                    .forEach(found -> compatibility.check(found.object(), found.place()));
            tree.outcomes.forEach(outcome -> {
                report(outcome);
                outcomes.merge(
                        Compatibility.identity(outcome.unit()),
                        outcome,
                        (one, other) -> one.verdict() == UnitTree.Verdict.BUILT ? other : one);
            });
        }
        sumUp(outcomes.values(), repository.unread().size());
    }

    /** The trees of the units that no other unit builds. Only its parent's build shows what a nested unit really is. */
    private static List<UnitTree> grow(UnitTree.Tools tools) throws IOException, InterruptedException {
        List<UnitTree> trees = new ArrayList<>();
        // The order only saves builds.
        for (Repository.Document document : tools.repository().documents().stream()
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
        return trees;
    }

    /** One that lacks these is checked in the build that uses it. */
    private static boolean isPatch(JsonNode object) {
        return ObjectId.of(object).group().matches("(kustomize|helm|source)\\.toolkit\\.fluxcd\\.io")
                && Stream.of("sourceRef", "url", "bucketName", "interval").noneMatch(object.path("spec")::has);
    }

    private void report(UnitTree.Outcome outcome) {
        switch (outcome.verdict()) {
            case BUILT -> {
                if (outcome.gap().isEmpty()) {
                    results.fine(outcome.text());
                } else {
                    results.warn(outcome.text() + ", but " + outcome.gap());
                }
            }
            case FAILED -> results.problem(outcome.text());
            case NOT_BUILT -> results.warn(outcome.text());
        }
    }

    private void sumUp(Collection<UnitTree.Outcome> outcomes, int unread) {
        compatibility.sumUp();
        for (String kind : List.of("Kustomization", "ResourceSet")) {
            List<UnitTree.Outcome> ofKind = outcomes.stream()
                    .filter(outcome -> ObjectId.of(outcome.unit()).kind().equals(kind))
                    .toList();
            long built = ofKind.stream()
                    .filter(outcome -> outcome.verdict() == UnitTree.Verdict.BUILT)
                    .count();
            if (built > 0) {
                results.fine("built " + built + " of " + ofKind.size() + " " + kind);
            }
            results.gap(ofKind.size() - built, kind + " with no build");
            results.gap(
                    ofKind.stream().filter(outcome -> !outcome.gap().isEmpty()).count(),
                    kind + " with inputs that only the cluster has");
        }
        results.gap(compatibility.count("HelmRelease"), "HelmRelease beyond its fields, since no chart is fetched");
        results.gap(compatibility.count("Bundle"), "Bundle beyond its fields");
        results.gap(unread, "file that cannot be read");
    }
}
