package io.millrace.audit.history;

import static java.util.Objects.requireNonNullElse;

import io.millrace.audit.Summaries;
import io.millrace.events.Blocker;
import io.millrace.events.Cause;
import io.millrace.events.ChangeDecided;
import io.millrace.events.Delivered;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunBlocked;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.events.SourceRevision;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Follows one unit through its events. */
final class UnitFold {
    /** Verdicts can come before the end of their run, where clocks disagree. */
    private static final int EARLY_KEPT = 4;

    private static final Set<String> UNIT_KINDS = Set.of("Kustomization", "HelmRelease", "Bundle");

    /** What counts of a ReadinessChanged. */
    private record Verdict(
            String id,
            Instant time,
            String run,
            int sequence,
            Readiness state,
            String reason,
            String message,
            List<String> holdbacks,
            @Nullable Cause cause) {}

    String uid = "";
    Instant created = Instant.EPOCH;
    boolean deleted;
    UnitHealth health = UnitHealth.PENDING;
    Rollouts rollouts = new Rollouts();
    Holds holds = new Holds();
    List<String> sources = List.of();

    @Nullable
    String attempted;

    /** Why its latest run ran. */
    String trigger = "";

    /** When it last stopped being well; null while it is. It stays through all that is tried until it is ready. */
    @Nullable
    Instant failingSince;

    /** Its last change at that time. */
    @Nullable
    Cause brokenBy;

    /** The objects that keep it from being ready. */
    List<String> holdbacks = List.of();

    private SortedMap<String, UnitState.AppliedObject> objects = new TreeMap<>();
    private String reason = "";
    private String message = "";
    private Instant since = Instant.EPOCH;
    private Instant changed = Instant.EPOCH;
    private boolean suspended;
    private @Nullable String revision;

    private List<String> dependsOn = List.of();
    private List<String> waitsFor = List.of();

    /** The change of the unit below it that keeps it from being ready. */
    private @Nullable Cause below;

    /** The change that its latest failure came under. */
    private String failedUnder = "";

    /** The run whose verdicts count; empty when the last one did not apply. */
    private String judged = "";

    private int sequence;
    private List<Verdict> early = new ArrayList<>();
    private String latestRun = "";

    /** For Jackson. */
    UnitFold() {}

    UnitFold(Event first) {
        uid = first.subject().getUid();
        created = first.time();
        since = created;
        changed = created;
    }

    void accept(Event event) {
        SpecificRecord payload = event.payload();
        if (payload instanceof Delivered delivered) {
            rollouts.notified(delivered.getEventId(), event.time());
        }
        if (event.topic() == Topic.DELIVERIES || isLate(event)) {
            return;
        }
        changed = event.time();
        deleted = payload instanceof UnitChanged unit && unit.getChange() == UnitChange.DELETED;
        Rollout running = rollouts.running();
        rollouts.accept(event, revision, health == UnitHealth.FAILED ? message : "");
        Rollout begun = rollouts.running();
        if (begun != null && !begun.equals(running)) {
            begun.decisions = holds.take();
        }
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
        } else if (payload instanceof ReadinessChanged heard) {
            List<String> held = heard.getHoldbacks().stream()
                    .map(holdback -> Summaries.name(holdback.getObject()))
                    .toList();
            judge(new Verdict(
                    event.id(),
                    event.time(),
                    heard.getRunId(),
                    heard.getSequence(),
                    heard.getState(),
                    heard.getReason(),
                    heard.getMessage(),
                    held,
                    heard.getCause()));
        } else if (payload instanceof ChangeDecided decided) {
            holds.accept(event, decided);
        } else if (payload instanceof RunBlocked blocked) {
            blocked(blocked);
        } else if (payload instanceof UnitChanged unit) {
            suspended = unit.getSuspended()
                    || unit.getChange() == UnitChange.SUSPENDED
                    || (suspended && unit.getChange() != UnitChange.RESUMED);
        }
    }

    UnitState state(String subject, boolean withObjects) {
        List<UnitState.AppliedObject> held = withObjects ? List.copyOf(objects.values()) : List.of();
        return new UnitState(
                subject,
                health,
                reason,
                message,
                since,
                changed,
                suspended,
                holds.current,
                rollouts.current == null ? List.of() : rollouts.current.decisions,
                revision,
                attempted,
                trigger.equals("deletion"),
                below != null ? below : rollouts.cause(),
                waitsFor,
                sources,
                dependsOn,
                objects.values().stream()
                        .flatMap(object -> object.images().stream())
                        .distinct()
                        .sorted()
                        .toList(),
                held);
    }

    /** An owner that was paused may tell of its run after the next owner has told of a later one, and of what is live. */
    private boolean isLate(Event event) {
        SpecificRecord payload = event.payload();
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
        trigger = run.getTrigger();
        // A crash can lose the news that it was resumed.
        suspended &= trigger.equals("deletion");
        dependsOn = List.copyOf(run.getDependsOn());
        if (!run.getSources().isEmpty()) {
            attempted = run.getSources().get(0).getRevision();
            sources = run.getSources().stream().map(SourceRevision::getKey).toList();
        }
        if (!run.getPlanned().isEmpty()) {
            judged = "";
            proceed(UnitHealth.PROGRESSING, "Progressing", "Applying");
        }
    }

    private void finished(RunFinished run) {
        if (run.getOutcome() == Outcome.FAILED) {
            judged = "";
            become(UnitHealth.FAILED, run.getReason(), run.getMessage());
        } else if (Rollout.isComplete(run)) {
            // A run that writes nothing leaves the last verdict standing.
            if (judged.isEmpty() || run.getOutcome() == Outcome.APPLIED) {
                proceed(UnitHealth.PROGRESSING, "Progressing", "Waiting for the health check");
            }
            judged = run.getRunId();
            sequence = 0;
            revision = run.getSources().isEmpty()
                    ? revision
                    : run.getSources().get(0).getRevision();
            List<Verdict> due = early.stream()
                    .filter(verdict -> verdict.run().equals(judged))
                    .toList();
            early.removeAll(due);
            due.forEach(this::judge);
        }
    }

    private void blocked(RunBlocked blocked) {
        judged = "";
        sources = blocked.getBlocker() == Blocker.SOURCE ? union(sources, blocked.getWaitingFor()) : sources;
        // A prune that waits for other units does not depend on them.
        boolean dependency = blocked.getBlocker() == Blocker.DEPENDENCY
                && blocked.getMessage().toLowerCase(Locale.ROOT).contains("depend");
        dependsOn = dependency ? union(dependsOn, blocked.getWaitingFor()) : dependsOn;
        if (blocked.getBlocker() == Blocker.HELD_PRUNE || blocked.getBlocker() == Blocker.GATE || !stillFails()) {
            become(UnitHealth.BLOCKED, blocked.getReason(), blocked.getMessage());
            waitsFor = dependency || blocked.getBlocker() == Blocker.SOURCE
                    ? List.copyOf(blocked.getWaitingFor())
                    : List.of();
        }
    }

    private void judge(Verdict verdict) {
        if (!verdict.run().equals(judged)) {
            early.add(verdict);
            early.subList(0, Math.max(0, early.size() - EARLY_KEPT)).clear();
            return;
        }
        // Numbers wrap around.
        if (sequence != 0 && verdict.sequence() - sequence < 0) {
            return;
        }
        sequence = verdict.sequence();
        switch (verdict.state()) {
            case PROGRESSING -> proceed(UnitHealth.PROGRESSING, verdict.reason(), verdict.message());
            case READY -> become(UnitHealth.READY, verdict.reason(), verdict.message());
            case FAILED -> become(UnitHealth.FAILED, verdict.reason(), verdict.message());
            case DEGRADED -> become(UnitHealth.DEGRADED, verdict.reason(), verdict.message());
            case SUPERSEDED, UNKNOWN -> {}
        }
        if (verdict.message().equals(message)) {
            holdbacks = verdict.holdbacks();
            boolean units =
                    holdbacks.stream().allMatch(name -> UNIT_KINDS.contains(name.substring(0, name.indexOf('/'))));
            waitsFor = units
                    ? holdbacks.stream()
                            .map(name -> name.indexOf('/') == name.lastIndexOf('/') ? name.replace("/", "//") : name)
                            .toList()
                    : List.of();
            below = units ? verdict.cause() : null;
            brokenBy = below != null && changed.equals(failingSince) ? below : brokenBy;
        }
        rollouts.judged(verdict.state(), verdict.message(), verdict.id(), verdict.time());
    }

    /** A failure goes on while the same inputs are tried again, whatever the revision. */
    private boolean stillFails() {
        return health.isFailure() && failedUnder.equals(rollouts.id());
    }

    private void proceed(UnitHealth next, String why, String words) {
        if (!stillFails()) {
            become(next, why, words);
        }
    }

    private void become(UnitHealth next, String why, String words) {
        since = next == health ? since : changed;
        health = next;
        reason = why;
        message = words;
        holdbacks = List.of();
        waitsFor = List.of();
        below = null;
        if (next.isFailure()) {
            failedUnder = rollouts.id();
            brokenBy = failingSince == null ? rollouts.cause() : brokenBy;
            failingSince = requireNonNullElse(failingSince, changed);
        } else if (next == UnitHealth.READY) {
            failingSince = null;
            brokenBy = null;
        }
    }

    private static List<String> union(List<String> known, List<String> more) {
        return Stream.concat(known.stream(), more.stream()).distinct().toList();
    }
}
