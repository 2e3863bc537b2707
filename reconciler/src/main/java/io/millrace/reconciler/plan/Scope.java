package io.millrace.reconciler.plan;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.IgnoredFields;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.Takeover;
import io.millrace.reconciler.compare.UnknownFields;
import io.millrace.reconciler.decide.Peers;
import io.millrace.reconciler.decide.Policy;
import io.millrace.reconciler.decide.Precedence;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.drift.Applied;
import io.millrace.reconciler.drift.Tracker;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One run's unit, its access to the cluster, and what it goes by. */
public record Scope(Unit unit, ObjectApi api, Mask mask, Tracker tracker, Peers peers, Policy policy, Clock clock) {
    private static final int MAX_UNKNOWN_FIELDS = 50;

    public IgnoredFields ignoredFields() throws RunFailure {
        try {
            return new IgnoredFields(unit, takeover());
        } catch (IllegalArgumentException e) {
            throw new RunFailure(Result.RECONCILIATION_FAILED, "spec.ignore: " + e.getMessage(), Result.Retry.NEVER);
        }
    }

    public Applied applied() {
        return tracker.of(unit);
    }

    public Takeover takeover() {
        return takeover(policy.overriddenManagers());
    }

    /** A unit of lower rank loses the fields that it has added, too. */
    public Takeover takeover(ObjectId id) {
        return takeover(Stream.concat(
                        policy.overriddenManagers().stream(),
                        Precedence.outranked(unit, id, peers).stream().map(Unit::fieldManager))
                .toList());
    }

    private Takeover takeover(List<String> managers) {
        return unit.takesOverFields()
                ? new Takeover(unit.fieldManager(), managers)
                : Takeover.only(unit.fieldManager(), managers);
    }

    public JsonNode dryRun(ObjectNode object) throws ApiException, InterruptedException {
        return send(object, true, new ArrayList<>());
    }

    /** Applies an object, and adds the paths of the fields that had to be left out to {@code dropped}. */
    public JsonNode apply(ObjectNode object, List<String> dropped) throws ApiException, InterruptedException {
        return send(object, false, dropped);
    }

    private JsonNode send(ObjectNode given, boolean dryRun, List<String> dropped)
            throws ApiException, InterruptedException {
        ObjectNode object = given;
        while (true) {
            try {
                return dryRun ? api.dryRun(object, unit.fieldManager()) : api.apply(object, unit.fieldManager());
            } catch (ApiException e) {
                if (!dryRun) {
                    applied().refused(e);
                }
                object = object.deepCopy();
                if (dropped.size() > MAX_UNKNOWN_FIELDS
                        || !dropped.addAll(UnknownFields.remove(object, Texts.describe(e)))) {
                    throw e;
                }
            }
        }
    }

    /** An error about an object as the run's failure. */
    public static RunFailure failure(String reason, ObjectId id, String verb, ApiException error) {
        String message = Texts.describe(error);
        // Even a value too short for the mask must not come back in an error about its own Secret.
        String said = Mask.isSecret(id)
                ? message.replaceAll("(got |Invalid value: )(\"(?:[^\"\\\\]++|\\\\.)*+\"|&.*|[^:,]*)", "$1***")
                : message.replaceFirst(
                        "(?s)Invalid value: [\\w.&]*\\{.{200,}}: field is immutable", "field is immutable");
        return new RunFailure(
                reason,
                id + " " + verb + " failed: " + said,
                error.passing() || error.lacksKind() || error.lacksNamespace()
                        ? Result.Retry.SOON
                        : Result.Retry.AT_INTERVAL);
    }
}
