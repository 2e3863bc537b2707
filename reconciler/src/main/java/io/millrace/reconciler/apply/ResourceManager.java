package io.millrace.reconciler.apply;

import io.millrace.events.Action;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.LateWrites;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Retry;
import io.millrace.reconciler.apply.ChangeSet.Leaving;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Compares one unit's objects with the cluster, and writes them stage by stage, for one run. */
public final class ResourceManager {
    private static final int SETTLE_TRIES = 3;
    private static final Duration SETTLE = Duration.ofMillis(300);

    /** Gives a run the access of its unit. */
    public interface Factory {
        ResourceManager open(Unit unit, Mask mask) throws ApiException, InterruptedException;
    }

    private final Unit unit;
    private final UnitClient client;
    private final Planner planner;
    private final Tracker tracker;
    private final Peers peers;
    private final Mask mask;
    private final Clock clock;

    public ResourceManager(
            Unit unit,
            ObjectApi api,
            Mask mask,
            Tracker tracker,
            Peers peers,
            Policy policy,
            Lanes lanes,
            Clock clock) {
        this.unit = unit;
        this.tracker = tracker;
        this.peers = peers;
        this.mask = mask;
        this.clock = clock;
        this.client = new UnitClient(unit, api, tracker.of(unit), peers, policy.overriddenManagers(), lanes);
        this.planner = new Planner(client, tracker, peers, mask, policy.stageKinds(), clock);
    }

    public UnitClient client() {
        return client;
    }

    /** Makes only reads and dry runs. */
    public ChangeSet compare(List<ObjectNode> objects, Depth depth) throws RunFailure, InterruptedException {
        try {
            return planner.plan(objects, depth);
        } catch (IOException e) {
            throw new RunFailure(Result.RECONCILIATION_FAILED, Texts.describe(e), Result.Retry.SOON);
        }
    }

    /** Whether the API server accepts each of these in a dry run. */
    public boolean accepts(List<ObjectNode> objects) throws InterruptedException {
        return client.lanes().each(objects, client::dryRun, refusal -> false).stream()
                .allMatch(outcome -> outcome.error() == null);
    }

    /** Looks at one object that is no longer rendered. */
    public Leaving look(ObjectId id) throws ApiException, InterruptedException {
        return planner.look(id, Set.of()).orElse(new Leaving(id, Optional.empty(), Optional.of(Leaving.GONE)));
    }

    /** From now on, a change of these objects, and of no others, wakes the unit. */
    public void watch(List<ObjectId> objects) throws InterruptedException {
        tracker.follow(unit, Tracker.Purpose.OBJECTS, client.api(), objects);
    }

    /**
     * Carries the changes out, and checks the claim before each write.
     *
     * @param baselined whether the log has heard of the objects in the unit's inventory
     * @param hopeless the errors after which an object is orphaned, and its delete not tried again
     */
    public Result write(ChangeSet changes, boolean baselined, Journal journal, Predicate<ApiException> hopeless)
            throws RunFailure, IOException, InterruptedException {
        report(changes, baselined, journal);
        Set<String> wantedUids = new HashSet<>(Planner.uids(changes.wanted()));
        if (!apply(changes, baselined, journal, wantedUids)) {
            return new Result.Overtaken();
        }
        RunFailure.throwAll(changes.cutShort().stream().toList());
        if (!changes.leaving().isEmpty() && (!journal.holds() || journal.isOvertaken())) {
            return new Result.Overtaken();
        }
        for (Leaving leaving : changes.leaving()) {
            if (leaving.objection().isPresent()) {
                journal.record(
                        journal.records().gone(leaving.action(), leaving.id(), leaving.live(), leaving.objection()));
                tracker.of(unit).left(leaving.id());
            }
        }
        List<ObjectId> deleted = new Pruner(client, planner, tracker, peers, mask, journal, wantedUids)
                .prune(
                        changes.leaving().stream()
                                .filter(leaving -> leaving.objection().isEmpty())
                                .toList(),
                        hopeless)
                .orElse(null);
        if (deleted == null) {
            return new Result.Overtaken();
        }
        return unit.isMarkedForDeletion() && unit.awaitsTermination() && !deleted.isEmpty()
                ? new Result.Done(deleted, List.of(), true)
                : changes.done(journal.wrote());
    }

    private void report(ChangeSet changes, boolean baselined, Journal journal)
            throws IOException, InterruptedException {
        journal.publish(changes.adopted(unit, baselined).stream()
                .map(entry -> journal.records()
                        .present(
                                Action.ADOPTED,
                                entry.rendered(),
                                Optional.empty(),
                                entry.live().orElseThrow()))
                .toList());
        // A run that was cut short may have deleted these, and not come to record it.
        LateWrites late = UnitLedger.of(unit).pending();
        Set<ObjectId> listed = baselined ? Set.of() : Set.copyOf(unit.inventory());
        journal.publish(changes.in(DesiredObject.State.DIFFERS)
                .filter(entry ->
                        entry.action() == Action.CREATED && listed.contains(entry.id()) && late.threatens(entry.id()))
                .map(entry ->
                        journal.records().gone(Action.DELETED, entry.id(), Optional.empty(), Optional.of(Leaving.GONE)))
                .toList());
        // They stay in the inventory, and would pass for recorded if they came back into the render.
        for (ObjectId id : baselined
                ? List.<ObjectId>of()
                : changes.hold().map(Hold::objects).orElse(List.of())) {
            Optional<JsonNode> live = lookAtHeld(id);
            if (live.isPresent()) {
                journal.gone(Action.ADOPTED, id, live, Optional.of("its prune is held"));
            }
        }
        for (DesiredObject entry :
                changes.wanted().filter(each -> each.report().isPresent()).toList()) {
            DesiredObject.Report report = entry.report().orElseThrow();
            journal.publish(
                    List.of(journal.records().seen(entry.rendered(), entry.live(), report.result(), report.message())));
            tracker.of(unit).told(entry.id(), report.incident());
        }
    }

    private Optional<JsonNode> lookAtHeld(ObjectId id) throws InterruptedException {
        try {
            return look(id).live();
        } catch (ApiException e) {
            // It must not hold up the apply, and the prune looks again.
            return Optional.empty();
        }
    }

    /** False if the run is overtaken. What lacks only another of the run's writes gets a stage of its own at the end. */
    private boolean apply(ChangeSet changes, boolean baselined, Journal journal, Set<String> wantedUids)
            throws RunFailure, IOException, InterruptedException {
        List<DesiredObject> late = new ArrayList<>();
        List<List<DesiredObject>> stages = new ArrayList<>(changes.stages());
        stages.add(late);
        for (int index = 0; index < stages.size(); index++) {
            List<DesiredObject> writes = stages.get(index).stream()
                    .filter(entry -> entry.state() == DesiredObject.State.DIFFERS)
                    .toList();
            if (!writes.isEmpty()) {
                // Dry runs can take long, and the stage before must not wait for its record.
                journal.publish(List.of());
                List<DesiredObject> cures = index < changes.stages().size()
                        ? changes.in(DesiredObject.State.DIFFERS).toList()
                        : List.of();
                Map<Boolean, List<DesiredObject>> checked = validate(writes, cures, journal.wrote()).stream()
                        .collect(Collectors.groupingBy(DesiredObject::validated));
                late.addAll(checked.getOrDefault(false, List.of()));
                if (!new Applier(client, tracker.of(unit), mask, clock, journal, wantedUids, baselined)
                        .apply(checked.getOrDefault(true, List.of()), changes)) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The API server takes a moment to act on what an earlier stage has written, such as a CRD's new field. */
    private List<DesiredObject> validate(List<DesiredObject> writes, List<DesiredObject> cures, boolean afterWrites)
            throws RunFailure, IOException, InterruptedException {
        try {
            return Retry.upTo(
                    afterWrites ? SETTLE_TRIES : 1,
                    () -> new Validator(client, mask).validate(writes, cures),
                    RunFailure.class,
                    error -> {
                        Thread.sleep(SETTLE.toMillis());
                        return true;
                    });
        } catch (RunFailure e) {
            throw afterWrites ? new RunFailure(Result.RECONCILIATION_FAILED, Texts.describe(e), Result.Retry.SOON) : e;
        }
    }
}
