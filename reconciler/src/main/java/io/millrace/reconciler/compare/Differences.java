package io.millrace.reconciler.compare;

import io.millrace.platform.fields.FieldOwners;
import io.millrace.platform.resource.Annotations;
import io.millrace.platform.text.Json;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** The fields in which two states of an object differ, leaving out what the API server keeps for itself. */
public final class Differences {
    private static final Pattern PLAIN_NAME = Pattern.compile("[A-Za-z0-9_-]+");
    private static final List<String> USER_METADATA = List.of("labels", "annotations", "finalizers", "ownerReferences");
    private static final List<String> ROLLOUT_NUMBER = List.of("metadata", "annotations", Annotations.ROLLOUT_NUMBER);

    /** One field. A missing node stands for a value that is absent. */
    public record Difference(
            String path, List<String> keys, JsonNode before, JsonNode after, Optional<String> manager) {}

    private Differences() {}

    public static List<Difference> between(JsonNode before, JsonNode after) {
        List<Difference> found = new ArrayList<>();
        compare("", List.of(), content(before), content(after), FieldOwners.of(before), found);
        found.removeIf(difference -> difference.keys().equals(ROLLOUT_NUMBER));
        return found;
    }

    private static JsonNode content(JsonNode object) {
        ObjectNode content = Json.object();
        object.properties().forEach(field -> content.set(field.getKey(), field.getValue()));
        ObjectNode metadata = content.without(List.of("apiVersion", "status")).putObject("metadata");
        USER_METADATA.stream()
                .filter(object.path("metadata")::has)
                .forEach(name -> metadata.set(name, object.path("metadata").get(name)));
        return content;
    }

    private static void compare(
            String path,
            List<String> keys,
            JsonNode before,
            JsonNode after,
            FieldOwners owners,
            List<Difference> found) {
        if (before.equals(after)) {
            return;
        }
        int known = found.size();
        if ((before.isObject() || before.isMissingNode()) && (after.isObject() || after.isMissingNode())) {
            Set<String> names = new TreeSet<>(before.propertyNames());
            names.addAll(after.propertyNames());
            for (String name : names) {
                String step = PLAIN_NAME.matcher(name).matches()
                        ? (path.isEmpty() ? "" : ".") + name
                        : "[" + Json.write(name) + "]";
                compare(
                        path + step,
                        Stream.concat(keys.stream(), Stream.of(name)).toList(),
                        before.path(name),
                        after.path(name),
                        owners.field(name),
                        found);
            }
        } else if (isNamedList(before) && isNamedList(after) && keepsOrder(before, after)) {
            Map<String, JsonNode> old = byName(before);
            Map<String, JsonNode> next = byName(after);
            Set<String> names = new LinkedHashSet<>(old.keySet());
            names.addAll(next.keySet());
            for (String name : names) {
                JsonNode element = old.getOrDefault(name, MissingNode.getInstance());
                String step = "[name=" + (PLAIN_NAME.matcher(name).matches() ? name : Json.write(name)) + "]";
                compare(
                        path + step,
                        keys,
                        element,
                        next.getOrDefault(name, MissingNode.getInstance()),
                        owners.element(element),
                        found);
            }
        }
        if (found.size() == known) {
            found.add(new Difference(
                    path, keys, before, after, before.isMissingNode() ? Optional.empty() : owners.manager()));
        }
    }

    private static boolean isNamedList(JsonNode node) {
        return node.isMissingNode() || (node.isArray() && byName(node).size() == node.size());
    }

    private static boolean keepsOrder(JsonNode before, JsonNode after) {
        Set<String> old = byName(before).keySet();
        Set<String> next = byName(after).keySet();
        return old.stream()
                .filter(next::contains)
                .toList()
                .equals(next.stream().filter(old::contains).toList());
    }

    private static Map<String, JsonNode> byName(JsonNode list) {
        Map<String, JsonNode> elements = new LinkedHashMap<>();
        list.valueStream()
                .filter(element -> element.path("name").isString())
                .forEach(element -> elements.put(element.get("name").asString(), element));
        return elements;
    }
}
