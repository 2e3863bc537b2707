package io.millrace.platform.fields;

import io.millrace.platform.text.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * One scalar of an object.
 *
 * @param keys the names that lead to it, with none for a list's element
 * @param path tells it from the object's other leaves
 */
public record Leaf(List<String> keys, String path, JsonNode value, FieldOwners owners) {
    private static final List<String> NOT_CONTENT = List.of("apiVersion", "kind", "status");

    /** The leaves of an object's content, labels and annotations. */
    public static List<Leaf> in(JsonNode object) {
        List<Leaf> leaves = new ArrayList<>();
        replace(object, leaf -> {
            leaves.add(leaf);
            return leaf.value();
        });
        return leaves;
    }

    /** The leaves of a part of an object, to which these keys lead. */
    public static List<Leaf> under(List<String> keys, JsonNode part) {
        List<Leaf> leaves = new ArrayList<>();
        new Leaf(keys, "", part, FieldOwners.of(Json.object())).map(leaf -> {
            leaves.add(leaf);
            return leaf.value();
        });
        return leaves;
    }

    /** A copy of the object with other values in the place of the leaves that {@link #in} gives. */
    public static ObjectNode replace(JsonNode object, Function<Leaf, JsonNode> replacement) {
        Leaf root = new Leaf(List.of(), "", object, FieldOwners.of(object));
        ObjectNode copy = Json.object();
        for (String name : object.propertyNames()) {
            copy.set(
                    name,
                    NOT_CONTENT.contains(name) || name.equals("metadata")
                            ? object.path(name).deepCopy()
                            : root.field(name).map(replacement));
        }
        Stream.of("labels", "annotations")
                .filter(object.path("metadata")::has)
                .forEach(name -> copy.withObjectProperty("metadata")
                        .set(name, root.field("metadata").field(name).map(replacement)));
        return copy;
    }

    public String text() {
        return Json.text(value, "");
    }

    public String key() {
        return keys.isEmpty() ? "" : keys.get(keys.size() - 1);
    }

    private JsonNode map(Function<Leaf, JsonNode> replacement) {
        if (value.isObject()) {
            ObjectNode copy = Json.object();
            value.propertyNames().forEach(name -> copy.set(name, field(name).map(replacement)));
            return copy;
        }
        if (value.isArray()) {
            ArrayNode copy = Json.object().arrayNode();
            for (JsonNode element : value) {
                String step = element.path("name").isString()
                        ? element.path("name").toString()
                        : Integer.toString(copy.size());
                copy.add(new Leaf(keys, path + "[" + step + "]", element, owners.element(element)).map(replacement));
            }
            return copy;
        }
        return value.isMissingNode() ? value : replacement.apply(this);
    }

    private Leaf field(String name) {
        return new Leaf(
                Stream.concat(keys.stream(), Stream.of(name)).toList(),
                path + "/" + name,
                value.path(name),
                owners.field(name));
    }
}
