package io.millrace.reconciler.apply;

import io.millrace.events.Action;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Digests;
import io.millrace.reconciler.drift.FieldDrift;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A rendered object, and how it stands to the cluster.
 *
 * @param rendered as the unit renders it
 * @param object what is sent, with the ignored fields as they are live
 * @param live only the UID, for an object that is known not to have changed
 * @param drift how the cluster has left a form that was applied before; empty if the form is new
 * @param fields the paths that applying would change
 * @param validated whether the API server has accepted it in a dry run, or it needs none
 */
public record DesiredObject(
        ObjectNode rendered,
        ObjectNode object,
        Optional<JsonNode> live,
        State state,
        Set<FieldDrift> drift,
        List<String> fields,
        boolean validated,
        Optional<Report> report) {
    /** What is to be done. */
    public enum State {
        SAME,
        DIFFERS,
        /** It has drifted, and is left as it is. */
        TOLERATED,
        /** A label or an annotation says to leave it alone. */
        SKIPPED
    }

    /**
     * Drift that has not been told of yet.
     *
     * @param incident stays the same while the cause does
     * @param result what applying would make of the object
     */
    public record Report(String incident, String message, JsonNode result) {}

    static DesiredObject left(ObjectNode rendered, Optional<JsonNode> live, State state, Optional<Report> report) {
        return new DesiredObject(rendered, rendered, live, state, Set.of(), List.of(), true, report);
    }

    public ObjectId id() {
        return ObjectId.of(rendered);
    }

    /** Tells this form from any other. It may give away a secret, and stays in memory. */
    public static String digest(ObjectNode rendered) {
        return Digests.of(rendered.toString());
    }

    /** Whether it is a Job that deletes itself when it has ended. */
    public static boolean isFleeting(JsonNode rendered) {
        return ObjectId.of(rendered).is("batch", "Job") && rendered.path("spec").hasNonNull("ttlSecondsAfterFinished");
    }

    DesiredObject accepted() {
        return new DesiredObject(rendered, object, live, state, drift, fields, true, report);
    }

    DesiredObject untried() {
        return new DesiredObject(rendered, object, live, state, drift, fields, false, report);
    }

    public Action action() {
        return !drift.isEmpty() ? Action.DRIFT_CORRECTED : live.isPresent() ? Action.CONFIGURED : Action.CREATED;
    }
}
