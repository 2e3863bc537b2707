package io.millrace.reconciler.run;

import io.millrace.events.Action;
import io.millrace.events.PlannedWrite;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Plan.Leaving;
import io.millrace.reconciler.plan.Planner;
import io.millrace.reconciler.plan.Scope;
import io.millrace.reconciler.plan.Validator;
import io.millrace.reconciler.plan.Wanted;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Carries a plan out, stage by stage, and checks the claim before each. */
final class Writer {
    private static final int SETTLE_TRIES = 3;
    private static final Duration SETTLE = Duration.ofMillis(300);

    private final Unit unit;
    private final Plan plan;
    private final Journal journal;
    private final Fence fence;
    private final List<Wanted> adopted;
    private final List<Wanted> reported;

    /** {@code baselined} says whether the log has heard of the objects in the unit's inventory. */
    Writer(Unit unit, Plan plan, Journal journal, boolean baselined) {
        this.unit = unit;
        this.plan = plan;
        this.journal = journal;
        this.fence = new Fence(unit, plan);
        Set<String> recorded =
                baselined ? unit.inventory().stream().map(ObjectId::inventoryId).collect(Collectors.toSet()) : Set.of();
        this.adopted = Stream.concat(plan.in(Wanted.State.SAME), plan.in(Wanted.State.TOLERATED))
                .filter(entry -> entry.live().isPresent()
                        && !recorded.contains(entry.id().inventoryId()))
                .toList();
        this.reported =
                plan.wanted().filter(entry -> entry.report().isPresent()).toList();
    }

    /** Whether there is nothing to write, and nothing to tell of any object. */
    boolean isIdle() {
        return !plan.writes() && plan.leaving().isEmpty() && adopted.isEmpty() && reported.isEmpty() && !fence.isOwed();
    }

    List<PlannedWrite> planned() {
        return Stream.concat(
                        plan.in(Wanted.State.DIFFERS)
                                .map(entry -> new PlannedWrite(entry.id().toRef(), Applier.action(entry))),
                        plan.deletes().stream().map(id -> new PlannedWrite(id.toRef(), Action.DELETED)))
                .toList();
    }

    /** The API server takes a moment to act on what an earlier stage has written, such as a CRD's new field. */
    private List<Wanted> validate(Scope scope, List<Wanted> writes, List<Wanted> cures)
            throws RunFailure, InterruptedException {
        for (int tries = 1; ; tries++) {
            try {
                return new Validator(scope).validate(writes, cures);
            } catch (RunFailure e) {
                if (!journal.wrote()) {
                    throw e;
                }
                if (tries == SETTLE_TRIES) {
                    throw new RunFailure(Result.RECONCILIATION_FAILED, Texts.describe(e), Result.Retry.SOON);
                }
                Thread.sleep(SETTLE.toMillis());
            }
        }
    }

    /** {@code scope} is asked for only if the plan has looked at the cluster. */
    Result write(Claim<?> claim, Supplier<Scope> scope, Predicate<ApiException> hopeless)
            throws RunFailure, IOException, InterruptedException {
        // A stage may hold the cure for what keeps the fence from going up, such as a webhook that is down.
        List<RunFailure> unfenced = fence.raise(scope);
        journal.publish(adopted.stream()
                .map(entry -> journal.records()
                        .present(
                                Action.ADOPTED,
                                entry.rendered(),
                                Optional.empty(),
                                entry.live().orElseThrow()))
                .toList());
        for (Wanted entry : reported) {
            Wanted.Report report = entry.report().orElseThrow();
            journal.publish(
                    List.of(journal.records().seen(entry.rendered(), entry.live(), report.result(), report.message())));
            scope.get().applied().told(entry.id(), report.incident());
        }
        Set<String> wantedUids = new HashSet<>(Planner.uids(plan.wanted()));
        List<Wanted> late = new ArrayList<>();
        List<List<Wanted>> stages = new ArrayList<>(plan.stages());
        stages.add(late);
        for (int index = 0; index < stages.size(); index++) {
            List<Wanted> writes = stages.get(index).stream()
                    .filter(entry -> entry.state() == Wanted.State.DIFFERS)
                    .toList();
            if (!writes.isEmpty()) {
                Map<Boolean, List<Wanted>> checked = validate(
                                scope.get(),
                                writes,
                                index < plan.stages().size()
                                        ? plan.in(Wanted.State.DIFFERS).toList()
                                        : List.of())
                        .stream()
                        .collect(Collectors.groupingBy(Wanted::validated));
                late.addAll(checked.getOrDefault(false, List.of()));
                if (!claim.holds()) {
                    return new Result.Overtaken();
                }
                new Applier(scope.get(), claim, journal, wantedUids).apply(checked.getOrDefault(true, List.of()), plan);
            }
        }
        RunFailure.throwAll(plan.cutShort().stream().toList());
        RunFailure.throwAll(unfenced);
        if (!plan.leaving().isEmpty() && !claim.holds()) {
            return new Result.Overtaken();
        }
        for (Leaving leaving : plan.leaving()) {
            if (leaving.objection().isPresent()) {
                journal.gone(
                        leaving.objection().get().equals(Leaving.GONE) ? Action.DELETED : Action.ORPHANED,
                        leaving.id(),
                        leaving.live(),
                        leaving.objection());
            }
        }
        List<ObjectId> deleted = plan.deletes().isEmpty()
                ? List.of()
                : new Pruner(scope.get(), claim, journal, wantedUids, hopeless).prune(plan.deletes());
        return unit.isMarkedForDeletion() && unit.awaitsTermination() && !deleted.isEmpty()
                ? new Result.Done(deleted, List.of(), true)
                : plan.done(journal.wrote());
    }
}
