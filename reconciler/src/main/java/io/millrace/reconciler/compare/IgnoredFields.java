package io.millrace.reconciler.compare;

import io.millrace.platform.fields.FieldOwners;
import io.millrace.platform.resource.IgnoreRule;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Changes a rendered object so that applying it leaves the fields of {@code spec.ignore} as they are. */
public final class IgnoredFields {
    private record Rule(Predicate<JsonNode> selects, List<JsonPointer> paths) {}

    private final List<Rule> rules = new ArrayList<>();
    private final Map<String, String> ownerLabels;
    private final Takeover takeover;

    /**
     * Reads the unit's rules.
     *
     * @throws IllegalArgumentException if a selector or a pointer cannot be read
     */
    public IgnoredFields(Unit unit, Takeover takeover) {
        this.ownerLabels = unit.ownerLabels();
        this.takeover = takeover;
        for (IgnoreRule rule : unit.ignoreRules()) {
            rules.add(new Rule(
                    rule.target() == null ? object -> true : rule.target().compile(),
                    rule.paths().stream().map(JsonPointer::compile).toList()));
        }
    }

    /** Whether the empty pointer, which is the whole object, is among its paths. */
    public boolean coversAll(JsonNode rendered) {
        return paths(rendered).anyMatch(JsonPointer::matches);
    }

    /** As {@link #spare}, and an object that has ignored fields is refused if it has changed since it was read. */
    public ObjectNode spareAtVersion(ObjectNode rendered, JsonNode live) {
        ObjectNode object = spare(rendered, live);
        if (paths(rendered).findAny().isPresent()) {
            object.withObjectProperty("metadata").set("resourceVersion", live.at("/metadata/resourceVersion"));
        }
        return object;
    }

    public ObjectNode spare(ObjectNode rendered, JsonNode live) {
        List<JsonPointer> paths = paths(rendered).toList();
        if (paths.isEmpty()) {
            return rendered;
        }
        ObjectNode object = rendered.deepCopy();
        paths.forEach(path -> spare(object, live, FieldOwners.of(live), path));
        ObjectNode metadata =
                object.withObjectProperty("metadata").without(List.of("managedFields", "resourceVersion"));
        ownerLabels.forEach(metadata.withObjectProperty("labels")::put);
        return object;
    }

    /** A value that another manager holds is left out, so that there is no race with it. Any other is sent as it is live. */
    private void spare(JsonNode wanted, JsonNode live, FieldOwners owners, JsonPointer path) {
        String name = path.getMatchingProperty();
        int index = path.getMatchingIndex();
        JsonNode value = live.isArray() ? live.path(index) : live.path(name);
        FieldOwners next = live.isArray() ? owners.element(value) : owners.field(name);
        if (!path.tail().matches()) {
            if (wanted instanceof ObjectNode mapping && !mapping.has(name) && value.isObject()) {
                ObjectNode made = Json.object();
                spare(made, value, next, path.tail());
                if (!made.isEmpty()) {
                    mapping.set(name, made);
                }
            } else {
                spare(wanted.isArray() ? wanted.path(index) : wanted.path(name), value, next, path.tail());
            }
        } else if (wanted instanceof ObjectNode mapping) {
            if (value.isMissingNode() || (value.isValueNode() && !next.naming().allMatch(takeover::takes))) {
                mapping.remove(name);
            } else {
                mapping.set(name, value.deepCopy());
            }
        } else if (wanted instanceof ArrayNode list && list.has(index)) {
            if (value.isMissingNode()) {
                list.remove(index);
            } else {
                list.set(index, value.deepCopy());
            }
        }
    }

    private Stream<JsonPointer> paths(JsonNode rendered) {
        return rules.stream().filter(rule -> rule.selects().test(rendered)).flatMap(rule -> rule.paths().stream());
    }
}
