package io.millrace.healthchecker.decide;

import io.millrace.events.Holdback;
import io.millrace.events.ReadinessChanged;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.rules.Health;
import io.millrace.platform.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * When a run's workloads are polled. It lives in memory only.
 *
 * @param since when this instance learnt of the run
 * @param verdict the verdict that the last poll confirmed; empty before the first poll
 * @param healthy the intents at the last poll that found nothing wrong
 * @param heldSince since when some object has not been current at every poll
 * @param failingSince since when some object has been Failed at every poll
 */
public record PollState(
        String runId,
        Instant since,
        String verdict,
        Map<ObjectId, String> healthy,
        Optional<Instant> heldSince,
        Optional<Instant> failingSince,
        Instant next) {
    /** How long a run is left alone so that its RunFinished, which a crash can lose, comes first in the log. */
    private static final Duration EVENT_WAIT = Duration.ofSeconds(5);

    /** After a revert, a Deployment shows the old rollout's failure at the new generation for a moment. */
    private static final Duration FAILURE_WAIT = Duration.ofSeconds(1);

    private static final Duration GRACE_PERIOD = Duration.ofSeconds(10);
    private static final Duration FASTEST = Duration.ofMillis(100);
    private static final Duration SLOWEST_PENDING = Duration.ofSeconds(2);
    private static final Duration HINT_DELAY = Duration.ofMillis(20);
    private static final Duration UNWATCHED = Duration.ofSeconds(30);
    private static final Duration UNHEALTHY = Duration.ofSeconds(5);

    public static PollState start(String runId, Instant now) {
        return new PollState(runId, now, "", Map.of(), Optional.empty(), Optional.empty(), now.plus(EVENT_WAIT));
    }

    /** The state for a run that changed nothing, under which the workloads go on as they were. */
    public PollState carriedTo(String nextRun, Instant now) {
        return new PollState(nextRun, now, "", healthy, heldSince, failingSince, now.plus(EVENT_WAIT));
    }

    /** A verdict on the topic that this instance has not confirmed is checked at once, whoever wrote it. */
    public boolean isDue(boolean finishedInLog, Optional<ReadinessChanged> previous, Instant now) {
        return !now.isBefore(next)
                || (verdict.isEmpty() && finishedInLog)
                || !verdict.equals(previous.map(PollState::mark).orElse(""));
    }

    boolean hasConfirmed(ReadinessChanged previous) {
        return verdict.equals(mark(previous));
    }

    /** Two instances may give different verdicts under one number. */
    private static String mark(ReadinessChanged verdict) {
        return verdict.getSequence() + " " + verdict.getState();
    }

    public PollState observing(HealthSnapshot snapshot, Instant now) {
        List<Holdback> holdbacks = snapshot.holdbacks();
        boolean failing =
                holdbacks.stream().anyMatch(holdback -> holdback.getStatus().equals(Health.Status.FAILED.word()));
        return new PollState(
                runId,
                since,
                verdict,
                holdbacks.isEmpty() ? snapshot.intents() : healthy,
                holdbacks.isEmpty() ? Optional.empty() : heldSince.or(() -> Optional.of(now)),
                failing ? failingSince.or(() -> Optional.of(now)) : Optional.empty(),
                next);
    }

    /** Whether a ready unit has been held back too long. A rollout or a scale-up whose pods can start gets the timeout, as in Flux. */
    boolean outOfGrace(HealthSnapshot snapshot, Duration timeout, Instant now) {
        boolean rolling = !snapshot.stuck()
                && !healthy.entrySet().containsAll(snapshot.intents().entrySet());
        return !now.isBefore(heldSince.orElse(now).plus(rolling ? timeout : GRACE_PERIOD));
    }

    /** Whether an object has failed, so that there is no point in waiting for the timeout. */
    boolean failureIsSure(Instant now) {
        return failingSince
                .filter(start -> !now.isBefore(start.plus(FAILURE_WAIT)))
                .isPresent();
    }

    /** Whether it has been held back long enough for the reason to be worth looking up. */
    public boolean isSlow(Instant now) {
        return heldSince
                .filter(start -> !now.isBefore(start.plus(FAILURE_WAIT)))
                .isPresent();
    }

    /** Brings the next poll forward, since a watch has seen a change. The first one still waits for the log. */
    public PollState hinted(Instant now) {
        return verdict.isEmpty() || next.isBefore(now.plus(HINT_DELAY))
                ? this
                : new PollState(runId, since, verdict, healthy, heldSince, failingSince, now.plus(HINT_DELAY));
    }

    public PollState after(Unit unit, ReadinessChanged previous, HealthSnapshot snapshot, Instant now) {
        Duration wait = switch (previous.getState()) {
            // A tenth of the wait so far: quick for a quick rollout, and cheap for a slow one. A watch tells of a
            // change sooner.
            case PROGRESSING ->
                Durations.min(
                        Durations.max(
                                Duration.between(since, now).dividedBy(10),
                                snapshot.watched() ? FAILURE_WAIT : FASTEST),
                        SLOWEST_PENDING);
            case READY ->
                previous.getChecked() == 0
                        ? Durations.NEVER
                        : snapshot.watched() ? unit.interval() : Durations.min(UNWATCHED, unit.interval());
            default -> Durations.min(UNHEALTHY, unit.interval());
        };
        return new PollState(runId, since, mark(previous), healthy, heldSince, failingSince, now.plus(wait));
    }
}
