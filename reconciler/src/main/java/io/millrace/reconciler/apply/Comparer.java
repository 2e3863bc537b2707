package io.millrace.reconciler.apply;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectVersion;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.OwnerLabels;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.apply.DesiredObject.State;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.Differences.Difference;
import io.millrace.reconciler.compare.IgnoredFields;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.FieldDrift;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.peers.Precedence;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.time.Clock;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Compares one rendered object with the cluster, and tells a change of the render from drift. */
final class Comparer {
    private static final int TRIES = 4;

    private final ObjectStates states;
    private final IgnoredFields ignored;
    private final Set<String> inventory;
    private final UnitClient client;
    private final Tracker tracker;
    private final Peers peers;
    private final Mask mask;
    private final Clock clock;
    private final Depth depth;

    /** Until a dry run shows otherwise, an object that the unit does not list is expected not to exist. */
    private volatile boolean expectsNew = true;

    Comparer(UnitClient client, Tracker tracker, Peers peers, Mask mask, Clock clock, Depth depth) throws RunFailure {
        this.client = client;
        this.tracker = tracker;
        this.peers = peers;
        this.mask = mask;
        this.clock = clock;
        this.depth = depth;
        this.states = tracker.of(client.unit());
        this.inventory =
                client.unit().inventory().stream().map(ObjectId::inventoryId).collect(Collectors.toSet());
        this.ignored = client.ignoredFields();
    }

    /** The object, if it is known to be as it is rendered. That takes no request. */
    Optional<DesiredObject> known(ObjectNode rendered) {
        ObjectId id = ObjectId.of(rendered);
        return states.stillEqual(id, DesiredObject.digest(rendered))
                .filter(uid -> !depth.full() && tracker.covers(client.api(), id))
                .map(uid -> DesiredObject.left(
                        rendered,
                        Optional.of(Json.object().set("metadata", Json.object().put("uid", uid))),
                        State.SAME,
                        Optional.empty()));
    }

    /**
     * Several threads may call it at once. A change between the read and the dry run would show as a difference, so then both are made again.
     *
     * @param first whether no earlier stage has a write, so that a dry run made now counts
     * @param alone whether nothing else of the unit can have changed
     */
    DesiredObject compare(ObjectNode rendered, boolean first, boolean alone) throws RunFailure, InterruptedException {
        Optional<DesiredObject> entry = first ? ifNew(rendered) : Optional.empty();
        for (int tries = 1; entry.isEmpty(); tries++) {
            entry = attempt(rendered, alone, tries == TRIES);
        }
        return entry.get();
    }

    /** The dry run that a new object needs anyway also says that it is new: only a stored object has a version. */
    private Optional<DesiredObject> ifNew(ObjectNode rendered) throws InterruptedException {
        ObjectId id = ObjectId.of(rendered);
        if (!expectsNew
                || !id.isBuiltIn()
                || inventory.contains(id.inventoryId())
                || !client.unit().validates()
                || Controls.ignored(rendered)) {
            return Optional.empty();
        }
        try {
            if (Json.text(client.dryRun(rendered), "/metadata/resourceVersion").isEmpty()) {
                states.read(id, Optional.empty());
                return Optional.of(new DesiredObject(
                        rendered,
                        rendered,
                        Optional.empty(),
                        State.DIFFERS,
                        Set.of(),
                        List.of(),
                        true,
                        Optional.empty()));
            }
        } catch (ApiException e) {
            // The long way finds the cause, and words it.
        }
        expectsNew = false;
        return Optional.empty();
    }

    private Optional<DesiredObject> attempt(ObjectNode rendered, boolean alone, boolean last)
            throws RunFailure, InterruptedException {
        ObjectId id = ObjectId.of(rendered);
        String digest = DesiredObject.digest(rendered);
        Optional<JsonNode> live;
        try {
            live = inventory.contains(id.inventoryId())
                            && client.api().namespaced(id).isEmpty()
                    ? client.api().getAtAnyVersion(id)
                    : client.api().get(id);
        } catch (ApiException e) {
            throw ApiFailure.of(Result.RECONCILIATION_FAILED, id, "query", e);
        }
        states.read(id, live);
        live.ifPresent(mask::addSecretsIn);
        if (Controls.ignored(rendered)
                || live.filter(found ->
                                Controls.ignored(found) || Controls.createOnly(rendered) || ignored.coversAll(rendered))
                        .isPresent()) {
            return Optional.of(DesiredObject.left(rendered, live, State.SKIPPED, Optional.empty()));
        }
        boolean drift = inventory.contains(id.inventoryId())
                && states.wasApplied(id, digest).orElse(depth.sameRender());
        if (alone
                && depth.presumes()
                && !states.wasApplied(id, digest).orElse(true)
                && live.filter(found -> isOnlyOurs(id, found)).isPresent()) {
            return Optional.of(new DesiredObject(
                    rendered,
                    ignored.spare(rendered, live.orElseThrow()),
                    live,
                    State.DIFFERS,
                    Set.of(),
                    List.of(),
                    true,
                    Optional.empty()));
        }
        if (live.isPresent()) {
            return existing(rendered, live.get(), drift, last);
        }
        if (drift && DesiredObject.isFleeting(rendered) && !depth.rerunsJobs()) {

            return Optional.of(DesiredObject.left(rendered, live, State.TOLERATED, Optional.empty()));
        }
        return Optional.of(judged(
                new DesiredObject(
                        rendered,
                        rendered,
                        live,
                        State.DIFFERS,
                        drift && !DesiredObject.isFleeting(rendered) ? Set.of(FieldDrift.DELETED) : Set.of(),
                        List.of(),
                        false,
                        Optional.empty()),
                rendered));
    }

    private boolean isOnlyOurs(ObjectId id, JsonNode live) {
        return OwnerLabels.areOn(live, client.unit().ownerLabels())
                && Precedence.keeper(client.unit(), live, peers).isEmpty()
                && !OldVersions.linger(id, live);
    }

    private Optional<DesiredObject> existing(ObjectNode rendered, JsonNode live, boolean drift, boolean last)
            throws RunFailure, InterruptedException {
        ObjectId id = ObjectId.of(rendered);
        ObjectNode object = ignored.spare(rendered, live);
        Set<FieldDrift> culprits = new LinkedHashSet<>();
        JsonNode result = live;
        List<String> fields = new ArrayList<>();
        boolean validated = true;
        try {
            result = client.dryRun(object);
            List<Difference> differences = Differences.between(live, result);
            if (!last && !differences.isEmpty() && hasChanged(live, result)) {
                return Optional.empty();
            }
            for (Difference difference : differences) {
                fields.add(difference.path());
                culprits.add(
                        new FieldDrift(difference.path(), difference.manager().orElse("")));
            }
        } catch (ApiException e) {
            if (e.passing() && !OldVersions.explain(e, id, live)) {
                throw ApiFailure.of(Result.RECONCILIATION_FAILED, id, "dry-run", e);
            }
            // It may need an earlier stage, such as a new field in its CRD. Its own stage asks again.
            culprits.add(new FieldDrift("it cannot be applied as it is", ""));
            validated = false;
        }
        if (culprits.isEmpty()) {
            client.takeover(id)
                    .losers(rendered, live)
                    .forEach(manager -> culprits.add(new FieldDrift("fields set", manager)));
        }
        if (culprits.isEmpty()) {
            states.equal(id, DesiredObject.digest(rendered), live, clock.instant());
            return Optional.of(DesiredObject.left(rendered, Optional.of(live), State.SAME, Optional.empty()));
        }
        return Optional.of(judged(
                new DesiredObject(
                        rendered,
                        object,
                        Optional.of(live),
                        State.DIFFERS,
                        drift ? culprits : Set.of(),
                        List.copyOf(fields),
                        validated,
                        Optional.empty()),
                result));
    }

    /** Whether the dry run met a later state than was read. A controller's write of status is no change. */
    private boolean hasChanged(JsonNode live, JsonNode result) throws ApiException, InterruptedException {
        ObjectVersion read = ObjectVersion.of(live);
        return !ObjectVersion.of(result).version().equals(read.version())
                && client.api()
                        .get(ObjectId.of(live))
                        .filter(now -> ObjectVersion.of(now).stamp().equals(read.stamp()))
                        .isEmpty();
    }

    /** Drift is corrected, unless that would start a fight or the unit only reports it. */
    private DesiredObject judged(DesiredObject entry, JsonNode result) throws InterruptedException {
        Unit unit = client.unit();
        ObjectId id = entry.id();
        Optional<Unit> keeper = entry.live().flatMap(live -> Precedence.keeper(unit, live, peers));
        if (keeper.isPresent()) {
            return tolerated(entry, Precedence.lost(unit, keeper.get()), result);
        }
        if (entry.drift().isEmpty()
                || Precedence.outranked(unit, id, peers).stream()
                        .anyMatch(other -> entry.live()
                                .filter(live -> OwnerLabels.areOn(live, other.ownerLabels()))
                                .isPresent())) {
            return entry;
        }
        states.drifted(id, DesiredObject.digest(entry.rendered()));
        String what = entry.drift().stream().limit(10).map(FieldDrift::toString).collect(joining(", "));
        Optional<Unit> holder = entry.live()
                .flatMap(live -> peers.alsoListing(unit, id).stream()
                        .filter(other ->
                                other.key().namespace().equals(unit.key().namespace())
                                        && OwnerLabels.areOn(live, other.ownerLabels()))
                        .findFirst());
        String incident;
        if (holder.isPresent()) {
            incident = "it is rendered by both " + unit.key() + " and "
                    + holder.get().key() + ", which wrote it last and keeps it. Remove it from one of them";
        } else if (unit.leavesDrift().isPresent()) {
            incident =
                    what + ". It is not corrected, since " + unit.leavesDrift().get();
        } else if (Extensions.reportsDrift(unit, entry.rendered())) {
            incident = what + ". It is not corrected, since " + Extensions.DRIFT + " is report";
        } else if (unit.openRequest().isEmpty() && states.pause(id, entry.drift(), clock.instant())) {
            incident = what
                    + " keeps coming back, so corrections are slowed down. Remove the field from the manifest, or add it to spec.ignore";
        } else {
            return entry;
        }
        return tolerated(entry, incident, result);
    }

    private DesiredObject tolerated(DesiredObject entry, String incident, JsonNode result) throws InterruptedException {
        return DesiredObject.left(
                entry.rendered(),
                entry.live(),
                State.TOLERATED,
                states.hasTold(entry.id(), incident)
                        ? Optional.empty()
                        : Optional.of(new DesiredObject.Report(incident, incident + autoscaler(entry), result)));
    }

    /** Managed fields name only the controller manager. */
    private String autoscaler(DesiredObject entry) throws InterruptedException {
        ObjectId id = entry.id();
        if (entry.drift().stream().noneMatch(culprit -> culprit.field().equals("spec.replicas"))) {
            return "";
        }
        try {
            return client
                    .api()
                    .list(ObjectId.of("autoscaling/v2", "HorizontalPodAutoscaler", id.namespace(), ""), "")
                    .stream()
                    .filter(hpa -> Json.text(hpa, "/spec/scaleTargetRef/kind").equals(id.kind())
                            && Json.text(hpa, "/spec/scaleTargetRef/name").equals(id.name()))
                    .map(hpa -> ". HorizontalPodAutoscaler/" + id.namespace() + "/" + Json.text(hpa, "/metadata/name")
                            + " scales it")
                    .collect(joining());
        } catch (ApiException e) {
            return "";
        }
    }
}
