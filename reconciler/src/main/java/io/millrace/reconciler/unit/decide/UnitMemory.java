package io.millrace.reconciler.unit.decide;

import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Durations;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * What this instance has done for a unit. Losing it costs one run, never correctness.
 *
 * @param announced the generation whose UnitChanged Kafka has acknowledged
 * @param next when the unit runs again unasked; empty until this instance has recorded where the unit stands
 * @param failures how many runs in a row have failed
 * @param holdUntil {@code heldInputs} do not run before this time, as a gate is closed or a download has not arrived
 * @param putOffSince since when a download has been awaited
 * @param marks the unit's own annotations at its last run
 * @param run the number of the unit's latest run, as far as this instance knows
 */
public record UnitMemory(
        String uid,
        long announced,
        Optional<Instant> next,
        int failures,
        Instant holdUntil,
        String heldInputs,
        Optional<Instant> putOffSince,
        String marks,
        long run) {
    private static final Duration MAX_BACKOFF = Duration.ofMinutes(1);
    private static final Duration DOWNLOAD_RETRY = Duration.ofSeconds(1);
    private static final Duration SAME_MOMENT = Duration.ofSeconds(1);

    /** How long a download is tried before it counts as a failure, so that a source-watcher can restart unnoticed. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    public static UnitMemory blank(Unit unit) {
        return new UnitMemory(unit.uid(), 0, Optional.empty(), 0, Instant.EPOCH, "", Optional.empty(), "", 0);
    }

    public UnitMemory announcing(Unit unit) {
        return new UnitMemory(uid, unit.generation(), next, failures, holdUntil, heldInputs, putOffSince, marks, run);
    }

    public UnitMemory unsettled() {
        return new UnitMemory(
                uid, announced, Optional.empty(), failures, holdUntil, heldInputs, putOffSince, marks, run);
    }

    /** Whether another instance has run the unit since, so that what this one knows of it and of its source may be old. */
    public boolean hasMissed(Unit unit) {
        return UnitLedger.of(unit).run().sequence() != run;
    }

    public UnitMemory catchingUp(Unit unit) {
        return unsettled().at(UnitLedger.of(unit).run().sequence());
    }

    /** A step of this instance has left the unit so. A run is its own only if both began together, since a pause may have come between. */
    public UnitMemory having(Unit after, Instant stepStart) {
        UnitLedger.Attempt latest = UnitLedger.of(after).run();
        boolean own = latest.sequence() == run + 1
                && Duration.between(stepStart, latest.started()).abs().compareTo(SAME_MOMENT) < 0;
        return own ? at(run + 1) : this;
    }

    private UnitMemory at(long number) {
        return new UnitMemory(uid, announced, next, failures, holdUntil, heldInputs, putOffSince, marks, number);
    }

    /** The unit waits for something that will wake it. */
    public UnitMemory waiting() {
        return new UnitMemory(
                uid, announced, Optional.of(Instant.MAX), 0, holdUntil, heldInputs, Optional.empty(), marks, run);
    }

    /** The unit runs again by this time at the latest. */
    public UnitMemory dueBy(Instant time) {
        return new UnitMemory(
                uid,
                announced,
                next.map(later -> later.isAfter(time) ? time : later),
                failures,
                holdUntil,
                heldInputs,
                putOffSince,
                marks,
                run);
    }

    boolean isHeld(Unit unit, List<UnitLedger.Revision> sources, Instant now) {
        return now.isBefore(holdUntil) && heldInputs.equals(inputs(unit, sources));
    }

    private static String inputs(Unit unit, List<UnitLedger.Revision> sources) {
        return unit.generation() + " " + sources + unit.marks() + unit.openRequest();
    }

    boolean patient(Instant now) {
        return now.isBefore(putOffSince.orElse(now).plus(PATIENCE));
    }

    public UnitMemory after(Unit unit, Step.Run run, Result result, Instant now) {
        if (result instanceof Result.PutOff) {
            return new UnitMemory(
                    uid,
                    announced,
                    next.map(later -> now),
                    failures,
                    now.plus(DOWNLOAD_RETRY),
                    inputs(unit, run.sources()),
                    putOffSince.or(() -> Optional.of(now)),
                    marks,
                    this.run);
        }
        if (result instanceof Result.Gated gated) {
            return new UnitMemory(
                    uid,
                    announced,
                    next.map(later -> now),
                    failures,
                    gated.until(),
                    inputs(unit, run.sources()),
                    Optional.empty(),
                    marks,
                    this.run);
        }
        Instant again = now.plus(pause(unit, result, now));
        // A run that compared only some objects does not put the full comparison off.
        Instant due = next.filter(earlier -> !run.full() && run.trigger() != Trigger.PRUNE && earlier.isBefore(again))
                .orElse(again);
        return new UnitMemory(
                uid,
                announced,
                Optional.of(due),
                result instanceof Result.Failed ? failures + 1 : 0,
                Instant.EPOCH,
                heldInputs,
                Optional.empty(),
                unit.marks(),
                this.run);
    }

    private Duration pause(Unit unit, Result result, Instant now) {
        if (result instanceof Result.Failed failed) {
            Duration soon = Durations.backoff(failures + 3, Durations.min(unit.retryInterval(), MAX_BACKOFF));
            return switch (failed.retry()) {
                case NEVER -> Durations.NEVER;
                case NOW -> Duration.ZERO;
                case SOON -> soon;
                case AT_INTERVAL -> unit.isMarkedForDeletion() ? soon : unit.retryInterval();
            };
        }
        if (result instanceof Result.Held held) {
            return held.hold()
                    .until()
                    .map(until -> Duration.between(now, until))
                    .orElse(unit.retryInterval());
        }
        return result instanceof Result.Done ? unit.interval() : Duration.ZERO;
    }
}
