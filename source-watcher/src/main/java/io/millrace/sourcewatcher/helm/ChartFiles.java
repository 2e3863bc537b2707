package io.millrace.sourcewatcher.helm;

import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.semver.SemanticVersion;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.FileTree;
import io.millrace.sourcewatcher.store.IgnoreRules;
import io.millrace.sourcewatcher.store.Limits;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A chart's files, and what its {@code Chart.yaml} says. It reads nothing outside the files that it was given. */
final class ChartFiles {
    /** Helm's own limit on what a chart unpacks to. */
    static final int MAX_BYTES = 100 << 20;

    private static final int MAX_FILE_BYTES = 5 << 20;
    private static final String METADATA = "Chart.yaml";

    private final FileTree files;
    private final ObjectNode metadata;

    private ChartFiles(FileTree files) throws IOException {
        this.files = files;
        this.metadata = mapping(files, METADATA).orElseThrow(() -> new IOException(METADATA + " is missing"));
        if (!name().matches("[A-Za-z0-9][\\w.-]*")) {
            throw new IOException(METADATA + " has no valid name");
        }
        if (SemanticVersion.parse(version()).isEmpty()) {
            throw new IOException(METADATA + " has the version '" + version() + "', which is not semantic");
        }
    }

    /** The chart in a folder, without what its {@code .helmignore} names, or the one in a package. */
    static ChartFiles at(FileTree source, String path, FetchAttempt attempt) throws IOException {
        Optional<Blob> packaged = source.file(path);
        if (packaged.isPresent()) {
            return unpack(packaged.get(), attempt);
        }
        FileTree files = source.folder(path).orElseThrow(() -> new IOException("there is no chart at '" + path + "'"));
        String ignore = YamlReader.decode(
                files.file(".helmignore").orElse(Blob.of("")).bytes(".helmignore", IgnoreRules.MAX_BYTES));
        files.exclude(new IgnoreRules(ignore + "\ntemplates/.?*"));
        return new ChartFiles(files);
    }

    static ChartFiles unpack(Blob archive, FetchAttempt attempt) throws IOException {
        FileTree all = attempt.unpack(archive, MAX_BYTES);
        String top = all.paths().stream()
                .filter(path -> path.matches("[^/]+/Chart\\.yaml"))
                .findFirst()
                .orElseThrow(() -> new IOException("the package holds no " + METADATA));
        return new ChartFiles(all.folder(top + "/..").orElseThrow());
    }

    /** The mapping in a YAML file; empty when there is no such file. */
    static Optional<ObjectNode> mapping(FileTree tree, String path) throws IOException {
        return mapping(tree, path, new ParseLimit());
    }

    private static Optional<ObjectNode> mapping(FileTree tree, String path, ParseLimit limit) throws IOException {
        Optional<Blob> file = tree.file(path);
        if (file.isEmpty()) {
            return Optional.empty();
        }
        try {
            List<YamlDocument> documents = YamlReader.read(file.get().bytes(path, MAX_FILE_BYTES), path, limit);
            if ((documents.isEmpty() ? Json.object() : documents.get(0).content()) instanceof ObjectNode mapping) {
                return Optional.of(mapping);
            }
            throw new IOException(path + " is not a mapping");
        } catch (YamlException e) {
            throw new IOException(e.getMessage());
        }
    }

    String name() {
        return Json.text(metadata, "/name");
    }

    String version() {
        return Json.text(metadata, "/version");
    }

    FileTree files() {
        return files;
    }

    /** As in Helm, a lock file has the last word. */
    List<JsonNode> dependencies() throws IOException {
        for (String file : List.of("Chart.lock", "requirements.lock", "requirements.yaml", METADATA)) {
            Optional<ObjectNode> found = mapping(files, file);
            if (found.isPresent()) {
                return found.get().path("dependencies").valueStream().toList();
            }
        }
        return List.of();
    }

    /** JSON is YAML, and leaves no doubt about a value's type. */
    void setVersion(String version) throws IOException {
        if (!version.equals(version())) {
            files.put(METADATA, Blob.of(metadata.put("version", version).toPrettyString()));
        }
    }

    /**
     * Replaces the default values with the merge of some files, of which the later win. Returns those that it found.
     *
     * @param from the tree that the paths are in
     */
    List<String> mergeValues(FileTree from, List<String> paths, boolean mayBeMissing) throws IOException {
        ObjectNode values = Json.object();
        List<String> found = new ArrayList<>();
        ParseLimit limit = new ParseLimit();
        for (String path : paths) {
            Optional<ObjectNode> more = mapping(from, path, limit);
            if (more.isPresent()) {
                Json.merge(values, more.get());
                found.add(path);
            } else if (!mayBeMissing) {
                throw new IOException("no values file found at path '" + path + "'");
            }
        }
        if (!paths.isEmpty()) {
            files.put("values.yaml", Blob.of(values.toPrettyString()));
        }
        return found;
    }

    /** The files as a package holds them. */
    FileTree packaged() throws IOException {
        FileTree packaged = new FileTree();
        packaged.putAll(name(), files);
        if (packaged.bytes() > MAX_BYTES) {
            throw new IOException(Limits.exceeded("the chart", MAX_BYTES));
        }
        packaged.removeIf(path -> path.endsWith("/"));
        return packaged;
    }
}
