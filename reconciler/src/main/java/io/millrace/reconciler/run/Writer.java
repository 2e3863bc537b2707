package io.millrace.reconciler.run;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.events.PlannedWrite;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.compare.ApplyOrder;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.ObjectRecords;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Plan.Leaving;
import io.millrace.reconciler.plan.Plan.Wanted;
import io.millrace.reconciler.plan.Planner;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Applies and prunes what a plan says, and publishes each change before it makes the next. */
final class Writer {
    private static final Duration CRD_WAIT = Duration.ofSeconds(10);
    private static final int DELETE_TRIES = 5;

    private final Unit unit;
    private final Plan plan;
    private final Recorder<?> recorder;
    private final RunEvents events;
    private final ObjectRecords records;
    private final boolean sameInputs;
    private final List<Wanted> adopted;
    private final Set<String> wantedUids;

    Writer(Unit unit, Plan plan, Attempt attempt, Recorder<?> recorder, RunEvents events, ObjectRecords records) {
        this.unit = unit;
        this.plan = plan;
        this.recorder = recorder;
        this.events = events;
        this.records = records;
        UnitLedger ledger = UnitLedger.of(unit);
        Attempt last = ledger.run();
        this.sameInputs = last.phase().applied()
                && last.generation() == attempt.generation()
                && last.sources().equals(attempt.sources());
        Set<String> recorded = ledger.log().equals(recorder.logId())
                ? unit.inventory().stream().map(ObjectId::inventoryId).collect(Collectors.toSet())
                : Set.of();
        this.adopted = plan.wanted().stream()
                .filter(entry -> entry.state() == Plan.State.SAME
                        && !recorded.contains(entry.id().inventoryId()))
                .toList();
        this.wantedUids = new HashSet<>(Planner.uids(plan.wanted().stream().flatMap(entry -> entry.live().stream())));
    }

    /** The objects that need no write and that the log has not heard of. */
    List<Wanted> adopted() {
        return adopted;
    }

    List<PlannedWrite> planned() {
        return Stream.concat(
                        plan.stages().stream()
                                .flatMap(List::stream)
                                .map(entry -> new PlannedWrite(entry.id().toRef(), action(entry))),
                        plan.leaving().stream()
                                .filter(entry -> entry.objection().isEmpty())
                                .map(entry -> new PlannedWrite(entry.id().toRef(), Action.DELETED)))
                .toList();
    }

    /** {@code access} is asked for only if there is something to write. */
    Result write(Claim<?> claim, Supplier<ObjectApi> access, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        publish(adopted.stream()
                .map(entry -> records.present(
                        Action.ADOPTED,
                        entry.object(),
                        Optional.empty(),
                        entry.live().orElseThrow()))
                .toList());
        for (List<Wanted> stage : plan.stages()) {
            new Planner(access.get(), unit, mask).validate(stage);
            if (!claim.holds()) {
                return new Result.Overtaken();
            }
            apply(access.get(), stage);
        }
        if (plan.cutShort().isPresent()) {
            throw plan.cutShort().get();
        }
        if (!plan.leaving().isEmpty() && !claim.holds()) {
            return new Result.Overtaken();
        }
        List<RunFailure> failures = new ArrayList<>();
        for (Leaving leaving : plan.leaving()) {
            try {
                if (leaving.objection().isPresent()) {
                    publish(List.of(records.gone(Action.ORPHANED, leaving.id(), leaving.live(), leaving.objection())));
                } else {
                    prune(access.get(), new Planner(access.get(), unit, mask), leaving.id());
                }
            } catch (ApiException e) {
                // One object that cannot be deleted does not keep the others.
                failures.add(Planner.failure(Result.PRUNE_FAILED, leaving.id(), "delete", e));
            }
        }
        if (!failures.isEmpty()) {
            throw failures.get(0);
        }
        return plan.done(events.wrote());
    }

    private void apply(ObjectApi api, List<Wanted> stage) throws RunFailure, IOException, InterruptedException {
        for (Wanted entry : stage) {
            JsonNode live;
            try {
                live = api.apply(entry.object(), unit.fieldManager());
            } catch (ApiException e) {
                throw Planner.failure(Result.RECONCILIATION_FAILED, entry.id(), "apply", e);
            }
            wantedUids.add(Json.text(live, "/metadata/uid"));
            publish(List.of(records.present(action(entry), entry.object(), entry.live(), live)));
        }
        long deadline = System.nanoTime() + CRD_WAIT.toNanos();
        for (Wanted entry : stage) {
            if (ApplyOrder.isCrd(entry.id())) {
                awaitServed(api, entry.object(), deadline);
            }
        }
    }

    /** The API server takes a moment to serve a new kind. If it never does, the next stage's dry run says so. */
    private void awaitServed(ObjectApi api, JsonNode crd, long deadline) throws ApiException, InterruptedException {
        Optional<ObjectId> user = plan.wanted().stream()
                .map(Wanted::id)
                .filter(id -> id.is(Json.text(crd, "/spec/group"), Json.text(crd, "/spec/names/kind")))
                .findFirst();
        while (user.isPresent() && api.namespaced(user.get()).isEmpty() && System.nanoTime() < deadline) {
            Thread.sleep(50);
        }
    }

    /** Looks again just before each delete, and deletes only the very object that it looked at. */
    private void prune(ObjectApi api, Planner planner, ObjectId id) throws IOException, InterruptedException {
        for (int tries = 1; ; tries++) {
            Leaving leaving = planner.look(id, wantedUids).orElse(null);
            if (leaving == null) {
                return;
            }
            JsonNode live = leaving.live().orElseThrow();
            try {
                if (leaving.objection().isEmpty() && !live.path("metadata").has("deletionTimestamp")) {
                    api.delete(live);
                }
            } catch (ApiException e) {
                if ((e.status() == 409 || e.status() == 404) && tries < DELETE_TRIES) {
                    continue;
                }
                throw e;
            }
            publish(List.of(records.gone(
                    leaving.objection().isEmpty() ? Action.DELETED : Action.ORPHANED,
                    id,
                    leaving.live(),
                    leaving.objection())));
            return;
        }
    }

    /** With the spec and the revision as they were, only the cluster can have changed. */
    private Action action(Wanted entry) {
        if (sameInputs) {
            return Action.DRIFT_CORRECTED;
        }
        return entry.live().isPresent() ? Action.CONFIGURED : Action.CREATED;
    }

    private void publish(List<ObjectChanged> changes) throws IOException, InterruptedException {
        recorder.publish(changes.stream().map(events::changed).toList());
    }
}
