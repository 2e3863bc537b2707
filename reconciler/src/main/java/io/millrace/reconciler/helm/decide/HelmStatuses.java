package io.millrace.reconciler.helm.decide;

import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.unit.decide.Statuses;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** What a HelmRelease's Ready condition says after a run or a verdict. */
public final class HelmStatuses {
    private HelmStatuses() {}

    /** The end of a run. {@code before} is the unit as the run found it. */
    public static StatusEdit finished(
            StatusEdit edit, HelmRelease before, ReleaseStatus status, Attempt closed, Result result, NextAction next) {
        Statuses.notReady(status.writeTo(edit), result);
        // As in Flux, Stalled says why nothing more is tried, and Ready what went wrong.
        if (result instanceof Result.Failed failed
                && failed.retry() == Result.Retry.NEVER
                && (next instanceof NextAction.Stop || status.remedy().exhausted())) {
            NextAction.Stop stop = next instanceof NextAction.Stop given
                    ? given
                    : status.remedy().stop();
            edit.set(Conditions.STALLED, "True", stop.reason(), stop.message());
        }
        return switch (closed.phase()) {
            case TERMINATING -> edit.progressing("Waiting for the release's objects to terminate");
            case CHECKING -> edit.progressing("Running health checks");
            case READY -> before.isMarkedForDeletion() ? edit : healthy(edit, status);
            default -> edit;
        };
    }

    /** A run that changes nothing leaves health where it stood, so that Ready does not flap. */
    public static Attempt applied(HelmRelease before, Attempt attempt, Result.Done done, NextAction next, Instant now) {
        Attempt last = UnitLedger.of(before).run();
        if (done.wrote() || !last.phase().applied() || last.generation() != attempt.generation()) {
            return attempt.in(Phase.CHECKING, now.truncatedTo(ChronoUnit.MILLIS));
        }
        if (next instanceof NextAction.Keep
                ? before.openRequest().isEmpty()
                : next instanceof NextAction.Test && last.phase() == Phase.READY) {
            return attempt.in(last.phase());
        }
        return attempt.in(Phase.CHECKING, before.onTrial() ? last.checkingSince() : now.truncatedTo(ChronoUnit.MILLIS));
    }

    /** A revision on trial is not failed by a verdict alone: the run that follows looks for itself. */
    public static StatusEdit judged(StatusEdit edit, HelmRelease unit, ReadinessChanged verdict) {
        if (verdict.getState() == Readiness.READY) {
            ReleaseStatus status = new ReleaseStatus(unit);
            status.released();
            return healthy(status.writeTo(edit), status);
        }
        return unit.onTrial() ? edit : edit.retrying(Conditions.HEALTH_CHECK_FAILED, verdict.getMessage());
    }

    private static StatusEdit healthy(StatusEdit edit, ReleaseStatus status) {
        if (status.owesTests()) {
            return edit.progressing("The release is awaiting tests");
        }
        return status.said(ReleaseStatus.TEST_SUCCESS)
                .filter(unused -> status.needsTestsToPass())
                .or(() -> status.said(HelmRelease.RELEASED))
                .map(said -> edit.ready(said.reason(), said.message()))
                .orElse(edit);
    }
}
