package io.millrace.reconciler.decrypt;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Takes the recipients other than age and OpenPGP out of a SOPS file, or sops would call their services. */
final class Recipients {
    private static final List<String> LOCAL = List.of("age", "pgp");
    private static final Pattern FLAT_SERVICE = Pattern.compile("(?i)(gcp_kms|hckms|kms|azure_kv|hc_vault)__list_");
    private static final Pattern FLAT_LOCAL = Pattern.compile("(age|pgp)__list_");
    private static final Pattern YAML_BLOCK = Pattern.compile("(?m)^sops:[^\\n]*+\\n(?:(?:[ \\t][^\\n]*+)?\\n)*+");

    private final Set<String> services = new TreeSet<>();
    private boolean local;

    /** The key services that the file was encrypted for. */
    Set<String> services() {
        return services;
    }

    boolean anyLocal() {
        return local;
    }

    /** The file without them; empty if its metadata is not laid out as sops writes it. */
    Optional<String> strip(String text, Format format) {
        try {
            return switch (format) {
                case JSON, BINARY -> {
                    JsonNode document = Json.parseBounded(text);
                    stripDocument(document);
                    yield Optional.of(document.toString());
                }
                case YAML -> stripYaml(text.endsWith("\n") ? text : text + "\n");
                case DOTENV, INI ->
                    Optional.of(text.lines().filter(this::keepsLine).collect(joining("\n", "", "\n")));
            };
        } catch (JacksonException | YamlException e) {
            return Optional.empty();
        }
    }

    /** Only the metadata is written anew, since comments are encrypted too. */
    private Optional<String> stripYaml(String text) throws YamlException {
        StringBuilder stripped = new StringBuilder();
        Matcher block = YAML_BLOCK.matcher(text);
        while (block.find()) {
            JsonNode metadata = read(block.group()).get(0);
            stripDocument(metadata);
            block.appendReplacement(stripped, Matcher.quoteReplacement("sops: " + metadata.path("sops") + "\n"));
        }
        Recipients left = new Recipients();
        read(block.appendTail(stripped).toString()).forEach(left::stripDocument);
        return left.services.isEmpty() ? Optional.of(stripped.toString()) : Optional.empty();
    }

    private void stripDocument(JsonNode document) {
        document.propertyStream()
                .filter(field -> field.getKey().equalsIgnoreCase("sops"))
                .forEach(field -> stripGroup(field.getValue()));
    }

    private void stripGroup(JsonNode group) {
        for (String name : List.copyOf(group.propertyNames())) {
            JsonNode value = group.path(name);
            if (name.equals("key_groups")) {
                value.forEach(this::stripGroup);
            } else if (LOCAL.contains(name)) {
                local |= !value.isEmpty();
            } else if (!value.isEmpty() || FLAT_SERVICE.matcher(name).find()) {
                services.add(name);
                ((ObjectNode) group).remove(name);
            }
        }
    }

    private boolean keepsLine(String line) {
        local |= FLAT_LOCAL.matcher(line).find();
        Matcher service = FLAT_SERVICE.matcher(line);
        boolean found = service.find();
        if (found) {
            services.add(service.group(1));
        }
        return !found;
    }

    private static List<JsonNode> read(String yaml) throws YamlException {
        return YamlReader.read(yaml.getBytes(UTF_8), "").stream()
                .map(YamlDocument::content)
                .toList();
    }
}
