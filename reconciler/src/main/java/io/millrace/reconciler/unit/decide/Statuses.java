package io.millrace.reconciler.unit.decide;

import static java.util.Objects.requireNonNull;

import io.millrace.events.ReadinessChanged;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Inputs;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.platform.resource.Versions;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Inheritance;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.Ruling;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.stream.Stream;

/** What the status of a unit of any kind says after each step. A driver adds its kind's own fields. */
public final class Statuses {
    private Statuses() {}

    /** The unit's next run, not yet recorded anywhere. */
    public static Attempt attempt(Unit unit, String trigger, List<UnitLedger.Revision> sources, Instant now) {
        Attempt last = UnitLedger.of(unit).run();
        return new Attempt(
                last.sequence() + 1,
                Phase.OPEN,
                trigger,
                unit.generation(),
                sources,
                now.truncatedTo(ChronoUnit.MILLIS),
                last.checkingSince(),
                List.of(),
                UnitLedger.Rendered.NONE);
    }

    /** The claim. The plan's objects join the inventory before they exist, so that no crash can orphan one. */
    public static StatusEdit claimed(Unit unit, Attempt attempt, Plan plan, Instant now) {
        UnitLedger found = UnitLedger.of(unit);
        // Once part of another render is live, going back to the last one is a change and no drift.
        UnitLedger ledger =
                !plan.writes().isEmpty() && !found.applied().equals(plan.digest()) ? found.applying("") : found;
        StatusEdit edit = new StatusEdit(unit, attempt.generation(), now)
                .ledger(ledger.seen(unit)
                        .having(attempt)
                        .leaving(ledger.pending().dooming(plan.endangered())));
        return plan.inventory().isEmpty()
                ? edit
                : edit.inventory(Stream.concat(unit.inventory().stream(), plan.inventory().stream())
                        .toList());
    }

    /** The phase in which a run ends. That of a run which has applied all is left to {@code applied}. */
    public static Attempt closed(
            Unit before, Attempt attempt, Result result, BiFunction<Attempt, Result.Done, Attempt> applied) {
        if (result instanceof Result.Held held) {
            return attempt.in(held.hold().needsApproval() ? Phase.HELD : Phase.WAITING);
        }
        if (!(result instanceof Result.Done done)) {
            return attempt.in(result instanceof Result.Failed ? Phase.FAILED : Phase.INTERRUPTED);
        }
        Attempt skipping = attempt.skipping(done.skipped());
        return before.isMarkedForDeletion()
                ? skipping.in(done.inventory().isEmpty() ? Phase.READY : Phase.TERMINATING)
                : applied.apply(skipping, done);
    }

    /**
     * The ledger at the end of a run.
     *
     * @param before the unit as the run found it
     * @param current the unit as it is now
     * @param closed the run, in the phase in which it ends
     * @param deleted the objects that the run has deleted, or found gone
     * @param logId the log that now holds a baseline of the unit's objects
     */
    public static StatusEdit finished(
            Unit before,
            Unit current,
            Attempt closed,
            Result result,
            List<ObjectId> deleted,
            String logId,
            Instant now) {
        // From before the claim, and so without this run's own deletes, which have all had their answer.
        UnitLedger ledger = UnitLedger.of(before)
                .seen(before)
                .baselinedIn(logId)
                .applying(UnitLedger.of(current).applied())
                .having(closed);
        if (result instanceof Result.Done done) {
            ledger = ledger.leaving(ledger.pending().settled(deleted, done.inventory(), now))
                    .applying(closed.rendered().digest())
                    .sized(done.sizeAfter(before));
        } else if (result instanceof Result.Held held) {
            ledger = ledger.leaving(ledger.pending().settled(deleted, held.inventory(), now))
                    .applying(closed.rendered().digest());
        }
        StatusEdit edit = new StatusEdit(current, closed.generation(), now).ledger(ledger);
        return result instanceof Result.Overtaken ? edit : edit.handled(before.openRequest());
    }

    /** Flux's conditions after a run that has failed or is held. */
    public static StatusEdit notReady(StatusEdit edit, Result result) {
        if (result instanceof Result.Failed failed) {
            return failed.retry() == Result.Retry.NEVER
                    ? edit.stalled(failed.reason(), failed.message())
                    : edit.retrying(failed.reason(), failed.message());
        }
        if (result instanceof Result.Held held) {
            return held.hold().needsApproval()
                    ? edit.retrying(Hold.PRUNE_HELD, held.hold().summary())
                    : edit.progressing(held.hold().summary());
        }
        return edit;
    }

    /** {@code sources} are those that the unit would run from. */
    public static StatusEdit blocked(
            Unit unit, Attempt attempt, Ruling.Block block, List<UnitLedger.Revision> sources, Instant now) {
        StatusEdit edit = new StatusEdit(unit, unit.generation(), now)
                .ledger(wanting(unit, UnitLedger.of(unit).seen(unit).having(attempt.in(Phase.BLOCKED)), sources))
                .handled(unit.openRequest());
        return unit.readyCondition().equals(Conditions.READY)
                ? edit.retrying(block.reason(), block.message())
                : edit.set(unit.readyCondition(), "False", block.reason(), block.message());
    }

    /** The unit is ready in Flux's words, and so its dependents go on. */
    public static StatusEdit kept(StatusEdit edit, Unit unit, Ruling.Keep keep) {
        Inheritance inherited = keep.inherited();
        String revision = requireNonNull(inherited.planned()).sources().get(0).revision();
        inherited
                .writeTo(edit)
                .handled(unit.openRequest())
                .set(Conditions.HELD, "True", keep.why().reason(), keep.why().message());
        return unit instanceof Kustomization
                ? edit.ready(inherited.reason(), "Applied revision: " + revision)
                        .field("lastAppliedRevision", revision)
                : edit.ready(inherited.reason(), inherited.message());
    }

    public static boolean showsKeep(Unit unit, Ruling.Keep keep) {
        return UnitLedger.of(unit).run().phase() == Phase.BLOCKED
                && unit.held().equals(Optional.of(keep.why().message()))
                && unit.condition(Conditions.READY)
                        .filter(ready -> "True".equals(ready.getStatus()))
                        .isPresent();
    }

    /** Whether status already tells of this block. */
    public static boolean showsBlock(Unit unit, Ruling.Block block) {
        Attempt last = UnitLedger.of(unit).run();
        return last.phase() == Phase.BLOCKED
                && last.generation() == unit.generation()
                && unit.openRequest().isEmpty()
                && unit.condition(unit.readyCondition())
                        .filter(ready -> block.reason().equals(ready.getReason())
                                && block.message().equals(ready.getMessage()))
                        .isPresent();
    }

    /** Whether the log has already heard that a run like this one is held. */
    public static boolean showsHold(Unit unit, Attempt closed, Hold hold) {
        Attempt last = UnitLedger.of(unit).run();
        return last.phase() == closed.phase()
                && last.sources().equals(closed.sources())
                && last.generation() == closed.generation()
                && (last.phase() == Phase.WAITING
                        || unit.condition(unit.readyCondition())
                                .filter(ready -> hold.message().equals(ready.getMessage()))
                                .isPresent());
    }

    /** The ledger with these sources as the wanted ones. */
    public static UnitLedger wanting(Unit unit, UnitLedger ledger, List<UnitLedger.Revision> sources) {
        return sources.isEmpty() ? ledger : ledger.wanting(new Inputs(unit.generation(), sources, ""));
    }

    /** The ledger after a verdict. */
    public static StatusEdit judged(Unit unit, Phase phase, Instant now) {
        UnitLedger ledger = UnitLedger.of(unit);
        StatusEdit edit = new StatusEdit(unit, unit.generation(), now)
                .ledger(ledger.having(ledger.run().in(phase)));
        Optional.ofNullable(ledger.wanted()).ifPresent(edit::wanting);
        return Versions.of(unit).after(phase, now).writeTo(edit);
    }

    /** The check goes on until its timeout, as in Flux, and Ready says meanwhile that a pod cannot start. */
    public static StatusEdit stuck(Unit unit, ReadinessChanged verdict, Instant now) {
        return new StatusEdit(unit, unit.generation(), now)
                .set(Conditions.READY, "Unknown", Conditions.PROGRESSING, verdict.getMessage());
    }

    /** The same failure, with the objects that cause it now. */
    public static StatusEdit stillUnhealthy(Unit unit, ReadinessChanged verdict, Instant now) {
        StatusEdit edit = new StatusEdit(unit, unit.generation(), now)
                .set(Conditions.READY, "False", Conditions.HEALTH_CHECK_FAILED, verdict.getMessage());
        return unit.condition(Conditions.HEALTHY).isPresent()
                ? edit.set(Conditions.HEALTHY, "False", Conditions.HEALTH_CHECK_FAILED, verdict.getMessage())
                : edit;
    }

    /** The log may have missed some of the run's writes, so the next run owes it a baseline. */
    public static StatusEdit interrupted(Unit unit, Instant now) {
        UnitLedger ledger = UnitLedger.of(unit);
        return new StatusEdit(unit, ledger.run().generation(), now)
                .ledger(ledger.baselinedIn("")
                        .leaving(ledger.pending().interrupted(now))
                        .having(ledger.run().in(Phase.INTERRUPTED)));
    }

    public static Optional<Phase> phaseAfter(ReadinessChanged verdict) {
        return switch (verdict.getState()) {
            case READY -> Optional.of(Phase.READY);
            case FAILED -> Optional.of(Phase.UNHEALTHY);
            case DEGRADED -> Optional.of(Phase.DEGRADED);
            case PROGRESSING, SUPERSEDED, UNKNOWN -> Optional.empty();
        };
    }
}
