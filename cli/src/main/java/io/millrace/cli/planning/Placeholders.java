package io.millrace.cli.planning;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.millrace.cli.flux.Repository;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.RenderChanges;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Stands in for values that are secret or unknown. A placeholder is made from where the value is kept, and never from the value,
 * which could then be guessed. One that differs from the base's gets another placeholder, so the fields that it reaches change.
 */
final class Placeholders {
    private static final String SECRET = Repository.SECRET_VALUE;
    private static final String UNKNOWN = "value-from-the-cluster";
    private static final Pattern NUMBER = Pattern.compile("-?[0-9]+|ENC\\[.*,type:(int|float)]");
    private static final Pattern STAND_IN_NUMBER = Pattern.compile("\\b6[0-4][0-9]{3}\\b");
    private static final Pattern GENERATED_HASH = Pattern.compile("-[2456789bcdfghkmt]{10}$");

    private final Map<String, String> inBase = new ConcurrentHashMap<>();
    private volatile boolean pastBase;

    /** Whether an object holds a text that is not the real one. */
    static boolean areIn(JsonNode object) {
        return Stream.of(SECRET, UNKNOWN, "ENC[").anyMatch(textOf(object)::contains);
    }

    /** Whether an object holds a number that may be a placeholder. */
    static boolean mayBeNumbersIn(JsonNode object) {
        return STAND_IN_NUMBER.matcher(textOf(object)).find();
    }

    private static String textOf(JsonNode object) {
        StringBuilder text = new StringBuilder(object.toString());
        if (ObjectId.of(object).is("", "Secret")) {
            object.path("data").forEach(value -> text.append(' ').append(decoded(value.asString(""))));
        }
        return text.toString();
    }

    /** For a key that one of these holders may have. The checkout lacks them all. */
    static String unknown(List<ObjectId> holders, String key) {
        return UNKNOWN + "-" + tag(holders + " " + key);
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
        return isSecret(holder, key) ? text(place(holder, key), value) : value;
    }

    /** As {@link #value}, for a {@code targetPath}, where Helm reads digits as a number. */
    String scalar(JsonNode holder, String key) {
        String stored = holder.path("data").path(key).asString("");
        return isSecret(holder, key)
                        && NUMBER.matcher(ObjectId.of(holder).is("", "Secret") ? decoded(stored) : stored)
                                .matches()
                ? String.valueOf(number(place(holder, key), stored))
                : value(holder, key);
    }

    /** Whether the change edits a secret value that the base uses. */
    boolean isEdited(JsonNode holder, String key) {
        return isNew(place(holder, key), holder.path("data").path(key).asString(""));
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
                    .map(values -> replace(place(holder, key), ((ObjectNode) values).without("sops")));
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
        if (node.isNumber()
                || (node.isString()
                        && node.asString().startsWith("ENC[")
                        && NUMBER.matcher(node.asString()).matches())) {
            return Json.tree(number(place, node.toString()));
        }
        return node.isBoolean() || node.isNull() ? node : Json.tree(text(place, node.toString()));
    }

    /** A generated holder is the same one when an edit gives its name another hash. */
    private static String place(JsonNode holder, String key) {
        return GENERATED_HASH.matcher(ObjectId.of(holder).toString()).replaceFirst("") + " " + key;
    }

    private String text(String place, String value) {
        return (isNew(place, value) ? "new-" : "") + SECRET + "-" + tag(place);
    }

    /** From 60000 to 64999, so that it passes for a port. */
    private int number(String place, String value) {
        return 60_000 + 2 * (Integer.parseInt(tag(place), 16) % 2500) + (isNew(place, value) ? 1 : 0);
    }

    private static String tag(String place) {
        return Hashing.sha256().hashString(place, UTF_8).toString().substring(0, 7);
    }

    private boolean isNew(String place, String value) {
        if (!pastBase) {
            inBase.putIfAbsent(place, value);
        }
        return pastBase && !inBase.getOrDefault(place, value).equals(value);
    }

    private static String decoded(String base64) {
        try {
            return new String(Base64.getDecoder().decode(base64), UTF_8);
        } catch (IllegalArgumentException e) {
            return base64;
        }
    }
}
