package io.millrace.reconciler.render;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.fabric8.kubernetes.client.CustomResource;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.fields.Leaf;
import io.millrace.platform.fields.Owners;
import io.millrace.platform.fields.PrivateFields;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.compare.Disclosure;
import io.millrace.schemas.SubjectKey;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/**
 * Tells which values of a unit's spec or of a ConfigMap stand in plain text in a source: those that another unit has
 * rendered and knows to be public. What was applied by hand may be anything.
 */
public final class Provenance {

    private final ObjectReader home;

    /** The states of objects that were found to be public throughout. */
    private final Cache<String, Boolean> cleared =
            CacheBuilder.newBuilder().maximumSize(20_000).build();

    public Provenance(ObjectReader home) {
        this.home = home;
    }

    /** A copy of the object, with stand-ins for the private values under these paths. */
    public JsonNode scrub(JsonNode object, List<String> paths) throws InterruptedException {
        Predicate<Leaf> matters = leaf -> !leaf.value().isBoolean()
                && !leaf.text().isEmpty()
                && paths.stream().anyMatch(leaf.path()::startsWith);
        String state = Json.text(object, "/metadata/uid") + " "
                + Json.text(
                        object,
                        object.path("metadata").has("generation")
                                ? "/metadata/generation"
                                : "/metadata/resourceVersion");
        if (cleared.getIfPresent(state) != null || Leaf.in(object).stream().noneMatch(matters)) {
            return object;
        }
        Map<String, String> known = publicValues(object);
        JsonNode scrubbed = Leaf.replace(
                object,
                leaf -> !matters.test(leaf) || leaf.text().equals(known.get(leaf.path()))
                        ? leaf.value()
                        : standIn(leaf.value()));
        if (scrubbed.equals(object)) {
            cleared.put(state, true);
        }
        return scrubbed;
    }

    /** A unit without its status, which can be large. */
    public static JsonNode written(CustomResource<?, ?> unit) {
        return Json.tree(Map.of(
                "apiVersion",
                unit.getApiVersion(),
                "kind",
                unit.getKind(),
                "metadata",
                unit.getMetadata(),
                "spec",
                unit.getSpec()));
    }

    public static JsonNode standIn(JsonNode value) {
        return value.isNumber() ? Json.tree(1) : Json.tree(Disclosure.STAND_IN);
    }

    /**
     * By path. The parent marks a field before it writes a secret there, and clears the mark after it has replaced it.
     * So a value that was read both before and after the marks is as they say.
     */
    private Map<String, String> publicValues(JsonNode object) throws InterruptedException {
        ObjectId id = ObjectId.of(object);
        Map<String, String> labels = object.at("/metadata/labels")
                .propertyStream()
                .collect(Collectors.toMap(
                        Map.Entry::getKey, label -> label.getValue().asString("")));
        List<SubjectKey> owners = Owners.in(labels);
        try {
            Optional<Unit> parent = owners.size() == 1 ? Owners.read(owners.get(0), home) : Optional.empty();
            if (parent.filter(unit -> unit.kubeConfig().isEmpty()
                            && unit.inventory().stream()
                                    .anyMatch(listed -> listed.inventoryId().equals(id.inventoryId())))
                    .isEmpty()) {
                return Map.of();
            }
            Set<String> marks = PrivateFields.of(parent.get()).marks();
            return home.get(id).stream()
                    .flatMap(live -> Leaf.in(live).stream())
                    .filter(leaf -> leaf.owners().all().contains(parent.get().fieldManager())
                            && !PrivateFields.holds(marks, id, leaf.path()))
                    .collect(Collectors.toMap(Leaf::path, Leaf::text, (first, second) -> first));
        } catch (ApiException e) {
            return Map.of();
        }
    }
}
