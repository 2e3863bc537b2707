package io.millrace.audit.history;

import static java.util.Objects.requireNonNull;

import io.millrace.audit.RecentIds;
import io.millrace.events.Cause;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.RunBlocked;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.events.SourceRevision;
import io.millrace.events.UnitChanged;
import io.millrace.schemas.Causes;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Follows a unit from change to change. Where its events name no cause, as those of early releases do not, it infers one. */
final class Rollouts {
    /** A change in brief. Its marks are the starts of its commits' hashes, and its revision if that may hold more. */
    record Brief(List<String> marks, Rollout.State state) {}

    /** A run that may turn out to be a change. {@code previous} is the revision that the unit had applied before. */
    private record Start(
            String run,
            Instant time,
            String source,
            String revision,
            @Nullable String previous,
            String what) {}

    @Nullable
    Rollout current;

    private List<Brief> ended = new ArrayList<>();
    private @Nullable Start suspected;
    private String lastRevision = "";
    private @Nullable String editor;

    static String markOfCommit(String hash) {
        return hash.substring(0, Math.min(10, hash.length()));
    }

    static String markOfRevision(String source, String revision) {
        return Long.toHexString(RecentIds.hash(Causes.revision(source, revision)));
    }

    /** {@code applied} is the revision that the unit has applied, and {@code failure} the message that it fails with. */
    void accept(Event event, @Nullable String applied, String failure) {
        SpecificRecord payload = event.payload();
        if (payload instanceof UnitChanged unit) {
            editor = unit.getManager();
        } else if (payload instanceof RunStarted run && run.getChunk() == 0) {
            started(event, run, applied);
        } else if (payload instanceof RunBlocked blocked) {
            // In a dependency cycle, the cause may be another unit's change.
            Causes.of(event)
                    .filter(cause -> !blocked.getReason().equals("DependencyCycle")
                            || cause.getId().startsWith(event.subject().getUid()))
                    .filter(this::isNew)
                    .ifPresent(cause -> open(cause, event));
            if (current != null) {
                current.blocked(blocked);
            }
        } else if (payload instanceof ObjectChanged object && Rollout.isWrite(object.getAction())) {
            confirm(event);
            if (current != null && current.applied == null) {
                current.changes++;
            }
        } else if (payload instanceof RunFinished run) {
            if (current == null
                    || (run.getOutcome() == Outcome.FAILED && !run.getMessage().equals(failure))) {
                confirm(event);
            }
            suspected = run.getOutcome() == Outcome.FAILED || Rollout.isComplete(run) ? null : suspected;
            if (current != null) {
                current.finished(run, event);
            }
        }
    }

    void judged(Readiness state, String message, String id, Instant time) {
        if (current != null) {
            current.judged(state, message, id, time);
        }
    }

    void notified(String eventId, Instant time) {
        if (current != null) {
            current.notified(eventId, time);
        }
    }

    @Nullable
    Cause cause() {
        return current == null ? null : current.cause;
    }

    /** The current change, once a run has begun on it. */
    @Nullable
    Rollout running() {
        return current == null || current.started == null ? null : current;
    }

    /** Empty before the first change. */
    String id() {
        return current == null ? "" : current.cause.getId();
    }

    /** The latest changes, oldest first. */
    List<Brief> latest() {
        return Stream.concat(ended.stream(), Stream.ofNullable(current).map(Rollouts::brief))
                .toList();
    }

    private void started(Event event, RunStarted run, @Nullable String applied) {
        Optional<SourceRevision> source = run.getSources().stream().findFirst();
        String key = source.map(SourceRevision::getKey).orElse("");
        String revision = source.map(SourceRevision::getRevision).orElse("");
        Cause cause = run.getCause();
        if (cause != null) {
            suspected = null;
            if (isNew(cause)) {
                open(cause, event);
            }
            requireNonNull(current)
                    .begin(
                            event.time(),
                            key,
                            revision,
                            applied,
                            run.getTrigger().equals("deletion"));
        } else if (!revision.isEmpty() && !revision.equals(lastRevision)) {
            suspected = new Start(run.getRunId(), event.time(), key, revision, applied, Causes.revision(key, revision));
        } else if (List.of("spec", "input", "deletion").contains(run.getTrigger())
                && !(current != null && current.deletion)) {
            String what = switch (run.getTrigger()) {
                case "spec" -> "an edit of " + event.key() + (editor == null ? "" : " by " + editor);
                case "input" -> "a change in a ConfigMap or a Secret that it reads";
                default -> "the deletion of " + event.key();
            };
            suspected = new Start(run.getRunId(), event.time(), key, revision, revision, what);
        }
        lastRevision = revision.isEmpty() ? lastRevision : revision;
        if (cause == null && run.getPlanned().stream().anyMatch(write -> Rollout.isWrite(write.getAction()))) {
            confirm(event);
        }
    }

    /** The run that was suspected has written, or has failed in a new way. */
    private void confirm(Event event) {
        Start start = suspected;
        if (start != null) {
            suspected = null;
            boolean moved = !start.revision().equals(start.previous());
            Rollout opened = open(
                    new Cause(start.run(), start.time(), List.of(), moved, List.of(start.what()), List.of()), event);
            opened.inferred = true;
            opened.begin(
                    start.time(),
                    start.source(),
                    start.revision(),
                    start.previous(),
                    start.revision().isEmpty() && start.what().startsWith("the deletion"));
        }
    }

    private boolean isNew(Cause cause) {
        return !cause.getId().equals(id());
    }

    private Rollout open(Cause cause, Event event) {
        if (current != null) {
            current.supersede();
            if (!brief(current).marks().isEmpty()) {
                ended.add(brief(current));
                ended.subList(0, Math.max(0, ended.size() - SourceFold.REVISIONS_KEPT))
                        .clear();
            }
        }
        current = new Rollout(cause, event.id());
        return current;
    }

    private static Brief brief(Rollout rollout) {
        return new Brief(
                Stream.concat(
                                rollout.cause.getCommits().stream().map(commit -> markOfCommit(commit.getId())),
                                rollout.mayHoldMore()
                                        ? Stream.of(markOfRevision(rollout.source, rollout.revision))
                                        : Stream.empty())
                        .toList(),
                rollout.state);
    }
}
