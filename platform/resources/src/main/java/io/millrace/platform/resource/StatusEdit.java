package io.millrace.platform.resource;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A change to a resource's status. Conditions and fields that it does not name stay as they are. */
public final class StatusEdit {
    private static final List<String> FIRST = List.of(Conditions.STALLED, Conditions.RECONCILING, Conditions.READY);

    private final Managed resource;
    private final long generation;
    private final String now;
    private final Map<String, Condition> conditions = new LinkedHashMap<>();
    private final ObjectNode fields = Json.object();

    /** Starts an edit that speaks of {@code generation}, which the resource may already have left behind. */
    public StatusEdit(Managed resource, long generation, Instant now) {
        this.resource = resource;
        this.generation = generation;
        this.now = now.truncatedTo(ChronoUnit.SECONDS).toString();
        resource.conditions().forEach(condition -> conditions.put(condition.getType(), condition));
    }

    public StatusEdit ready(String reason, String message) {
        return set(Conditions.READY, "True", reason, message)
                .remove(Conditions.RECONCILING)
                .remove(Conditions.STALLED)
                .field("observedGeneration", generation);
    }

    public StatusEdit progressing(String message) {
        return set(Conditions.READY, "Unknown", Conditions.PROGRESSING, "Reconciliation in progress")
                .set(Conditions.RECONCILING, "True", Conditions.PROGRESSING, message)
                .remove(Conditions.STALLED);
    }

    /** A failure that will be tried again. As in Flux, {@code observedGeneration} stays behind. */
    public StatusEdit retrying(String reason, String message) {
        return set(Conditions.READY, "False", reason, message)
                .set(
                        Conditions.RECONCILING,
                        "True",
                        Conditions.PROGRESSING_WITH_RETRY,
                        "Will try again after " + reason)
                .remove(Conditions.STALLED);
    }

    /** A failure that only a change of the spec can end. */
    public StatusEdit stalled(String reason, String message) {
        return set(Conditions.READY, "False", reason, message)
                .set(Conditions.STALLED, "True", reason, message)
                .remove(Conditions.RECONCILING)
                .field("observedGeneration", generation);
    }

    /** Nothing is under way, so whoever waits for the resource goes by its last result. */
    public StatusEdit suspended() {
        return remove(Conditions.RECONCILING).field("observedGeneration", generation);
    }

    public StatusEdit ledger(Object ledger) {
        return put(Conditions.LEDGER, "True", "Recorded", Json.write(ledger));
    }

    /** Notes in a unit's ledger, as this edit leaves it, the inputs that are kept from running. */
    public StatusEdit wanting(Inputs held) {
        return ledger(
                Json.parse(requireNonNull(conditions.get(Conditions.LEDGER)).getMessage(), UnitLedger.class)
                        .wanting(held));
    }

    /** Echoes a reconcile request. Do it only in the edit that shows the request's result. */
    public StatusEdit handled(Optional<String> request) {
        return request.map(value -> field("lastHandledReconcileAt", value)).orElse(this);
    }

    public StatusEdit set(String type, String status, String reason, String message) {
        return put(type, status, reason, Texts.message(message));
    }

    /** As {@link #set}, for a message that must not be cut. */
    public StatusEdit put(String type, String status, String reason, String message) {
        Condition old = conditions.get(type);
        String since = old != null && status.equals(old.getStatus()) ? old.getLastTransitionTime() : now;
        conditions.put(type, new Condition(since, message, generation, reason, status, type));
        return this;
    }

    public StatusEdit remove(String type) {
        conditions.remove(type);
        return this;
    }

    public StatusEdit field(String name, Object value) {
        fields.set(name, Json.tree(value));
        return this;
    }

    /** Until a release's status has been seen to keep the field, a condition holds the inventory too. */
    public StatusEdit inventory(Collection<ObjectId> objects) {
        Inventory inventory = Inventory.of(objects);
        field("inventory", inventory);
        return resource instanceof HelmRelease release && release.state().inventory() == null
                ? put(Inventory.CONDITION, "True", "Recorded", inventory.packed())
                : remove(Inventory.CONDITION);
    }

    /** Sets a field, or removes it if the text is empty. */
    public StatusEdit text(String name, String value) {
        fields.put(name, value.isEmpty() ? null : value);
        return this;
    }

    /** Whether it leaves the resource with the conditions that it has, and each with its message. */
    public boolean keepsMessages() {
        return conditions.size() == resource.conditions().size()
                && resource.conditions().stream()
                        .allMatch(old -> Optional.ofNullable(conditions.get(old.getType()))
                                .filter(kept -> Objects.equals(kept.getMessage(), old.getMessage()))
                                .isPresent());
    }

    /** The members of {@code status} that differ, as a JSON merge patch; empty when nothing would change. */
    public ObjectNode patch() {
        ObjectNode patch = fields.deepCopy();
        patch.set(
                "conditions",
                Json.tree(conditions.values().stream()
                        .sorted(Comparator.comparingInt(StatusEdit::rank))
                        .toList()));
        JsonNode current = Json.tree(resource.getStatus());
        return patch.remove(patch.propertyNames().stream()
                .filter(name -> patch.get(name).isNull()
                        ? !current.has(name)
                        : patch.get(name).equals(current.path(name)))
                .toList());
    }

    private static int rank(Condition condition) {
        int index = FIRST.indexOf(condition.getType());
        return index >= 0 ? index : FIRST.size() + (Conditions.LEDGER.equals(condition.getType()) ? 1 : 0);
    }
}
