package io.millrace.reconciler.render;

import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads a kustomization's fields as kustomize does: without regard to the case of their names. */
final class Fields {
    private Fields() {}

    /** The values of a field, with a list taken apart. */
    static List<JsonNode> all(JsonNode object, String name) {
        return object.propertyStream()
                .filter(field -> field.getKey().equalsIgnoreCase(name))
                .flatMap(field ->
                        field.getValue().isArray() ? field.getValue().valueStream() : Stream.of(field.getValue()))
                .filter(value -> !value.isNull())
                .toList();
    }

    /** The text values at a dotted path, through any lists on the way. */
    static List<String> texts(JsonNode object, String path) {
        List<JsonNode> nodes = List.of(object);
        for (String name : path.split("\\.", -1)) {
            nodes = nodes.stream().flatMap(node -> all(node, name).stream()).toList();
        }
        return nodes.stream()
                .filter(JsonNode::isString)
                .map(JsonNode::asString)
                .filter(text -> !text.isEmpty())
                .toList();
    }

    static void overwrite(ObjectNode object, String name, String value) {
        object.remove(
                object.propertyNames().stream().filter(name::equalsIgnoreCase).toList());
        object.put(name, value);
    }
}
