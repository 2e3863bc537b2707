package io.millrace.reconciler.apply;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Retry;
import io.millrace.reconciler.compare.IgnoredFields;
import io.millrace.reconciler.compare.Takeover;
import io.millrace.reconciler.compare.UnknownFields;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.peers.Precedence;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Applies objects as one unit: under its identity and its field manager, and less the fields that their kind lacks. */
public final class UnitClient {
    private static final int MAX_UNKNOWN_FIELDS = 50;
    private static final Duration CRD_WAIT = Duration.ofSeconds(10);

    private final Unit unit;
    private final ObjectApi api;
    private final ObjectStates states;
    private final Peers peers;
    private final List<String> overriddenManagers;
    private final Lanes lanes;

    UnitClient(
            Unit unit, ObjectApi api, ObjectStates states, Peers peers, List<String> overriddenManagers, Lanes lanes) {
        this.lanes = lanes;
        this.unit = unit;
        this.api = api;
        this.states = states;
        this.peers = peers;
        this.overriddenManagers = overriddenManagers;
    }

    public Unit unit() {
        return unit;
    }

    public ObjectApi api() {
        return api;
    }

    Lanes lanes() {
        return lanes;
    }

    /** Takes note of a write that has ended in an error, since it may have landed all the same. */
    public void refused(ApiException error) {
        states.refused(error);
    }

    public IgnoredFields ignoredFields() throws RunFailure {
        try {
            return new IgnoredFields(unit, takeover());
        } catch (IllegalArgumentException e) {
            throw new RunFailure(Result.RECONCILIATION_FAILED, "spec.ignore: " + e.getMessage(), Result.Retry.NEVER);
        }
    }

    public Takeover takeover() {
        return takeover(overriddenManagers);
    }

    /** A unit of lower rank loses the fields that it has added, too. */
    public Takeover takeover(ObjectId id) {
        return takeover(Stream.concat(
                        overriddenManagers.stream(),
                        Precedence.outranked(unit, id, peers).stream().map(Unit::fieldManager))
                .toList());
    }

    private Takeover takeover(List<String> managers) {
        return unit.takesOverFields()
                ? new Takeover(unit.fieldManager(), managers)
                : Takeover.only(unit.fieldManager(), managers);
    }

    /** The API server takes a moment to serve a new kind. If it never does, the next request for it says so. */
    public void awaitServed(List<ObjectId> kinds) throws IOException, InterruptedException {
        Deque<ObjectId> left = new ArrayDeque<>(kinds);
        Retry.until(CRD_WAIT, () -> {
            while (!left.isEmpty() && api.namespaced(left.element()).isPresent()) {
                left.remove();
            }
            return left.isEmpty();
        });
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
                    refused(e);
                }
                object = object.deepCopy();
                if (dropped.size() > MAX_UNKNOWN_FIELDS
                        || !dropped.addAll(UnknownFields.remove(object, Texts.describe(e)))) {
                    throw e;
                }
            }
        }
    }
}
