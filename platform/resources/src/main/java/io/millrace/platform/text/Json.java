package io.millrace.platform.text;

import com.fasterxml.jackson.annotation.JsonInclude;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** The one JSON mapper. It ignores unknown fields, so that stored values can gain some. */
public final class Json {
    private static final JsonMapper MAPPER = JsonMapper.builder()
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
            .changeDefaultPropertyInclusion(inclusion -> inclusion.withValueInclusion(JsonInclude.Include.NON_NULL))
            .build();

    private Json() {}

    public static ObjectNode object() {
        return MAPPER.createObjectNode();
    }

    public static JsonNode tree(@Nullable Object value) {
        return value == null ? MAPPER.nullNode() : MAPPER.valueToTree(value);
    }

    public static JsonNode parse(String text) {
        return MAPPER.readTree(text);
    }

    /** For text that a user, a program or a stranger's server wrote. It throws {@link ParseLimit.Exceeded}. */
    public static JsonNode parseBounded(String text) {
        new ParseLimit().add(ParseLimit.ofJson(text));
        return parse(text);
    }

    public static <T> T parse(String text, Class<T> type) {
        return MAPPER.readValue(text, type);
    }

    public static String write(Object value) {
        return MAPPER.writeValueAsString(value);
    }

    /** The scalar at a JSON pointer as text; empty when there is none. */
    public static String text(JsonNode node, String pointer) {
        JsonNode found = node.at(pointer);
        return found.isValueNode() && !found.isNull() ? found.asString() : "";
    }

    /** Lays one mapping over another as Helm merges values: mappings merge, and anything else is replaced. */
    public static void merge(ObjectNode into, JsonNode over) {
        over.properties().forEach(field -> {
            if (field.getValue().isObject() && into.get(field.getKey()) instanceof ObjectNode inner) {
                merge(inner, field.getValue());
            } else {
                into.set(field.getKey(), field.getValue().deepCopy());
            }
        });
    }
}
