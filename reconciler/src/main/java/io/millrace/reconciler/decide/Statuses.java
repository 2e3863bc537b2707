package io.millrace.reconciler.decide;

import io.millrace.events.ReadinessChanged;
import io.millrace.platform.resource.Aftermath;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HistoryEntry;
import io.millrace.platform.resource.Inventory;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What a unit's status says after each step, in Flux's words. */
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

    /** The claim. {@code objects} join the inventory before they exist, so that no crash can orphan one. */
    public static StatusEdit claimed(
            Unit unit, Attempt attempt, List<ObjectId> objects, List<ObjectId> deletes, boolean writes, Instant now) {
        UnitLedger found = UnitLedger.of(unit);
        // Once part of another render is live, going back to the last one is a change and no drift.
        UnitLedger ledger = writes && !found.applied().equals(attempt.rendered().digest()) ? found.applying("") : found;
        StatusEdit edit = new StatusEdit(unit, attempt.generation(), now)
                .ledger(ledger.seen(unit)
                        .having(attempt)
                        .leaving(ledger.pending().dooming(deletes)));
        if (!objects.isEmpty()) {
            edit.field(
                    "inventory",
                    Inventory.of(Stream.concat(unit.inventory().stream(), objects.stream())
                            .toList()));
        }
        return writes
                ? attempted(edit, attempt)
                        .progressing(attempt.revision()
                                .map(revision -> "Applying revision " + revision)
                                .orElse("Pruning"))
                : edit;
    }

    /**
     * The end of a run.
     *
     * @param before the unit as the run found it
     * @param current the unit as it is now
     * @param deleted the objects that the run has deleted, or found gone
     * @param logId the log that now holds a baseline of the unit's objects
     */
    public static StatusEdit finished(
            Unit before,
            Unit current,
            Attempt attempt,
            Result result,
            List<ObjectId> deleted,
            String logId,
            Instant now) {
        StatusEdit edit = new StatusEdit(current, attempt.generation(), now);
        UnitLedger ledger = UnitLedger.of(before)
                .seen(before)
                .baselinedIn(logId)
                .applying(UnitLedger.of(current).applied());
        // Without this run's own deletes, which have all had their answer.
        Aftermath pending = ledger.pending();
        if (result instanceof Result.Done done) {
            Attempt closed = closed(before, attempt.skipping(done.skipped()), done, now);
            edit.field("inventory", Inventory.of(done.inventory()))
                    .ledger(ledger.having(closed)
                            .leaving(pending.settled(deleted, done.inventory(), now))
                            .applying(attempt.rendered().digest())
                            .sized(done.sizeAfter(before)));
            return applied(attempted(edit, attempt), before, closed, done, now).handled(before.openRequest());
        }
        if (result instanceof Result.Held held) {
            attempted(edit, attempt)
                    .field("inventory", Inventory.of(held.inventory()))
                    .ledger(ledger.having(attempt.in(phaseOf(held)))
                            .leaving(pending.settled(deleted, held.inventory(), now))
                            .applying(attempt.rendered().digest()))
                    .handled(before.openRequest());
            return held(edit, held.hold());
        }

        if (result instanceof Result.Failed failed) {
            attempted(history(edit, before, attempt, failed.reason(), now), attempt)
                    .ledger(ledger.having(attempt.in(Phase.FAILED)))
                    .handled(before.openRequest());
            return failed.retry() == Result.Retry.NEVER
                    ? edit.stalled(failed.reason(), failed.message())
                    : edit.retrying(failed.reason(), failed.message());
        }
        return edit.ledger(ledger.having(attempt.in(Phase.INTERRUPTED)));
    }

    /** The log may have missed some of the run's writes, so the next run owes it a baseline. */
    public static StatusEdit interrupted(Unit unit, Instant now) {
        UnitLedger ledger = UnitLedger.of(unit);
        return new StatusEdit(unit, ledger.run().generation(), now)
                .ledger(ledger.baselinedIn("")
                        .leaving(ledger.pending().interrupted(now))
                        .having(ledger.run().in(Phase.INTERRUPTED)));
    }

    public static StatusEdit blocked(Unit unit, Attempt attempt, Step.Block block, Instant now) {
        return new StatusEdit(unit, unit.generation(), now)
                .retrying(block.reason(), block.message())
                .ledger(UnitLedger.of(unit).seen(unit).having(attempt.in(Phase.BLOCKED)))
                .handled(unit.openRequest());
    }

    public static StatusEdit judged(Unit unit, ReadinessChanged verdict, Instant now) {
        UnitLedger ledger = UnitLedger.of(unit);
        Phase phase = phaseAfter(verdict).orElseThrow();
        StatusEdit edit = new StatusEdit(unit, unit.generation(), now)
                .ledger(ledger.having(ledger.run().in(phase)));
        if (phase == Phase.READY) {
            return ready(edit, unit, ledger.run(), now)
                    .set(Conditions.HEALTHY, "True", Conditions.SUCCEEDED, verdict.getMessage());
        }
        return history(edit, unit, ledger.run(), Conditions.HEALTH_CHECK_FAILED, now)
                .retrying(Conditions.HEALTH_CHECK_FAILED, verdict.getMessage())
                .set(Conditions.HEALTHY, "False", Conditions.HEALTH_CHECK_FAILED, verdict.getMessage());
    }

    /** Whether status already shows this result, so that a routine run need not be recorded. */
    public static boolean shows(Unit unit, Attempt attempt, Result result) {
        Attempt last = UnitLedger.of(unit).run();
        Phase phase = last.phase();
        if (result instanceof Result.Held held) {
            return phase == phaseOf(held)
                    && last.sources().equals(attempt.sources())
                    && last.generation() == attempt.generation()
                    && (phase == Phase.WAITING
                            || unit.condition(Conditions.READY)
                                    .filter(ready -> held.hold().message().equals(ready.getMessage()))
                                    .isPresent());
        }
        if (result instanceof Result.Failed failed) {
            return phase == Phase.FAILED
                    && unit.condition(Conditions.READY)
                            .filter(ready -> failed.reason().equals(ready.getReason())
                                    && Texts.message(failed.message()).equals(ready.getMessage()))
                            .isPresent();
        }
        return result instanceof Result.Done done
                && phase.applied()
                && last.equals(last.skipping(done.skipped()).of(attempt.rendered()))
                && Inventory.of(done.inventory()).equals(Inventory.of(unit.inventory()));
    }

    public static Optional<Phase> phaseAfter(ReadinessChanged verdict) {
        return switch (verdict.getState()) {
            case READY -> Optional.of(Phase.READY);
            case FAILED -> Optional.of(Phase.UNHEALTHY);
            case DEGRADED -> Optional.of(Phase.DEGRADED);
            case PROGRESSING, SUPERSEDED, UNKNOWN -> Optional.empty();
        };
    }

    /** A run that changes nothing leaves health where it stood, so that Ready does not flap. */
    private static Attempt closed(Unit before, Attempt attempt, Result.Done done, Instant now) {
        Attempt last = UnitLedger.of(before).run();
        if (before.isMarkedForDeletion() && !done.inventory().isEmpty()) {
            return attempt.in(Phase.TERMINATING);
        }
        if (before.isMarkedForDeletion()
                || before.healthTargets(done.inventory()).isEmpty()) {
            return attempt.in(Phase.READY);
        }
        boolean sameTargets = Inventory.of(done.inventory()).equals(Inventory.of(before.inventory()));
        boolean carries = !done.wrote()
                && sameTargets
                && last.phase().applied()
                && last.generation() == attempt.generation()
                && before.openRequest().isEmpty();
        return carries ? attempt.in(last.phase()) : attempt.in(Phase.CHECKING, now.truncatedTo(ChronoUnit.MILLIS));
    }

    private static StatusEdit applied(StatusEdit edit, Unit unit, Attempt attempt, Result.Done done, Instant now) {
        if (unit.isMarkedForDeletion()) {
            return attempt.phase() == Phase.TERMINATING
                    ? edit.progressing("Waiting for the pruned objects to terminate")
                    : edit;
        }
        if (attempt.phase() == Phase.CHECKING) {
            String message = "Running health checks for revision "
                    + attempt.revision().orElse("") + " with a timeout of " + Durations.format(unit.timeout());
            return edit.progressing(message).set(Conditions.HEALTHY, "Unknown", Conditions.PROGRESSING, message);
        }
        if (unit.healthTargets(done.inventory()).isEmpty()) {
            edit.remove(Conditions.HEALTHY);
        }
        return attempt.phase() == Phase.READY ? ready(edit, unit, attempt, now) : edit;
    }

    private static StatusEdit ready(StatusEdit edit, Unit unit, Attempt attempt, Instant now) {
        String revision = attempt.revision().orElse("");
        return history(edit, unit, attempt, Conditions.RECONCILIATION_SUCCEEDED, now)
                .ready(Conditions.RECONCILIATION_SUCCEEDED, "Applied revision: " + revision)
                .field("lastAppliedRevision", revision)
                .text("lastAppliedOriginRevision", attempt.rendered().origin());
    }

    /** As in Flux, a run that rendered nothing has no place in the history. */
    private static StatusEdit history(StatusEdit edit, Unit unit, Attempt attempt, String status, Instant now) {
        return attempt.rendered().digest().isEmpty()
                ? edit
                : edit.field("history", HistoryEntry.add(unit.history(), attempt, status, now));
    }

    public static StatusEdit held(StatusEdit edit, Hold hold) {
        return hold.needsApproval() ? edit.retrying(Hold.PRUNE_HELD, hold.summary()) : edit.progressing(hold.summary());
    }

    public static Phase phaseOf(Result.Held held) {
        return held.hold().needsApproval() ? Phase.HELD : Phase.WAITING;
    }

    private static StatusEdit attempted(StatusEdit edit, Attempt attempt) {
        return attempt.revision()
                .map(revision -> edit.field("lastAttemptedRevision", revision))
                .orElse(edit);
    }
}
