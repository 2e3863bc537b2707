package io.millrace.cli.flux;

import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sourcewatcher.store.IgnoreRules;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The YAML documents in a folder, less those in hidden folders, in charts' templates, and under a {@code .sourceignore} rule.
 *
 * @param unread says of each file that mentions Flux and cannot be read why not
 */
public record Repository(Path root, List<Document> documents, List<String> unread) {
    /** Stands for the value of a variable that comes from a Secret. */
    public static final String SECRET_VALUE = "value-of-a-secret";

    /** Whether a text holds a variable whose value the repository does not tell. */
    public static boolean isUnknown(String text) {
        return text.contains(SECRET_VALUE) || text.contains("${");
    }

    /** {@code file} is relative to the root. */
    public record Document(String file, ObjectNode content) {
        /** Whether it is kustomize's own file. */
        public boolean isKustomization() {
            return file.matches("(?s)(.*/)?(kustomization\\.ya?ml|Kustomization)");
        }

        /** Empty for the root, and else it ends in a slash. */
        public String folder() {
            return file.substring(0, file.lastIndexOf('/') + 1);
        }
    }

    public static Repository read(Path folder) throws IOException {
        if (!Files.isDirectory(folder)) {
            throw new Refusal(folder + " is not a folder");
        }
        Repository repository = new Repository(folder.toRealPath(), new ArrayList<>(), new ArrayList<>());
        repository.add(repository.root, Map.of());
        return repository;
    }

    /** A Kustomization that builds a folder of the GitRepository of its own name. */
    public static ObjectNode unit(String namespace, String name, String path) {
        ObjectNode unit =
                Json.object().put("apiVersion", Kustomization.GROUP + "/v1").put("kind", "Kustomization");
        unit.putObject("metadata").put("name", name).put("namespace", namespace);
        unit.putObject("spec")
                .put("interval", "10m")
                .put("path", path)
                .put("prune", true)
                .putObject("sourceRef")
                .put("kind", "GitRepository")
                .put("name", name);
        return unit;
    }

    /** {@code above} holds the text of each {@code .sourceignore} further up, by its folder. */
    private void add(Path folder, Map<String, String> above) throws IOException {
        Map<String, String> ignores = new HashMap<>(above);
        Path own = folder.resolve(IgnoreRules.FILE_NAME);
        if (Files.isRegularFile(own, LinkOption.NOFOLLOW_LINKS)) {
            ignores.put(
                    root.relativize(own).toString().replace(IgnoreRules.FILE_NAME, ""),
                    YamlReader.decode(Files.readAllBytes(own)));
        }
        IgnoreRules rules = IgnoreRules.withDefaults(ignores, "");
        for (Path entry : Folders.list(folder)) {
            String name = String.valueOf(entry.getFileName());
            String path = root.relativize(entry).toString();
            if (Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS)) {
                if (!name.startsWith(".")
                        && !(name.equals("templates") && Files.exists(folder.resolve("Chart.yaml")))) {
                    add(entry, ignores);
                }
            } else if (name.matches("(?s).*\\.ya?ml|Kustomization")
                    && Files.isRegularFile(entry, LinkOption.NOFOLLOW_LINKS)
                    && !rules.excludes(path, false)) {
                addFile(entry, path);
            }
        }
    }

    private void addFile(Path file, String name) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(YamlReader.MAX_BYTES + 1);
        }
        try {
            for (YamlDocument document : YamlReader.read(bytes, name)) {
                JsonNode content = document.content();
                (Json.text(content, "/kind").equals("List")
                                ? content.path("items").valueStream()
                                : Stream.of(content))
                        .filter(JsonNode::isObject)
                        .forEach(object -> documents.add(new Document(name, (ObjectNode) object)));
            }
        } catch (YamlException e) {
            if (YamlReader.decode(bytes)
                    .matches("(?s).*(\\.fluxcd\\.io/|fluxcd\\.controlplane\\.io/|gotk-components).*")) {
                unread.add(Texts.describe(e));
            }
        }
    }
}
