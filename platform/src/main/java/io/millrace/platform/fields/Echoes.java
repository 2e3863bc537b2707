package io.millrace.platform.fields;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.List;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** A controller may quote its object in a message, and this service is not told which of the object's values are secret. */
public final class Echoes {
    private static final Pattern WORD = Pattern.compile("[\\p{L}\\p{N}]{4,}");

    private Echoes() {}

    /** Hides each word of a message that is also in a value that the object was given, unless it is part of its name. */
    public static String hide(String message, JsonNode object) {
        StringBuilder values = new StringBuilder();
        object.propertyStream()
                .filter(field ->
                        !List.of("apiVersion", "kind", "metadata", "status").contains(field.getKey()))
                .forEach(field -> collect(field.getValue(), values));
        String name = ObjectId.of(object).toString();
        return WORD.matcher(message)
                .replaceAll(word ->
                        values.indexOf(word.group()) >= 0 && !name.contains(word.group()) ? "***" : word.group());
    }

    private static void collect(JsonNode node, StringBuilder values) {
        values.append(Json.text(node, "")).append(' ');
        node.forEach(child -> collect(child, values));
    }
}
