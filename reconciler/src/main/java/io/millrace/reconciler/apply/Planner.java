package io.millrace.reconciler.apply;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ApplyOrder;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.apply.ChangeSet.Leaving;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.PruneRule;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Makes a unit's plan with reads and dry runs. */
final class Planner {
    private final Unit unit;
    private final ObjectStates states;
    private final UnitClient client;
    private final Tracker tracker;
    private final Peers peers;
    private final Mask mask;
    private final List<String> stageKinds;
    private final Clock clock;

    Planner(UnitClient client, Tracker tracker, Peers peers, Mask mask, List<String> stageKinds, Clock clock) {
        this.client = client;
        this.tracker = tracker;
        this.peers = peers;
        this.mask = mask;
        this.stageKinds = stageKinds;
        this.clock = clock;
        this.unit = client.unit();
        this.states = tracker.of(unit);
    }

    /** The plan, with its first stage of writes already validated. Later stages may need what that one makes. */
    public ChangeSet plan(List<ObjectNode> objects, Depth depth) throws RunFailure, IOException, InterruptedException {

        Set<String> ids = new HashSet<>();
        for (ObjectNode object : objects) {
            // kustomize gives the target namespace to every kind that it does not know.
            if (!namespaced(ObjectId.of(object), objects)) {
                object.withObjectProperty("metadata").remove("namespace");
            }
            if (!ids.add(ObjectId.of(object).inventoryId())) {
                throw RunFailure.build(ObjectId.of(object) + " is rendered twice");
            }
        }
        List<ObjectId> stale = unit.inventory().stream()
                .filter(id -> !ids.contains(id.inventoryId()))
                .sorted(ApplyOrder.IDS.reversed())
                .toList();
        List<ObjectId> strays = UnitLedger.of(unit).pending().strays(clock.instant()).stream()
                .filter(id -> unit.keepsObjects().isEmpty() && !ids.contains(id.inventoryId()) && !stale.contains(id))
                .toList();
        tracker.follow(
                unit,
                Tracker.Purpose.OBJECTS,
                client.api(),
                Stream.of(objects.stream().map(ObjectId::of), stale.stream(), strays.stream())
                        .flatMap(each -> each)
                        .toList());
        Comparer comparer = new Comparer(client, tracker, peers, mask, clock, depth);
        List<List<DesiredObject>> stages = new ArrayList<>();
        IdentityHashMap<ObjectNode, DesiredObject> found = new IdentityHashMap<>();
        objects.forEach(object -> comparer.known(object).ifPresent(entry -> found.put(object, entry)));
        boolean alone = found.size() == objects.size() - 1 && stale.isEmpty() && strays.isEmpty();
        for (List<ObjectNode> stage : ApplyOrder.stages(objects, stageKinds)) {
            boolean first = firstWrite(stages).isEmpty();
            try {
                client.lanes()
                        .all(
                                stage.stream()
                                        .filter(object -> !found.containsKey(object))
                                        .toList(),
                                object -> comparer.compare(object, first, alone))
                        .forEach(entry -> found.put(entry.rendered(), entry));
            } catch (RunFailure e) {
                // An earlier stage may hold the cure for an object that cannot be read, such as the revert of its CRD.
                if (first) {
                    throw e;
                }
                return new ChangeSet(validated(stages), List.of(), Optional.of(e), Optional.empty());
            }
            stages.add(stage.stream()
                    .map(object -> requireNonNull(found.get(object)))
                    .toList());
        }
        Set<String> wantedUids = uids(stages.stream().flatMap(List::stream));
        Stream<Leaving> returned = leaving(strays, wantedUids).stream()
                .filter(stray -> stray.objection().isEmpty()
                        && stray.live()
                                .filter(live -> !live.path("metadata").has("deletionTimestamp"))
                                .isPresent());
        return new ChangeSet(
                validated(stages),
                Stream.concat(leaving(stale, wantedUids).stream(), returned).toList(),
                Optional.empty(),
                Optional.empty());
    }

    /**
     * Looks at an object that is no longer rendered; empty when there is nothing to do about it.
     *
     * @param wantedUids guards an object that is still wanted under another group or spelling
     */
    public Optional<Leaving> look(ObjectId listed, Set<String> wantedUids) throws ApiException, InterruptedException {
        ObjectId id = client.api().resolve(listed, unit.ownerLabels());
        Optional<JsonNode> found = client.api().getAtAnyVersion(id);
        found.ifPresent(mask::addSecretsIn);
        states.read(id, found);
        return found.filter(live -> !wantedUids.contains(Json.text(live, "/metadata/uid")))
                .map(live -> new Leaving(
                        id,
                        Optional.of(live),
                        PruneRule.objection(live, unit)
                                // Flux's own manifests hold its namespace, and they leave Git at the move.
                                .or(() -> PruneRule.holdsUnit(id, unit))));
    }

    public static Set<String> uids(Stream<DesiredObject> entries) {
        return entries.flatMap(entry -> entry.live().stream())
                .map(object -> Json.text(object, "/metadata/uid"))
                .collect(Collectors.toSet());
    }

    private List<List<DesiredObject>> validated(List<List<DesiredObject>> stages)
            throws RunFailure, IOException, InterruptedException {
        OptionalInt first = firstWrite(stages);
        if (first.isPresent()) {
            stages.set(
                    first.getAsInt(),
                    new Validator(client, mask)
                            .validate(
                                    stages.get(first.getAsInt()),
                                    stages.stream()
                                            .flatMap(List::stream)
                                            .filter(entry -> entry.state() == DesiredObject.State.DIFFERS)
                                            .toList()));
        }
        return stages;
    }

    private static OptionalInt firstWrite(List<List<DesiredObject>> stages) {
        return IntStream.range(0, stages.size())
                .filter(stage ->
                        stages.get(stage).stream().anyMatch(entry -> entry.state() == DesiredObject.State.DIFFERS))
                .findFirst();
    }

    /** A kind that the cluster does not serve yet may have its CRD in the same render. */
    private boolean namespaced(ObjectId id, List<ObjectNode> all) throws RunFailure, InterruptedException {
        try {
            return client.api()
                    .namespaced(id)
                    .orElseGet(() -> all.stream()
                            .noneMatch(crd -> ObjectId.of(crd).isCrd()
                                    && id.is(Json.text(crd, "/spec/group"), Json.text(crd, "/spec/names/kind"))
                                    && Json.text(crd, "/spec/scope").equals("Cluster")));
        } catch (ApiException e) {
            // An aggregated API may be down until an earlier stage has mended it. Reading the object reports that.
            if (e.status() == 503) {
                return true;
            }
            throw ApiFailure.of(Result.RECONCILIATION_FAILED, id, "query", e);
        }
    }

    private List<Leaving> leaving(List<ObjectId> stale, Set<String> wantedUids)
            throws RunFailure, IOException, InterruptedException {

        List<Leaving> leaving = new ArrayList<>();
        // After a run that failed or was overtaken, the inventory also holds objects that never came to be, or whose
        // end is recorded.
        UnitLedger ledger = UnitLedger.of(unit);
        boolean allKnown = ledger.log().isEmpty()
                || !List.of(UnitLedger.Phase.FAILED, UnitLedger.Phase.INTERRUPTED)
                        .contains(ledger.run().phase());
        if (unit.keepsObjects().isPresent()) {
            Set<ObjectId> absent = allKnown ? Set.of() : absent(stale);
            return ChangeSet.orphaning(
                            stale.stream().filter(id -> !absent.contains(id)).toList(),
                            unit.keepsObjects().get())
                    .leaving();
        }
        List<Lanes.Outcome<ObjectId, Optional<Leaving>>> looks =
                client.lanes().each(stale, id -> look(id, wantedUids), refusal -> refusal.status() != 0);
        for (Lanes.Outcome<ObjectId, Optional<Leaving>> look : looks) {
            ObjectId id = look.item();
            try {
                // History must hear of the end of an object that it knows.
                look.get()
                        .or(() -> Optional.of(new Leaving(id, Optional.empty(), Optional.of(Leaving.GONE)))
                                .filter(unused ->
                                        allKnown || states.wasApplied(id, "").isPresent()))
                        .ifPresent(leaving::add);
            } catch (ApiException e) {
                // 400: no object can have this id. Any other error must not hold up the apply, and the prune looks
                // again.
                if (e.status() != 400) {
                    leaving.add(new Leaving(id, Optional.empty(), Optional.empty()));
                }
            }
        }
        stale.subList(looks.size(), stale.size())
                .forEach(id -> leaving.add(new Leaving(id, Optional.empty(), Optional.empty())));
        return leaving;
    }

    /** Those that are known not to exist, and never to have been applied. */
    private Set<ObjectId> absent(List<ObjectId> objects) throws InterruptedException {
        return client
                .lanes()
                .each(
                        objects.stream()
                                .filter(id -> states.wasApplied(id, "").isEmpty())
                                .toList(),
                        id -> client.api().getAtAnyVersion(id).isEmpty(),
                        refusal -> refusal.status() != 0)
                .stream()
                .filter(outcome -> Boolean.TRUE.equals(outcome.value()))
                .map(Lanes.Outcome::item)
                .collect(Collectors.toSet());
    }
}
