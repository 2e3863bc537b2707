package io.millrace.reconciler.helm.decide;

import io.millrace.events.ReadinessChanged;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.Statuses;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** What a HelmRelease's Ready condition and its ledger say after a run or a verdict. */
public final class HelmStatuses {
    private HelmStatuses() {}

    /**
     * The end of a run.
     *
     * @param before the unit as the run found it
     * @param current the unit as it is now
     * @param attempt the run, in the phase in which it ends
     * @param log the id of the log that holds a baseline of the unit's objects
     */
    public static StatusEdit finished(
            HelmRelease before,
            HelmRelease current,
            Standing standing,
            Attempt attempt,
            Result result,
            String log,
            Instant now) {
        StatusEdit edit = standing.writeTo(new StatusEdit(current, attempt.generation(), now))
                .ledger(UnitLedger.of(before)
                        .seen(before)
                        .baselinedIn(log)
                        .having(attempt)
                        .sized(
                                result instanceof Result.Done done
                                        ? done.sizeAfter(before)
                                        : UnitLedger.of(before).sizeOf(before)));
        if (result instanceof Result.Failed failed) {
            return (failed.retry() == Result.Retry.NEVER
                            ? edit.stalled(failed.reason(), failed.message())
                            : edit.retrying(failed.reason(), failed.message()))
                    .handled(before.openRequest());
        }
        if (result instanceof Result.Held held) {
            return Statuses.held(edit, held.hold()).handled(before.openRequest());
        }
        if (!(result instanceof Result.Done)) {
            return edit;
        }
        edit.handled(before.openRequest());
        return switch (attempt.phase()) {
            case TERMINATING -> edit.progressing("Waiting for the release's objects to terminate");
            case CHECKING -> edit.progressing("Running health checks");
            case READY -> before.isMarkedForDeletion() ? edit : healthy(edit, standing);
            default -> edit;
        };
    }

    /** As in Flux, Stalled says why nothing more is tried, and Ready what went wrong. */
    public static StatusEdit stalling(StatusEdit edit, Standing standing, Result result, Move move) {
        if (result instanceof Result.Failed failed
                && failed.retry() == Result.Retry.NEVER
                && (move instanceof Move.Stop || standing.remedy().exhausted())) {
            Move.Stop stop =
                    move instanceof Move.Stop given ? given : standing.remedy().stop();
            edit.set(Conditions.STALLED, "True", stop.reason(), stop.message());
        }
        return edit;
    }

    /** The phase in which a run ends. One that changes nothing leaves health where it stood, so that Ready does not flap. */
    public static Attempt closed(HelmRelease before, Attempt run, Result result, Move move, Instant now) {
        if (result instanceof Result.Held held) {
            return run.in(Statuses.phaseOf(held));
        }
        if (!(result instanceof Result.Done done)) {
            return run.in(result instanceof Result.Failed ? Phase.FAILED : Phase.INTERRUPTED);
        }
        Attempt attempt = run.skipping(done.skipped());
        if (before.isMarkedForDeletion()) {
            return attempt.in(done.inventory().isEmpty() ? Phase.READY : Phase.TERMINATING);
        }
        Attempt last = UnitLedger.of(before).run();
        if (done.wrote() || !last.phase().applied() || last.generation() != attempt.generation()) {
            return attempt.in(Phase.CHECKING, now.truncatedTo(ChronoUnit.MILLIS));
        }
        if (move instanceof Move.Keep
                ? before.openRequest().isEmpty()
                : move instanceof Move.Test && last.phase() == Phase.READY) {
            return attempt.in(last.phase());
        }
        return attempt.in(Phase.CHECKING, before.onTrial() ? last.checkingSince() : now.truncatedTo(ChronoUnit.MILLIS));
    }

    /** A revision on trial is not failed by a verdict alone: the run that follows looks for itself. */
    public static StatusEdit judged(HelmRelease unit, ReadinessChanged verdict, Instant now) {
        UnitLedger ledger = UnitLedger.of(unit);
        Phase phase = Statuses.phaseAfter(verdict).orElseThrow();
        StatusEdit edit = new StatusEdit(unit, unit.generation(), now)
                .ledger(ledger.having(ledger.run().in(phase)));
        if (phase == Phase.READY) {
            Standing standing = new Standing(unit);
            standing.released();
            return healthy(standing.writeTo(edit), standing);
        }
        return unit.onTrial() ? edit : edit.retrying(Conditions.HEALTH_CHECK_FAILED, verdict.getMessage());
    }

    private static StatusEdit healthy(StatusEdit edit, Standing standing) {
        if (standing.owesTests()) {
            return edit.progressing("The release is awaiting tests");
        }
        return standing.said(Standing.TEST_SUCCESS)
                .filter(unused -> standing.needsTestsToPass())
                .or(() -> standing.said(HelmRelease.RELEASED))
                .map(said -> edit.ready(said.reason(), said.message()))
                .orElse(edit);
    }
}
