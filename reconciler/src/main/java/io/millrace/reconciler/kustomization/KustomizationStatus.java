package io.millrace.reconciler.kustomization;

import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HistoryEntry;
import io.millrace.platform.resource.Inventory;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.platform.text.Durations;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.unit.decide.Statuses;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** What a Kustomization's status says after a run or a verdict, in Flux's words. */
final class KustomizationStatus {
    private KustomizationStatus() {}

    static StatusEdit writing(StatusEdit edit, Attempt attempt) {
        return attempted(edit, attempt)
                .progressing(attempt.revision()
                        .map(revision -> "Applying revision " + revision)
                        .orElse("Pruning"));
    }

    /** A run that changes nothing leaves health where it stood, so that Ready does not flap. */
    static Attempt applied(Unit before, Attempt attempt, Result.Done done, Instant now) {
        if (before.healthTargets(done.inventory()).isEmpty()) {
            return attempt.in(Phase.READY);
        }
        Attempt last = UnitLedger.of(before).run();
        boolean carries = !done.wrote()
                && Inventory.of(done.inventory()).equals(Inventory.of(before.inventory()))
                && last.phase().applied()
                && last.generation() == attempt.generation()
                && before.openRequest().isEmpty();
        return carries ? attempt.in(last.phase()) : attempt.in(Phase.CHECKING, now.truncatedTo(ChronoUnit.MILLIS));
    }

    static StatusEdit finished(StatusEdit edit, Unit unit, Attempt attempt, Result result) {
        if (result instanceof Result.Overtaken) {
            return edit;
        }
        Statuses.notReady(attempted(edit, attempt), result);
        if (result instanceof Result.Held held) {
            return edit.inventory(held.inventory());
        }
        if (!(result instanceof Result.Done done)) {
            return edit;
        }
        edit.inventory(done.inventory());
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
        return attempt.phase() == Phase.READY ? ready(edit, attempt) : edit;
    }

    /** A run that waits for its verdict enters the history with that. */
    static StatusEdit counted(StatusEdit edit, Unit unit, Attempt attempt, Result result, Instant now) {
        if (result instanceof Result.Failed failed) {
            return history(edit, unit, attempt, failed.reason(), now);
        }
        return attempt.phase() == Phase.READY
                ? history(edit, unit, attempt, Conditions.RECONCILIATION_SUCCEEDED, now)
                : edit;
    }

    static StatusEdit judged(StatusEdit edit, Unit unit, ReadinessChanged verdict, Instant now) {
        Attempt run = UnitLedger.of(unit).run();
        if (verdict.getState() == Readiness.READY) {
            return ready(history(edit, unit, run, Conditions.RECONCILIATION_SUCCEEDED, now), run)
                    .set(Conditions.HEALTHY, "True", Conditions.SUCCEEDED, verdict.getMessage());
        }
        return history(edit, unit, run, Conditions.HEALTH_CHECK_FAILED, now)
                .retrying(Conditions.HEALTH_CHECK_FAILED, verdict.getMessage())
                .set(Conditions.HEALTHY, "False", Conditions.HEALTH_CHECK_FAILED, verdict.getMessage());
    }

    private static StatusEdit ready(StatusEdit edit, Attempt attempt) {
        String revision = attempt.revision().orElse("");
        return edit.ready(Conditions.RECONCILIATION_SUCCEEDED, "Applied revision: " + revision)
                .field("lastAppliedRevision", revision)
                .text("lastAppliedOriginRevision", attempt.rendered().origin());
    }

    /** As in Flux, a run that rendered nothing has no place in the history. */
    private static StatusEdit history(StatusEdit edit, Unit unit, Attempt attempt, String status, Instant now) {
        return attempt.rendered().digest().isEmpty()
                ? edit
                : edit.field("history", HistoryEntry.add(unit.history(), attempt, status, now));
    }

    private static StatusEdit attempted(StatusEdit edit, Attempt attempt) {
        return attempt.revision()
                .map(revision -> edit.field("lastAttemptedRevision", revision))
                .orElse(edit);
    }
}
