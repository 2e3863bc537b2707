package io.millrace.audit.history;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Delivered;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.SourceRevision;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** One unit's way to one revision, through as many runs as that took. */
public final class Rollout {
    /** Where it stands. */
    public enum State {
        APPLYING,
        CHECKING,
        READY,
        FAILED,
        /** The unit moved on to another revision first. */
        SUPERSEDED,
        /** The unit uses the source, and has not begun. */
        WAITING;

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

    final SubjectKey unit;
    final SourceRevision source;
    final Instant started;

    /** The unit's revision before; null for its first. */
    final @Nullable String previous;

    /** How the revision came to its source; null if history lacks that. */
    final @Nullable FetchedRevision fetched;

    State state = State.APPLYING;
    int changes;
    boolean runFailed;
    boolean unhealthy;

    @Nullable
    Instant applied;

    @Nullable
    Instant ready;

    private String message = "";
    private @Nullable Instant settled;
    private @Nullable String settledBy;
    private @Nullable Instant notified;

    Rollout(Event start, SourceRevision source, @Nullable String previous, @Nullable FetchedRevision fetched) {
        this.unit = start.key();
        this.started = start.time();
        this.source = source;
        this.previous = previous;
        this.fetched = fetched;
    }

    void accept(Event event) {
        SpecificRecord payload = event.payload();
        if (payload instanceof ObjectChanged object && applied == null) {
            changes += RolloutTracker.isWrite(object.getAction()) ? 1 : 0;
        } else if (payload instanceof RunFinished run && applied == null && isAbout(run.getSources())) {
            if (run.getOutcome() == Outcome.FAILED) {
                runFailed = true;
                settle(State.FAILED, run.getMessage(), event);
            } else if (RolloutTracker.isComplete(run)) {
                applied = event.time();
                settle(State.CHECKING, "", event);
                settled = null;
            }
        } else if (payload instanceof ReadinessChanged verdict && isAbout(verdict.getSources())) {
            boolean failure = verdict.getState() == Readiness.FAILED || verdict.getState() == Readiness.DEGRADED;
            unhealthy |= failure;
            if (ready == null && (failure || verdict.getState() == Readiness.READY)) {
                ready = failure ? null : event.time();
                settle(failure ? State.FAILED : State.READY, failure ? verdict.getMessage() : "", event);
            }
        } else if (payload instanceof Delivered delivered
                && notified == null
                && delivered.getEventId().equals(settledBy)) {
            notified = event.time();
        }
    }

    /** {@code committed} and {@code seen} are when a commit that this revision holds was made and fetched. */
    Stages stages(@Nullable Instant committed, Instant seen) {
        Instant applyEnd = applied == null ? settled : applied;
        return new Stages(
                unit.toString(),
                state,
                source.getRevision(),
                changes,
                started,
                millis(committed, seen),
                millis(seen, started),
                millis(started, applyEnd),
                millis(applied, settled),
                settled == null ? null : millis(settled, notified),
                millis(requireNonNullElse(committed, seen), settled),
                message);
    }

    static Stages waiting(UnitState unit, @Nullable Instant committed, Instant seen) {
        return new Stages(
                unit.subject(),
                State.WAITING,
                null,
                0,
                null,
                millis(committed, seen),
                null,
                null,
                null,
                null,
                null,
                unit.suspended() ? "suspended" : unit.health() == UnitHealth.BLOCKED ? unit.message() : "");
    }

    boolean isAbout(List<SourceRevision> sources) {
        return !sources.isEmpty()
                && sources.get(0).getRevision().equals(source.getRevision())
                && sources.get(0).getKey().equals(source.getKey());
    }

    /** The times come from several clocks, so a stage can seem to end before it began. */
    static @Nullable Long millis(@Nullable Instant from, @Nullable Instant to) {
        return from == null || to == null ? null : Math.max(0, to.toEpochMilli() - from.toEpochMilli());
    }

    private void settle(State next, String words, Event event) {
        if (next != state) {
            settled = event.time();
            settledBy = event.id();
            notified = null;
        }
        state = next;
        message = words;
    }
}
