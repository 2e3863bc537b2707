package io.millrace.reconciler.unit;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Durations;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.unit.RunMarkers.Marker;
import io.millrace.reconciler.unit.decide.Step;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Sets aside a unit that was running at two crashes in a row. Those that ran at one crash run one at a time afterwards,
 * so that a second one has a single suspect. A kill from outside looks the same, so a unit is also tried again unasked.
 */
public final class CrashGuard implements AutoCloseable {
    static final String REASON = "SetAside";
    private static final Set<String> TIDYING = Set.of("PendingRelease", "RollbackSucceeded", "UninstallSucceeded");
    private static final int CRASHES = 2;
    private static final Duration FIRST_PAUSE = Duration.ofMinutes(10);
    private static final Duration LONGEST_PAUSE = Duration.ofHours(24);

    /** A suspect that has run this long, such as one that waits for a hook, gives its turn to the next. */
    private static final Duration TURN = Duration.ofSeconds(30);

    /** Why a unit must not run, and until when. */
    record SetAside(Ruling.Stall why, Instant until) {}

    private record Trial(Marker suspect, Instant until) {}

    private final RunMarkers markers;
    private final Clock clock;
    private final Map<String, Marker> suspects = new ConcurrentHashMap<>();
    private final Set<String> running = ConcurrentHashMap.newKeySet();
    private @Nullable Trial trial;

    public CrashGuard(RunMarkers markers, Clock clock) {
        this.markers = markers;
        this.clock = clock;
        markers.all().forEach(marker -> suspects.put(marker.uid(), marker));
    }

    /** Once status says that the unit is set aside, that holds for every instance. */
    Optional<SetAside> objection(Unit unit, Step.Run run) {
        UnitLedger.Attempt last = unit.ledger().run();
        Marker marker = suspects.get(unit.uid());
        if (marker != null
                && last.sequence() > marker.sequence()
                && last.phase().applied()) {
            // Another instance has come through a run of it.
            end(unit, true);
            return Optional.empty();
        }
        int crashes = Math.max(CRASHES, marker == null ? 0 : marker.crashes());
        Duration pause =
                Durations.min(FIRST_PAUSE.multipliedBy(1L << Math.min(2 * (crashes - CRASHES), 20)), LONGEST_PAUSE);
        Optional<Condition> shown = unit.condition(unit.readyCondition())
                .filter(ready -> REASON.equals(ready.getReason()) && last.phase() == UnitLedger.Phase.FAILED);
        if (shown.isPresent() && (marker == null || last.sequence() > marker.sequence())) {
            Instant until = last.started().plus(pause);
            boolean same = last.generation() == unit.generation()
                    && last.sources().equals(run.sources())
                    && unit.openRequest().isEmpty();
            return Optional.of(new SetAside(new Ruling.Stall(REASON, shown.get().getMessage()), until))
                    .filter(unused -> same && clock.instant().isBefore(until));
        }
        if (marker == null || marker.crashes() < CRASHES || !marker.inputs().equals(inputs(unit, run))) {
            return Optional.empty();
        }
        String message = "The reconciler crashed or was killed during each of this unit's last " + crashes
                + " runs, so the unit is set aside to keep the others running. It runs again at a new revision, a spec edit"
                + " or a reconcile request, or else in " + Durations.format(pause);
        return Optional.of(
                new SetAside(new Ruling.Stall(REASON, message), clock.instant().plus(pause)));
    }

    /** Marks the unit as running. False if it has to let another suspect finish first. */
    boolean begin(Unit unit, Step.Run run) {
        // Once it has been let through, it stays so for the runs that follow one which only tidies up.
        Marker suspect =
                suspects.computeIfPresent(unit.uid(), (uid, old) -> new Marker(uid, old.crashes(), old.sequence(), ""));
        if (suspect != null && !startTrial(suspect)) {
            return false;
        }
        running.add(unit.uid());
        markers.put(new Marker(
                unit.uid(),
                suspect == null ? 1 : suspect.crashes() + 1,
                unit.ledger().run().sequence(),
                inputs(unit, run)));
        return true;
    }

    private synchronized boolean startTrial(Marker suspect) {
        if (trial != null) {
            if (clock.instant().isBefore(trial.until())) {
                return false;
            }
            // A crash from now on counts against the newcomer alone.
            markers.put(trial.suspect());
        }
        trial = new Trial(suspect, clock.instant().plus(TURN));
        return true;
    }

    /** Whether a run that has ended has done what may have crashed. One that waits for its artifact, or has only tidied up after the crash, has not. */
    static boolean clears(boolean putOff, Unit after) {
        return !putOff
                && after.condition(after.readyCondition())
                        .filter(ready -> TIDYING.contains(ready.getReason()))
                        .isEmpty();
    }

    /** A run that is {@code complete} clears the unit, even if it has failed. One that was given up proves nothing. */
    void end(Unit unit, boolean complete) {
        if (complete) {
            suspects.remove(unit.uid());
        }
        end(unit.uid());
    }

    private void end(String uid) {
        synchronized (this) {
            if (trial != null && trial.suspect().uid().equals(uid)) {
                trial = null;
            }
        }
        running.remove(uid);
        Optional.ofNullable(suspects.get(uid)).ifPresentOrElse(markers::put, () -> markers.remove(uid));
    }

    private static String inputs(Unit unit, Step.Run run) {
        return Digests.of(unit.generation() + " " + run.sources() + unit.openRequest());
    }

    /** A run that outlasts an orderly stop has caused no crash. */
    @Override
    public void close() {
        List.copyOf(running).forEach(this::end);
    }
}
