package io.millrace.reconciler.compare;

import io.millrace.events.Action;
import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.fields.Leaf;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Builds the ObjectChanged events of one run: bounded, and with no secret in them. */
public final class ObjectRecords {
    private static final int MAX_FIELDS = 100;
    private static final int MAX_IMAGES = 100;
    private static final int VALUE_BYTES = 1024;
    private static final List<String> CONTAINER_LISTS = List.of("initContainers", "containers");

    private final String runId;
    private final Mask mask;
    private final Optional<String> digestKey;

    public ObjectRecords(String runId, Mask mask, Optional<String> digestKey) {
        this.runId = runId;
        this.mask = mask;
        this.digestKey = digestKey;
    }

    /** An object that the unit wants. {@code before} is empty if the run did not change an existing one. */
    public ObjectChanged present(Action action, JsonNode rendered, Optional<JsonNode> before, JsonNode live) {
        ObjectId id = ObjectId.of(rendered);
        List<Differences.Difference> differences =
                before.map(old -> Differences.between(old, live)).orElse(List.of());
        List<String> images = CONTAINER_LISTS.stream()
                .flatMap(list -> rendered.findValues(list).stream())
                .flatMap(JsonNode::valueStream)
                .map(container -> Texts.cap(mask.hideKnown(Json.text(container, "/image")), VALUE_BYTES))
                .filter(image -> !image.isEmpty())
                .distinct()
                .toList();
        return new ObjectChanged(
                runId,
                action,
                id.toRef(),
                Json.text(live, "/metadata/uid"),
                digest(rendered).orElse(null),
                images.stream().limit(MAX_IMAGES).toList(),
                differences.stream()
                        .limit(MAX_FIELDS)
                        .map(difference -> field(id, difference))
                        .toList(),
                differences.size() > MAX_FIELDS || images.size() > MAX_IMAGES,
                null,
                List.of());
    }

    /** Drift that is left as it is. {@code wanted} is what the object would become. */
    public ObjectChanged seen(JsonNode rendered, Optional<JsonNode> live, JsonNode wanted, String why) {
        ObjectChanged change = present(Action.DRIFT_SEEN, rendered, live, wanted);
        return ObjectChanged.newBuilder(change)
                .setUid(live.isPresent() ? change.getUid() : null)
                .setMessage(Texts.message(mask.hide(why)))
                .build();
    }

    /** An object that has left the unit. */
    public ObjectChanged gone(Action action, ObjectId id, Optional<JsonNode> live, Optional<String> why) {
        return new ObjectChanged(
                runId,
                action,
                id.toRef(),
                live.map(object -> Json.text(object, "/metadata/uid")).orElse(null),
                null,
                List.of(),
                List.of(),
                false,
                why.orElse(null),
                List.of());
    }

    /** Empty for secret content, if there is no key. */
    public Optional<String> digest(JsonNode rendered) {
        ObjectId id = ObjectId.of(rendered);
        String content = Json.write(sorted(rendered));
        return Mask.isSecret(id)
                        || mask.touches(id, content)
                        || mask.disclosure().withholdsPartOf(rendered)
                ? digestKey.map(key -> Digests.keyed(key, content))
                : Optional.of(Digests.of(content));
    }

    private FieldChange field(ObjectId id, Differences.Difference difference) {
        String path = Texts.cap(mask.hide(difference.path()), VALUE_BYTES);
        String manager = difference.manager().orElse(null);
        // A Secret's annotations count too: kubectl keeps a copy of the data in one.
        if ((Mask.isSecret(id) && !path.startsWith("metadata.labels"))
                || mask.touches(id, difference.before().toString())
                || mask.touches(id, difference.after().toString())) {
            return new FieldChange(path, null, null, true, false, manager);
        }
        Optional<String> before = shown(id, difference.keys(), difference.before());
        Optional<String> after = shown(id, difference.keys(), difference.after());
        return new FieldChange(
                path,
                capped(before.orElse("")),
                capped(after.orElse("")),
                before.isEmpty() || after.isEmpty(),
                Stream.of(before, after).flatMap(Optional::stream).anyMatch(json -> Texts.exceeds(json, VALUE_BYTES)),
                manager);
    }

    /** A value as JSON, or no text for one that is absent; empty unless all of it may be shown. */
    private Optional<String> shown(ObjectId id, List<String> keys, JsonNode value) {
        return Leaf.under(keys, value).stream()
                        .allMatch(leaf -> mask.disclosure().shows(id, leaf))
                ? Optional.of(value.toString())
                : Optional.empty();
    }

    private static @Nullable String capped(String json) {
        return json.isEmpty() ? null : Texts.cap(json, VALUE_BYTES);
    }

    private static Object sorted(JsonNode node) {
        if (node.isObject()) {
            Map<String, Object> fields = new TreeMap<>();
            node.properties().forEach(field -> fields.put(field.getKey(), sorted(field.getValue())));
            return fields;
        }
        return node.isArray() ? node.valueStream().map(ObjectRecords::sorted).toList() : node;
    }
}
