package io.millrace.reconciler.decide;

import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * What this instance has done for a unit. Losing it costs one run, never correctness.
 *
 * @param announced the generation whose UnitChanged Kafka has acknowledged
 * @param next when the unit runs again unasked; empty until this instance has recorded where the unit stands
 * @param failures how many runs in a row have failed
 * @param holdUntil nothing runs before this time, as the artifact could not be downloaded just now
 * @param putOffSince since when that has been so
 */
public record Memory(
        String uid,
        long announced,
        Optional<Instant> next,
        int failures,
        Instant holdUntil,
        Optional<Instant> putOffSince) {
    private static final Duration MAX_BACKOFF = Duration.ofMinutes(1);
    private static final Duration DOWNLOAD_RETRY = Duration.ofSeconds(1);

    /** How long a download is tried before it counts as a failure, so that a source-watcher can restart unnoticed. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    public static Memory blank(Unit unit) {
        return new Memory(unit.uid(), 0, Optional.empty(), 0, Instant.EPOCH, Optional.empty());
    }

    public Memory announcing(Unit unit) {
        return new Memory(uid, unit.generation(), next, failures, holdUntil, putOffSince);
    }

    public Memory unsettled() {
        return new Memory(uid, announced, Optional.empty(), failures, holdUntil, putOffSince);
    }

    /** The unit waits for something that will wake it. */
    public Memory waiting() {
        return new Memory(uid, announced, Optional.of(Instant.MAX), 0, holdUntil, Optional.empty());
    }

    boolean patient(Instant now) {
        return now.isBefore(putOffSince.orElse(now).plus(PATIENCE));
    }

    public Memory after(Unit unit, Result result, Instant now) {
        if (result instanceof Result.PutOff) {
            return new Memory(
                    uid, announced, next, failures, now.plus(DOWNLOAD_RETRY), putOffSince.or(() -> Optional.of(now)));
        }
        if (result instanceof Result.Failed failed) {
            Duration soon = Durations.backoff(failures + 3, Durations.min(unit.retryInterval(), MAX_BACKOFF));
            Duration wait = switch (failed.retry()) {
                case NEVER -> Durations.NEVER;
                case SOON -> soon;
                case AT_INTERVAL -> unit.isMarkedForDeletion() ? soon : unit.retryInterval();
            };
            return new Memory(uid, announced, Optional.of(now.plus(wait)), failures + 1, holdUntil, Optional.empty());
        }
        return new Memory(
                uid,
                announced,
                Optional.of(result instanceof Result.Done ? now.plus(unit.interval()) : now),
                0,
                holdUntil,
                Optional.empty());
    }
}
