package io.millrace.cli.chart;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.FileTree;
import java.io.IOException;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * The files of a source that one chart is packaged from: its folder, its local dependencies and its values files.
 *
 * @param release its name and version
 * @param text of all the files; empty if the chart also has packaged or remote dependencies
 */
public record LocalChart(FileTree files, String digest, String release, Optional<String> text) {
    private static final int MAX_BYTES = 100 << 20;

    /** {@code spec} is a HelmChart's. */
    public static LocalChart of(FileTree source, JsonNode spec) throws IOException {
        FileTree files = new FileTree();
        String top = FileTree.normal(Json.text(spec, "/chart"));
        List<String> places = new ArrayList<>(List.of(top));
        spec.path("valuesFiles").forEach(file -> places.add(file.asString("")));
        boolean whole = true;
        for (int at = 0; at < places.size(); at++) {
            String place = places.get(at);
            Optional<Blob> file = source.file(place);
            if (file.isPresent()) {
                files.put(place, file.get());
                continue;
            }
            files.putAll(place, source.folder(place).orElseGet(FileTree::new));
            for (String list : List.of("/Chart.yaml", "/requirements.yaml")) {
                for (JsonNode dependency : read(source, place + list).path("dependencies")) {
                    String url = Json.text(dependency, "/repository");
                    String folder = url.startsWith("file://")
                            ? FileTree.normal(place + "/" + url.substring("file://".length()))
                            : place;
                    whole &= url.isEmpty() || url.startsWith("file://");
                    if (!places.contains(folder)) {
                        places.add(folder);
                    }
                }
            }
        }
        MessageDigest digest = Digests.sha256();
        StringBuilder text = new StringBuilder();
        for (String path : files.paths()) {
            if (!path.isEmpty() && !path.endsWith("/")) {
                byte[] content = files.file(path).orElseThrow().bytes(path, MAX_BYTES);
                digest.update((path + " " + content.length + "\n").getBytes(UTF_8));
                digest.update(content);
                text.append(new String(content, UTF_8)).append('\n');
                whole &= !path.endsWith(".tgz");
            }
        }
        String sum = Digests.finish(digest);
        JsonNode metadata = read(source, top + "/Chart.yaml");
        return new LocalChart(
                files,
                sum,
                metadata.isEmpty() ? sum : Json.text(metadata, "/name") + "@" + Json.text(metadata, "/version"),
                whole ? Optional.of(text.toString()) : Optional.empty());
    }

    /** Empty for a file that is missing or cannot be read, which packaging reports. */
    private static JsonNode read(FileTree source, String path) throws IOException {
        Optional<Blob> file = source.file(path);
        try {
            return file.isEmpty()
                    ? Json.object()
                    : YamlReader.read(file.get().bytes(path, YamlReader.MAX_BYTES), path).stream()
                            .findFirst()
                            .map(YamlDocument::content)
                            .orElse(Json.object());
        } catch (YamlException e) {
            return Json.object();
        }
    }
}
