package io.millrace.audit.history;

import io.millrace.events.Blocker;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Outcome;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunBlocked;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.events.SourceRevision;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Follows one unit through its events. */
final class UnitFold {
    final String uid;
    UnitHealth health = UnitHealth.PENDING;

    private final String subject;
    private final Map<String, UnitState.AppliedObject> objects = new HashMap<>();
    private String reason = "";
    private String message = "";
    private Instant since;
    private Instant changed;
    private boolean suspended;
    private @Nullable String revision;
    private @Nullable String attempted;
    private List<String> sources = List.of();
    private List<String> dependsOn = List.of();

    /** The run whose verdicts count; empty when the last one did not apply. */
    private String judged = "";

    /** A verdict that came before the end of its run, as one can while the log is followed. */
    private @Nullable ReadinessChanged early;

    private String latestRun = "";
    private @Nullable ReadinessChanged lastVerdict;

    UnitFold(Event first) {
        uid = first.subject().getUid();
        subject = first.key().toString();
        since = first.time();
        changed = since;
    }

    /** Returns whether the unit still exists. */
    boolean accept(Event event) {
        SpecificRecord payload = event.payload();
        if (isLate(event)) {
            return true;
        }
        changed = event.time();
        if (payload instanceof ObjectChanged object) {
            UnitState.AppliedObject held = UnitState.AppliedObject.of(object);
            switch (object.getAction()) {
                case CREATED, CONFIGURED, ADOPTED, DRIFT_CORRECTED -> objects.put(held.id(), held);
                case DELETED, ORPHANED -> objects.remove(held.id());
                case DRIFT_SEEN, UNKNOWN -> {}
            }
        } else if (payload instanceof RunStarted run) {
            started(run);
        } else if (payload instanceof RunFinished run) {
            finished(run);
        } else if (payload instanceof ReadinessChanged verdict) {
            if (verdict.getRunId().equals(judged)) {
                judge(verdict);
            } else {
                early = verdict;
            }
        } else if (payload instanceof RunBlocked blocked) {
            judged = "";
            boolean source = blocked.getBlocker() == Blocker.SOURCE;
            sources = source ? union(sources, blocked.getWaitingFor()) : sources;
            dependsOn =
                    blocked.getBlocker() == Blocker.DEPENDENCY ? union(dependsOn, blocked.getWaitingFor()) : dependsOn;
            become(UnitHealth.BLOCKED, blocked.getReason(), blocked.getMessage());
        } else if (payload instanceof UnitChanged unit) {
            suspended =
                    unit.getChange() == UnitChange.SUSPENDED || (suspended && unit.getChange() != UnitChange.RESUMED);
            return unit.getChange() != UnitChange.DELETED;
        }
        return true;
    }

    UnitState state() {
        List<UnitState.AppliedObject> held = objects.values().stream()
                .sorted(Comparator.comparing(UnitState.AppliedObject::id))
                .toList();
        return new UnitState(
                subject,
                health,
                reason,
                message,
                since,
                changed,
                suspended,
                revision,
                attempted,
                sources,
                dependsOn,
                held.stream()
                        .flatMap(object -> object.images().stream())
                        .distinct()
                        .sorted()
                        .toList(),
                held);
    }

    /** An owner that was paused may tell of its run after the next owner has told of a later one, and of what is live. */
    private boolean isLate(Event event) {
        SpecificRecord payload = event.payload();
        if (payload instanceof ReadinessChanged verdict) {
            return lastVerdict != null
                    && lastVerdict.getRunId().equals(verdict.getRunId())
                    && verdict.getSequence() - lastVerdict.getSequence() < 0;
        }
        String run = payload instanceof ObjectChanged object
                ? object.getRunId()
                : payload instanceof RunStarted started
                        ? started.getRunId()
                        : payload instanceof RunFinished finished ? finished.getRunId() : latestRun;
        if (run.equals(latestRun)) {
            return false;
        }
        // Both are the unit's UID and a number.
        boolean earlier =
                run.length() == latestRun.length() ? run.compareTo(latestRun) < 0 : run.length() < latestRun.length();
        if (earlier && !startsAfresh(event)) {
            return true;
        }
        latestRun = run;
        return false;
    }

    /** Whether a run starts that began after all that is known, which outweighs whatever a record has claimed before. */
    boolean startsAfresh(Event event) {
        return event.payload() instanceof RunStarted && event.time().isAfter(changed);
    }

    private void started(RunStarted run) {
        // A crash can lose the news that it was resumed.
        suspended &= run.getTrigger().equals("deletion");
        dependsOn = List.copyOf(run.getDependsOn());
        if (!run.getSources().isEmpty()) {
            attempted = run.getSources().get(0).getRevision();
            sources = run.getSources().stream().map(SourceRevision::getKey).toList();
        }
        if (!run.getPlanned().isEmpty()) {
            judged = "";
            become(UnitHealth.PROGRESSING, "Progressing", "Applying");
        }
    }

    private void finished(RunFinished run) {
        if (run.getOutcome() == Outcome.FAILED) {
            judged = "";
            become(UnitHealth.FAILED, run.getReason(), run.getMessage());
        } else if (RolloutTracker.isComplete(run)) {
            // A run that writes nothing leaves the last verdict standing.
            if (judged.isEmpty() || run.getOutcome() == Outcome.APPLIED) {
                become(UnitHealth.PROGRESSING, "Progressing", "Waiting for the health check");
            }
            judged = run.getRunId();
            if (early != null && early.getRunId().equals(judged)) {
                judge(early);
            }
            revision = run.getSources().isEmpty()
                    ? revision
                    : run.getSources().get(0).getRevision();
        }
    }

    private void judge(ReadinessChanged verdict) {
        lastVerdict = verdict;
        UnitHealth next = switch (verdict.getState()) {
            case PROGRESSING -> UnitHealth.PROGRESSING;
            case READY -> UnitHealth.READY;
            case FAILED -> UnitHealth.FAILED;
            case DEGRADED -> UnitHealth.DEGRADED;
            case SUPERSEDED, UNKNOWN -> null;
        };
        if (next != null) {
            become(next, verdict.getReason(), verdict.getMessage());
        }
    }

    private void become(UnitHealth next, String why, String words) {
        since = next == health ? since : changed;
        health = next;
        reason = why;
        message = words;
    }

    private static List<String> union(List<String> known, List<String> more) {
        return Stream.concat(known.stream(), more.stream()).distinct().toList();
    }
}
