package io.millrace.cli.install;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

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
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** The artifacts that a repository's sources would have, as far as its own files can tell. Nothing is fetched. */
final class LocalSources implements AutoCloseable {
    private static final int MAX_DEPTH = 10;

    /** Finds a resource as the unit that is being built would. */
    interface Lookup {
        List<JsonNode> all(String kind, String namespace);
    }

    /**
     * An artifact, unpacked.
     *
     * @param certain whether its files are known to be this repository's
     */
    record Unpacked(Path root, FileTree files, boolean certain) {
        /** Where in the repository one of its files came from; empty for one that was generated. */
        String originOf(String path) throws IOException {
            return files.file(path).map(Blob::id).orElse("");
        }
    }

    /** A source's files are not to be had here. */
    static final class Elsewhere extends IOException {
        private static final long serialVersionUID = 1L;

        Elsewhere(String why) {
            super(why);
        }
    }

    private final Path root;
    private final Set<String> ownNames;
    private final Set<String> ownUrls = new HashSet<>();
    private final Path scratch = Files.createTempDirectory("millrace-check-").toRealPath();
    private final Spool spool = new Spool(scratch);
    private final Map<String, Unpacked> unpacked = new HashMap<>();

    /** {@code ownNames} are those of the sources that hold this repository. */
    LocalSources(Repository repository, Set<String> ownNames) throws IOException {
        this.root = repository.root();
        this.ownNames = ownNames;
        Path config = root.resolve(".git/config");
        Pattern.compile("(?m)^\\s*url\\s*=\\s*(\\S+)")
                .matcher(Files.isRegularFile(config) ? YamlReader.decode(Files.readAllBytes(config)) : "")
                .results()
                .forEach(remote -> ownUrls.add(normal(remote.group(1))));
        repository.documents().stream()
                .map(Repository.Document::content)
                .filter(object -> ObjectId.of(object).kind().equals("GitRepository")
                        && ownNames.contains(ObjectId.of(object).name()))
                .forEach(source -> ownUrls.add(normal(Json.text(source, "/spec/url"))));
    }

    /**
     * The artifact of a source.
     *
     * @throws Elsewhere if it is, or may be, made from other files than these
     * @throws IOException if a generator cannot make it
     */
    Unpacked of(SubjectKey source, Lookup lookup) throws IOException {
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
        boolean named = ownNames.contains(key.name());
        boolean sameUrl = spec.has("url") && ownUrls.contains(normal(Json.text(spec, "/url")));
        if (!named && !sameUrl && (key.kind().equals("HelmChart") || (spec.has("url") && !ownUrls.isEmpty()))) {
            throw new Elsewhere(key + " is not this repository");
        }
        if (!spec.path("include").isEmpty()) {
            throw new Elsewhere(key + " includes other repositories");
        }
        String ignore = Json.text(spec, "/ignore");
        Unpacked all = unpacked.get("ignoring " + ignore);
        if (all == null) {
            FileTree files = new FileTree();
            add(root, files);
            files.ignore(ignore);
            all = unpack("ignoring " + ignore, files, true);
        }
        return new Unpacked(
                all.root(),
                all.files(),
                (named && key.kind().equals("GitRepository"))
                        || (sameUrl && spec.path("ref").toString().matches("|.*[\"/](main|master)\"}")));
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
            ArtifactGenerator.Spec spec = Json.parse(object.path("spec").toString(), ArtifactGenerator.Spec.class);
            Map<String, FileTree> sources = new HashMap<>();
            boolean certain = true;
            try {
                for (ArtifactGenerator.Input input : spec.sources()) {
                    Unpacked source = of(
                            new SubjectKey(
                                    input.kind(), requireNonNullElse(input.namespace(), key.namespace()), input.name()),
                            lookup,
                            depth + 1);
                    sources.put(input.alias(), source.files());
                    certain &= source.certain();
                }
                for (Outputs.Wanted wanted : Outputs.of(spec, sources)) {
                    if (wanted.output().name().equals(key.name())) {
                        return unpack(
                                name,
                                new Assembly(
                                                wanted.output(),
                                                sources,
                                                archive ->
                                                        Tarball.unpack(archive, Artifact.MAX_BYTES, spool, bytes -> {}))
                                        .files(),
                                certain);
                    }
                }
            } catch (Elsewhere e) {
                unknown = e;
            } catch (IOException e) {
                String why = ObjectId.of(object) + " cannot make " + key.name() + ": " + Texts.describe(e);
                throw certain ? new IOException(why) : new Elsewhere(why);
            }
        }
        throw unknown;
    }

    /** As in an artifact, links are left out. */
    private void add(Path folder, FileTree files) throws IOException {
        for (Path entry : Folders.list(folder)) {
            String name = root.relativize(entry).toString();
            if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS) && !entry.endsWith(".git")) {
                files.putFolder(name);
                add(entry, files);
            } else if (Files.isRegularFile(entry, LinkOption.NOFOLLOW_LINKS)) {
                files.put(name, new Blob(name, Files.size(entry), false, () -> Files.newInputStream(entry)));
            }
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
