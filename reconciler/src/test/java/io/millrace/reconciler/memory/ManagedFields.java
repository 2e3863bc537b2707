package io.millrace.reconciler.memory;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.text.Json;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Server-side apply, and the record of who manages each field. Every list counts as one value. */
final class ManagedFields {
    private static final List<String> USER_METADATA = List.of("labels", "annotations", "finalizers", "ownerReferences");

    private record Manager(String name, String operation) {}

    private final Map<Manager, Set<List<String>>> owned = new LinkedHashMap<>();

    private ManagedFields(JsonNode object) {
        for (JsonNode entry : object.at("/metadata/managedFields")) {
            Set<List<String>> paths = owned.computeIfAbsent(
                    new Manager(Json.text(entry, "/manager"), Json.text(entry, "/operation")),
                    unused -> new HashSet<>());
            leaves(entry.path("fieldsV1")).keySet().stream()
                    .filter(path -> path.stream().allMatch(step -> step.startsWith("f:")))
                    .forEach(path -> paths.add(
                            path.stream().map(step -> step.substring(2)).toList()));
        }
    }

    /** The live object after a forced apply. */
    static ObjectNode apply(ObjectNode live, JsonNode applied, String manager) {
        ManagedFields fields = new ManagedFields(live);
        ObjectNode result = live.deepCopy();
        Map<List<String>, JsonNode> before = content(live);
        Map<List<String>, JsonNode> wanted = content(applied);
        wanted.forEach((path, value) -> {
            if (!value.equals(before.get(path))) {
                fields.disown(path);
                parent(result, path).set(path.get(path.size() - 1), value.deepCopy());
            }
        });
        Set<List<String>> former = fields.owned.put(new Manager(manager, "Apply"), wanted.keySet());
        for (List<String> path : requireNonNullElse(former, Set.<List<String>>of())) {
            if (fields.owned.values().stream().noneMatch(paths -> paths.contains(path))) {
                remove(result, path);
            }
        }
        return fields.writeTo(result);
    }

    /** {@code next}, with the fields in which it differs from {@code live} given to the manager. */
    static ObjectNode update(JsonNode live, ObjectNode next, String manager) {
        ManagedFields fields = new ManagedFields(next);
        Map<List<String>, JsonNode> before = content(live);
        Map<List<String>, JsonNode> after = content(next);
        before.keySet().stream().filter(path -> !after.containsKey(path)).forEach(fields::disown);
        after.forEach((path, value) -> {
            if (!value.equals(before.get(path))) {
                fields.disown(path);
                fields.owned
                        .computeIfAbsent(new Manager(manager, "Update"), unused -> new HashSet<>())
                        .add(path);
            }
        });
        return fields.writeTo(next);
    }

    private void disown(List<String> path) {
        owned.values().forEach(paths -> paths.remove(path));
    }

    private ObjectNode writeTo(ObjectNode object) {
        ArrayNode entries = object.withObjectProperty("metadata").putArray("managedFields");
        owned.values().removeIf(Set::isEmpty);
        owned.forEach((manager, paths) -> {
            ObjectNode tree = entries.addObject()
                    .put("manager", manager.name())
                    .put("operation", manager.operation())
                    .put("apiVersion", Json.text(object, "/apiVersion"))
                    .put("fieldsType", "FieldsV1")
                    .putObject("fieldsV1");
            for (List<String> path : paths) {
                ObjectNode node = tree;
                for (String step : path) {
                    node = node.withObjectProperty("f:" + step);
                }
            }
        });
        return object;
    }

    /** The values that a manager can own. */
    private static Map<List<String>, JsonNode> content(JsonNode object) {
        ObjectNode content = Json.object();
        object.properties().forEach(field -> content.set(field.getKey(), field.getValue()));
        ObjectNode metadata =
                content.without(List.of("apiVersion", "kind", "status")).putObject("metadata");
        USER_METADATA.stream()
                .filter(object.path("metadata")::has)
                .forEach(name -> metadata.set(name, object.path("metadata").get(name)));
        Map<List<String>, JsonNode> leaves = leaves(content);
        leaves.values().removeIf(value -> value.isObject() || value.isNull());
        return leaves;
    }

    private static Map<List<String>, JsonNode> leaves(JsonNode tree) {
        Map<List<String>, JsonNode> leaves = new LinkedHashMap<>();
        tree.properties().forEach(field -> collect(List.of(field.getKey()), field.getValue(), leaves));
        return leaves;
    }

    private static void collect(List<String> path, JsonNode node, Map<List<String>, JsonNode> leaves) {
        if (!node.isObject() || node.isEmpty()) {
            leaves.put(path, node);
        }
        for (Map.Entry<String, JsonNode> field : node.properties()) {
            List<String> longer = new ArrayList<>(path);
            longer.add(field.getKey());
            collect(longer, field.getValue(), leaves);
        }
    }

    private static ObjectNode parent(ObjectNode object, List<String> path) {
        ObjectNode node = object;
        for (String step : path.subList(0, path.size() - 1)) {
            node = node.withObjectProperty(step);
        }
        return node;
    }

    /** A mapping goes with its last field. */
    private static void remove(ObjectNode object, List<String> path) {
        if (path.size() > 1 && object.get(path.get(0)) instanceof ObjectNode inner) {
            remove(inner, path.subList(1, path.size()));
            if (!inner.isEmpty()) {
                return;
            }
        }
        object.remove(path.get(0));
    }
}
