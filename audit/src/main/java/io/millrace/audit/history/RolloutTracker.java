package io.millrace.audit.history;

import io.millrace.events.Action;
import io.millrace.events.Commit;
import io.millrace.events.Outcome;
import io.millrace.events.RevisionChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.events.SourceRemoved;
import io.millrace.events.SourceRevision;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows each unit from revision to revision, and remembers the latest revisions of each source. */
final class RolloutTracker implements Consumer<Event> {
    private static final int ARRIVALS_KEPT = 32;

    private final Map<String, Deque<FetchedRevision>> arrivals = new HashMap<>();
    private final Map<SubjectKey, Rollout> current = new HashMap<>();
    private final Consumer<Rollout> ended;

    /** {@code ended} gets each rollout once its unit has moved on. */
    RolloutTracker(Consumer<Rollout> ended) {
        this.ended = ended;
    }

    /** A run whose prune is held ends with the reason Progressing, and a later one completes it. */
    static boolean isComplete(RunFinished run) {
        return (run.getOutcome() == Outcome.APPLIED || run.getOutcome() == Outcome.UNCHANGED)
                && !run.getReason().equals("Progressing");
    }

    static boolean isWrite(Action action) {
        return action == Action.CREATED || action == Action.CONFIGURED || action == Action.DELETED;
    }

    @Override
    public void accept(Event event) {
        Rollout rollout = current.get(event.key());
        if (event.payload() instanceof RevisionChanged changed) {
            Deque<FetchedRevision> known =
                    arrivals.computeIfAbsent(event.key().toString(), source -> new ArrayDeque<>());
            known.addFirst(FetchedRevision.of(event, changed));
            if (known.size() > ARRIVALS_KEPT) {
                known.removeLast();
            }
        } else if (event.payload() instanceof SourceRemoved) {
            arrivals.remove(event.key().toString());
        } else if (event.payload() instanceof UnitChanged unit && unit.getChange() == UnitChange.DELETED) {
            end(current.remove(event.key()));
        } else if (event.payload() instanceof RunStarted run
                && !run.getSources().isEmpty()
                && !run.getTrigger().equals("deletion")
                && (rollout == null || !rollout.isAbout(run.getSources()))) {
            SourceRevision source = run.getSources().get(0);
            String previous =
                    rollout == null ? null : rollout.applied == null ? rollout.previous : rollout.source.getRevision();
            end(current.put(
                    event.key(),
                    new Rollout(
                            event, source, previous, from(source).findFirst().orElse(null))));
        } else if (rollout != null) {
            rollout.accept(event);
        }
    }

    Optional<Rollout> of(SubjectKey unit) {
        return Optional.ofNullable(current.get(unit));
    }

    /** Those that have not ended. */
    Collection<Rollout> current() {
        return current.values();
    }

    /** The commits that a rollout brings to its unit, newest first, as far as they are remembered. */
    List<Commit> commits(Rollout rollout) {
        return from(rollout.source)
                .takeWhile(fetched -> !fetched.revision().equals(rollout.previous))
                .flatMap(fetched -> fetched.commits().stream())
                .distinct()
                .toList();
    }

    /** A revision's arrival, and then the earlier ones. */
    private Stream<FetchedRevision> from(SourceRevision source) {
        return arrivals.getOrDefault(source.getKey(), new ArrayDeque<>()).stream()
                .dropWhile(fetched -> !fetched.revision().equals(source.getRevision()));
    }

    private void end(@Nullable Rollout rollout) {
        if (rollout != null) {
            if (rollout.state == Rollout.State.APPLYING || rollout.state == Rollout.State.CHECKING) {
                rollout.state = Rollout.State.SUPERSEDED;
            }
            ended.accept(rollout);
        }
    }
}
