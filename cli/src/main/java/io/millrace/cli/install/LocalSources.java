package io.millrace.cli.install;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.millrace.cli.flux.FluxInstance;
import io.millrace.cli.flux.Repository;
import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.generator.Assembly;
import io.millrace.sourcewatcher.generator.Outputs;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.FileTree;
import io.millrace.sourcewatcher.store.IgnoreRules;
import io.millrace.sourcewatcher.store.Limits;
import io.millrace.sourcewatcher.store.Spool;
import io.millrace.sourcewatcher.store.Tarball;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** The artifacts that a repository's sources would have, as far as its own files can tell. Nothing is fetched. */
public final class LocalSources implements AutoCloseable {
    private static final int MAX_DEPTH = 10;

    /** Finds a resource as the unit that is being built would. */
    public interface Lookup {
        List<JsonNode> all(String kind, String namespace);
    }

    /**
     * An artifact, unpacked.
     *
     * @param certain whether its files are known to be this repository's
     */
    public record Unpacked(Path root, FileTree files, boolean certain) {
        /** Where in the repository one of its files came from; empty for one that was generated. */
        String originOf(String path) throws IOException {
            return files.file(path).map(Blob::id).orElse("");
        }
    }

    /** A source's files are not to be had here. */
    public static final class Elsewhere extends IOException {
        private static final long serialVersionUID = 1L;

        Elsewhere(String why) {
            super(why);
        }
    }

    private final Path root;
    private final List<String> given;
    private final Optional<List<String>> listed;
    private final Set<String> ownNames = new HashSet<>();
    private final Set<String> ownRefs = new HashSet<>();
    private final Set<String> ownUrls = new HashSet<>();
    private final Path scratch = Files.createTempDirectory("millrace-check-").toRealPath();
    private final Spool spool = new Spool(scratch);
    private final Map<String, Unpacked> unpacked = new HashMap<>();

    /** {@code given} names sources that hold this repository, beside those of Flux's own setup. */
    LocalSources(Repository repository, List<String> given) throws IOException {
        this(repository, given, Optional.empty());
    }

    /** The sources of a checkout that holds just these files. Only the {@code given} ones and their twins stand for it. */
    public static LocalSources ofCheckout(Repository repository, List<String> files, List<String> given)
            throws IOException {
        return new LocalSources(repository, given, Optional.of(files));
    }

    private LocalSources(Repository repository, List<String> given, Optional<List<String>> listed) throws IOException {
        this.root = repository.root();
        this.given = given;
        this.listed = listed;
        if (listed.isEmpty()) {
            learnFromSetup(repository);
        }
        learnFromSources(repository);
    }

    private void learnFromSetup(Repository repository) throws IOException {
        ownNames.add("flux-system");
        for (Repository.Document document : repository.documents()) {
            FluxInstance.of(document.content(), List.of())
                    .filter(instance -> instance.sync().isPresent())
                    .ifPresent(instance -> {
                        ownNames.add(instance.syncName());
                        ownUrls.add(normal(Json.text(instance.spec(), "/sync/url")));
                        ownRefs.add(Json.text(instance.spec(), "/sync/ref").replace("refs/heads/", ""));
                    });
        }
        Path config = root.resolve(".git/config");
        Pattern.compile("(?m)^\\s*url\\s*=\\s*(\\S+)")
                .matcher(Files.isRegularFile(config) ? YamlReader.decode(Files.readAllBytes(config)) : "")
                .results()
                .forEach(remote -> ownUrls.add(normal(remote.group(1))));
    }

    private void learnFromSources(Repository repository) throws IOException {
        repository.documents().stream()
                .map(Repository.Document::content)
                .filter(object -> ObjectId.of(object).kind().equals("GitRepository")
                        && isNamed(
                                ObjectId.of(object).namespace(),
                                ObjectId.of(object).name()))
                .forEach(source -> {
                    ownUrls.add(normal(Json.text(source, "/spec/url")));
                    ownRefs.add(refOf(source.path("spec")));
                });
        if (ownRefs.isEmpty()) {
            ownRefs.addAll(List.of("main", "master"));
        } else if (ownRefs.size() > 1) {
            // One checkout stands for one branch.
            Path head = root.resolve(".git/HEAD");
            String branch = listed.isEmpty() && Files.isRegularFile(head)
                    ? YamlReader.decode(Files.readAllBytes(head)).strip().replace("ref: refs/heads/", "")
                    : "";
            ownRefs.retainAll(ownRefs.contains(branch) ? List.of(branch) : List.of("main", "master"));
        }
    }

    /** A tenant may give its own source the name of Flux's. */
    private boolean isNamed(String namespace, String name) {
        return isGiven(namespace, name)
                || (ownNames.contains(name)
                        && (namespace.isEmpty() || namespace.equals("flux-system") || ownNames.contains(namespace)));
    }

    private boolean isGiven(String namespace, String name) {
        return given.contains(name) || given.contains((namespace.isEmpty() ? "flux-system" : namespace) + "/" + name);
    }

    private static String refOf(JsonNode spec) {
        return spec.path("ref").isEmpty()
                ? "master"
                : spec.path("ref")
                        .valueStream()
                        .map(part -> part.asString("").replace("refs/heads/", ""))
                        .collect(joining(" "));
    }

    /**
     * The artifact of a source.
     *
     * @throws Elsewhere if it is, or may be, made from other files than these
     * @throws IOException if a generator cannot make it
     */
    public synchronized Unpacked of(SubjectKey source, Lookup lookup) throws IOException {
        return of(source, lookup, 0);
    }

    private Unpacked of(SubjectKey key, Lookup lookup, int depth) throws IOException {
        if (key.kind().equals("ExternalArtifact")) {
            return generated(key, lookup, depth);
        }
        JsonNode spec = lookup.all(key.kind(), key.namespace()).stream()
                .filter(found -> ObjectId.of(found).name().equals(key.name()))
                .findFirst()
                .orElse(Json.object())
                .path("spec");
        boolean named = isNamed(key.namespace(), key.name());
        boolean sameUrl = spec.has("url") && ownUrls.contains(normal(Json.text(spec, "/url")));
        if (!named && !sameUrl && (key.kind().equals("HelmChart") || (spec.has("url") && !ownUrls.isEmpty()))) {
            throw new Elsewhere(key + " is not this repository");
        }
        if (!spec.path("include").isEmpty()) {
            throw new Elsewhere(key + " includes other repositories");
        }
        String ignore = Json.text(spec, "/ignore");
        List<String> sparse = spec.path("sparseCheckout")
                .valueStream()
                .map(folder -> Overlay.nameOf("/" + folder.asString("")).replaceFirst("/?$", "/"))
                .toList();
        String view = sparse + " ignoring " + ignore;
        Unpacked all = unpacked.get(view);
        if (all == null) {
            FileTree files = new FileTree();
            if (listed.isEmpty()) {
                add(root, files);
            }
            for (String name : listed.orElse(List.of())) {
                addFile(name, files);
            }
            files.ignore(ignore);
            files.removeIf(path -> !sparse.isEmpty()
                    && sparse.stream()
                            .noneMatch(folder -> ("/" + path).startsWith(folder) || folder.startsWith("/" + path)));
            all = unpack(view, files, true);
        }
        return new Unpacked(
                all.root(),
                all.files(),
                isGiven(key.namespace(), key.name())
                        || (key.kind().equals("GitRepository")
                                && (spec.has("url") ? sameUrl && ownRefs.contains(refOf(spec)) : named)));
    }

    private Unpacked generated(SubjectKey key, Lookup lookup, int depth) throws IOException {
        Elsewhere unknown = new Elsewhere("no ArtifactGenerator here makes " + key);
        for (JsonNode object :
                depth < MAX_DEPTH ? lookup.all("ArtifactGenerator", key.namespace()) : List.<JsonNode>of()) {
            String name = key + " by " + Compatibility.identity(object);
            if (unpacked.containsKey(name)) {
                return requireNonNull(unpacked.get(name));
            }
            if (!Compatibility.isSupported(object, ArtifactGenerator.class)
                    || !(object.path("spec").has("pathPattern")
                            || object.at("/spec/artifacts")
                                    .findValuesAsString("name")
                                    .contains(key.name()))) {
                continue;
            }
            try {
                Unpacked made = run(
                                object,
                                key.namespace(),
                                lookup,
                                depth,
                                key.name()::equals,
                                (files, certain) -> unpack(name, files, certain))
                        .stream()
                        .findFirst()
                        .orElse(null);
                if (made != null) {
                    return made;
                }
            } catch (Elsewhere e) {
                unknown = e;
            }
        }
        throw unknown;
    }

    /** Makes all of a generator's artifacts, and says how many they are. */
    int generate(JsonNode generator, Lookup lookup) throws IOException {
        return run(generator, ObjectId.of(generator).namespace(), lookup, 0, name -> true, (files, certain) -> certain)
                .size();
    }

    private interface Use<T> {
        T of(FileTree files, boolean certain) throws IOException;
    }

    private <T> List<T> run(
            JsonNode generator, String namespace, Lookup lookup, int depth, Predicate<String> wanted, Use<T> use)
            throws IOException {
        ArtifactGenerator.Spec spec = Json.parse(generator.path("spec").toString(), ArtifactGenerator.Spec.class);
        Map<String, FileTree> sources = new HashMap<>();
        boolean certain = true;
        for (ArtifactGenerator.Input input : spec.sources()) {
            Unpacked source = of(
                    new SubjectKey(input.kind(), requireNonNullElse(input.namespace(), namespace), input.name()),
                    lookup,
                    depth + 1);
            sources.put(input.alias(), source.files());
            certain &= source.certain();
        }
        List<T> made = new ArrayList<>();
        String name = "its artifacts";
        try {
            for (Outputs.Wanted each : Outputs.of(spec, sources)) {
                name = each.output().name();
                if (wanted.test(name)) {
                    made.add(use.of(
                            new Assembly(
                                            each.output(),
                                            sources,
                                            archive -> Tarball.unpack(archive, Artifact.MAX_BYTES, spool, bytes -> {}))
                                    .files(),
                            certain));
                }
            }
        } catch (IOException e) {
            String why = ObjectId.of(generator) + " cannot make " + name + ": " + Texts.describe(e);
            throw certain ? new IOException(why) : new Elsewhere(why);
        }
        return made;
    }

    /** As in an artifact, links are left out. */
    private void add(Path folder, FileTree files) throws IOException {
        for (Path entry : Folders.list(folder)) {
            String name = root.relativize(entry).toString();
            if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS) && !entry.endsWith(".git")) {
                files.putFolder(name);
                add(entry, files);
            } else {
                addFile(name, files);
            }
        }
    }

    private void addFile(String name, FileTree files) throws IOException {
        Path entry = root.resolve(name);
        if (Files.isRegularFile(entry, LinkOption.NOFOLLOW_LINKS)) {
            files.put(name, new Blob(name, Files.size(entry), false, () -> Files.newInputStream(entry)));
        }
    }

    private Unpacked unpack(String name, FileTree files, boolean certain) throws IOException {
        Limits.requireRoom(files.bytes(), files.paths().size());
        Path folder = Files.createTempDirectory(scratch, "");
        for (String path : files.paths()) {
            Path target = folder.resolve(path);
            Files.createDirectories(path.endsWith("/") ? target : requireNonNull(target.getParent()));
            // Its rules have been applied, and a generator may have moved it.
            if (!path.endsWith("/") && !target.endsWith(IgnoreRules.FILE_NAME)) {
                try (InputStream in = files.file(path).orElseThrow().open()) {
                    Files.copy(in, target);
                }
            }
        }
        Unpacked result = new Unpacked(folder, files, certain);
        unpacked.put(name, result);
        return result;
    }

    /** The host and the path, so that the spellings for SSH and for HTTPS are one. */
    private static String normal(String url) {
        return url.toLowerCase(Locale.ROOT)
                .replaceFirst("^([a-z]+://)?([^@/]*@)?", "")
                .replaceFirst(":([0-9]+/)?", "/")
                .replaceFirst("(\\.git)?/*$", "");
    }

    @Override
    public void close() throws IOException {
        spool.close();
        Folders.delete(scratch);
    }
}
