package io.millrace.audit.history;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Action;
import io.millrace.events.Cause;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.RunBlocked;
import io.millrace.events.RunFinished;
import io.millrace.schemas.Event;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** One unit's way through one change, through as many runs as that took. */
public final class Rollout {
    /** How long a result may take to be announced, and a commit to reach the unit by a second way. */
    private static final Duration AFTERMATH = Duration.ofMinutes(10);

    /** Where it stands. */
    public enum State {
        APPLYING,
        CHECKING,
        READY,
        FAILED,
        /** The unit moved on to another change first. */
        SUPERSEDED,
        /** The unit has not begun, or its prune is held. */
        WAITING,
        /** The unit has run at the revision, and the commit touched nothing that it reads. */
        UNCHANGED;

        @Override
        public String toString() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /**
     * How long each stage took; null for one that has not ended.
     *
     * @param fetchMillis from the commit until the source had it
     * @param waitMillis from then until the first run began
     * @param notifyMillis from the result until a Provider first had it
     * @param totalMillis from the commit, or else from the fetch, until the result
     */
    public record Stages(
            String subject,
            State state,
            @Nullable String revision,
            int changes,
            @Nullable Instant started,
            @Nullable Long fetchMillis,
            @Nullable Long waitMillis,
            @Nullable Long applyMillis,
            @Nullable Long healthMillis,
            @Nullable Long notifyMillis,
            @Nullable Long totalMillis,
            String message) {}

    Cause cause = new Cause();

    /** The id of the event that first told of it. */
    String openedBy = "";

    /** Whether the events name no cause, so that only the revision is known. */
    boolean inferred;

    boolean deletion;

    /** The approvals or the override that let it through. */
    List<Decided> decisions = List.of();

    /** When its first run began; null until one has. */
    @Nullable
    Instant started;

    String source = "";
    String revision = "";

    /** The unit's revision before; null for its first. */
    @Nullable
    String previous;

    State state = State.WAITING;
    int changes;
    boolean failed;

    @Nullable
    Instant applied;

    @Nullable
    Instant ready;

    private String message = "";
    private @Nullable Instant settled;
    private @Nullable String settledBy;
    private @Nullable Instant notified;

    /** For Jackson. */
    Rollout() {}

    Rollout(Cause cause, String openedBy) {
        this.cause = cause;
        this.openedBy = openedBy;
    }

    /** A run whose prune is held ends with the reason Progressing, and a later one completes it. */
    static boolean isComplete(RunFinished run) {
        return (run.getOutcome() == Outcome.APPLIED || run.getOutcome() == Outcome.UNCHANGED)
                && !run.getReason().equals("Progressing");
    }

    static boolean isWrite(Action action) {
        return action == Action.CREATED || action == Action.CONFIGURED || action == Action.DELETED;
    }

    /** Whether its revision may bring the unit commits that its cause does not name. */
    boolean mayHoldMore() {
        return !revision.isEmpty() && (cause.getTruncated() || previous == null);
    }

    /** Whether nothing more is to be expected of it by this time. */
    boolean isOver(Instant time) {
        return ready != null && time.isAfter(ready.plus(AFTERMATH));
    }

    void begin(Instant time, String from, String at, @Nullable String before, boolean deleting) {
        if (started == null) {
            started = time;
            source = from;
            revision = at;
            previous = before;
            deletion = deleting;
        }
        if (state == State.WAITING) {
            state = State.APPLYING;
            message = "";
        }
    }

    void blocked(RunBlocked blocked) {
        if (state == State.WAITING || state == State.APPLYING) {
            state = State.WAITING;
            message = blocked.getMessage();
        }
    }

    void finished(RunFinished run, Event event) {
        // A release's tests run after its verdict.
        if (run.getOutcome() == Outcome.FAILED
                && (ready == null || run.getTrigger().equals("verdict"))) {
            failed = true;
            ready = null;
            settle(State.FAILED, run.getMessage(), event.id(), event.time());
        } else if (applied == null && isComplete(run)) {
            applied = event.time();
            settle(deletion ? State.READY : State.CHECKING, "", event.id(), event.time());
            settled = deletion ? settled : null;
        }
    }

    void judged(Readiness verdict, String words, String id, Instant time) {
        boolean failure = verdict == Readiness.FAILED || verdict == Readiness.DEGRADED;
        failed |= failure;
        if (ready == null && (failure || verdict == Readiness.READY)) {
            ready = failure ? null : time;
            settle(failure ? State.FAILED : State.READY, failure ? words : "", id, time);
        } else if (state == State.CHECKING && verdict == Readiness.PROGRESSING) {
            message = words;
        }
    }

    void notified(String eventId, Instant time) {
        if (notified == null && eventId.equals(settledBy)) {
            notified = time;
        }
    }

    void supersede() {
        if (state != State.READY && state != State.FAILED) {
            state = State.SUPERSEDED;
            message = "";
        }
    }

    /** {@code committed} and {@code seen} are when a commit of this change was made and fetched. */
    Stages stages(String subject, @Nullable Instant committed, Instant seen) {
        return new Stages(
                subject,
                state,
                revision.isEmpty() ? null : revision,
                changes,
                started,
                millis(committed, seen),
                millis(seen, started),
                millis(started, applied == null ? settled : applied),
                millis(applied, settled),
                settled == null ? null : millis(settled, notified),
                millis(requireNonNullElse(committed, seen), settled),
                message);
    }

    /** The times come from several clocks, so a stage can seem to end before it began. */
    static @Nullable Long millis(@Nullable Instant from, @Nullable Instant to) {
        return from == null || to == null ? null : Math.max(0, to.toEpochMilli() - from.toEpochMilli());
    }

    private void settle(State next, String words, String id, Instant time) {
        if (next != state) {
            settled = time;
            settledBy = id;
            notified = null;
        }
        state = next;
        message = words;
    }
}
