package io.millrace.cli.planning;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.flux.Repository;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.RenderChanges;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Stands in for secret values. One that differs from the base's gets another placeholder, so the fields that it reaches change. */
final class Placeholders {
    static final String SECRET = Repository.SECRET_VALUE;
    static final String UNKNOWN = "value-from-the-cluster";

    private final Map<String, String> inBase = new ConcurrentHashMap<>();
    private volatile boolean pastBase;

    /** Whether an object holds a value that is not the real one. */
    static boolean areIn(JsonNode object) {
        StringBuilder text = new StringBuilder(object.toString());
        if (ObjectId.of(object).is("", "Secret")) {
            object.path("data").forEach(value -> text.append(decoded(value.asString(""))));
        }
        return Stream.of(SECRET, UNKNOWN, "ENC[").anyMatch(mark -> text.indexOf(mark) >= 0);
    }

    /** From now on the values are the working tree's. */
    void endBase() {
        pastBase = true;
    }

    /** Whether a key of a ConfigMap or a Secret holds a value that must not be used. */
    static boolean isSecret(JsonNode holder, String key) {
        return ObjectId.of(holder).is("", "Secret")
                || holder.path("data").path(key).asString("").contains(RenderChanges.CIPHERTEXT);
    }

    /** The value of a key, or its placeholder. */
    String value(JsonNode holder, String key) {
        String value = holder.path("data").path(key).asString("");
        return isSecret(holder, key) ? of(ObjectId.of(holder) + " " + key, value) : value;
    }

    /** A secret document of values, with a placeholder for each text and each number; empty if it cannot be read. */
    Optional<JsonNode> values(JsonNode holder, String key) {
        String stored = holder.path("data").path(key).asString("");
        String text = ObjectId.of(holder).is("", "Secret") ? decoded(stored) : stored;
        try {
            return YamlReader.read(text.getBytes(UTF_8), key).stream()
                    .findFirst()
                    .map(YamlDocument::content)
                    .filter(JsonNode::isObject)
                    .map(values -> replace(ObjectId.of(holder) + " " + key, ((ObjectNode) values).without("sops")));
        } catch (YamlException e) {
            return Optional.empty();
        }
    }

    private JsonNode replace(String place, JsonNode node) {
        if (node.isObject()) {
            ObjectNode copy = Json.object();
            node.properties()
                    .forEach(
                            field -> copy.set(field.getKey(), replace(place + "/" + field.getKey(), field.getValue())));
            return copy;
        }
        if (node.isArray()) {
            return Json.tree(IntStream.range(0, node.size())
                    .mapToObj(at -> replace(place + "/" + at, node.get(at)))
                    .toList());
        }
        return node.isBoolean() || node.isNull() ? node : Json.tree(of(place, node.toString()));
    }

    private String of(String place, String value) {
        if (!pastBase) {
            inBase.putIfAbsent(place, value);
        }
        return !pastBase || inBase.getOrDefault(place, value).equals(value) ? SECRET : "new-" + SECRET;
    }

    private static String decoded(String base64) {
        try {
            return new String(Base64.getDecoder().decode(base64), UTF_8);
        } catch (IllegalArgumentException e) {
            return base64;
        }
    }
}
