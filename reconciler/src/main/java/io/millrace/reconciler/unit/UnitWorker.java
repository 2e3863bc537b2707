package io.millrace.reconciler.unit;

import io.millrace.events.ReadinessChanged;
import io.millrace.events.UnitChange;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.SpecEdit;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.service.ResourceMeters;
import io.millrace.reconciler.gate.Gate;
import io.millrace.reconciler.unit.decide.Decisions;
import io.millrace.reconciler.unit.decide.Step;
import io.millrace.reconciler.unit.decide.UnitMemory;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;

/** Observes a unit of one kind, decides what it needs next and does it, until there is nothing more to do. */
final class UnitWorker<T extends Unit> {
    private final Map<SubjectKey, UnitMemory> memories = new ConcurrentHashMap<>();
    private final Map<SubjectKey, ReadinessChanged> verdicts = new ConcurrentHashMap<>();
    private final Map<SubjectKey, SpecEdit> edits = new ConcurrentHashMap<>();
    private final ResourceCache<T> units;
    private final Driver<T> driver;
    private final Observer observer;
    private final Gate gates;
    private final Recorder<T> recorder;
    private final Lifecycle<T> lifecycle;
    private final RunLog log;
    private final ResourceMeters meters;
    private final Clock clock;

    UnitWorker(
            ResourceCache<T> units,
            Driver<T> driver,
            Observer observer,
            Gate gates,
            Recorder<T> recorder,
            Lifecycle<T> lifecycle,
            RunLog log,
            ResourceMeters meters,
            Clock clock) {
        this.units = units;
        this.driver = driver;
        this.observer = observer;
        this.gates = gates;
        this.recorder = recorder;
        this.lifecycle = lifecycle;
        this.log = log;
        this.meters = meters;
        this.clock = clock;
    }

    ResourceCache<T> units() {
        return units;
    }

    boolean remembers(SubjectKey key) {
        return memories.containsKey(key);
    }

    /** Keeps a verdict for the unit's next turn. The run's claim was written first, so the cache knows the run. */
    void hear(SubjectKey key, ReadinessChanged verdict) {
        if (driver.hasHealth()
                && units.get(key)
                        .filter(unit -> Decisions.counts(verdict, unit))
                        .isPresent()) {
            verdicts.merge(key, verdict, Decisions::later);
        }
    }

    /** Returns when the unit is due again unasked. */
    Optional<Duration> turn(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        for (T unit = units.get(key).orElse(null);
                unit != null && observer.policy().scope().covers(unit);
                unit = units.get(key).orElse(null)) {
            meters.show(key);
            edits.put(key, SpecEdit.of(unit, edits.get(key), clock.instant()));
            UnitMemory known = memories.get(key);
            UnitMemory memory = observer.catchUp(
                    unit, known != null && known.uid().equals(unit.uid()) ? known : UnitMemory.blank(unit));
            memories.put(key, memory);
            Step step = Decisions.next(
                    observer.observe(unit, memory, Optional.ofNullable(verdicts.get(key)), driver),
                    gates,
                    clock.instant());
            if (step instanceof Step.Wait wait) {
                return wait.until().map(until -> Duration.between(clock.instant(), until));
            }
            log.requireAvailable();
            Instant start = clock.instant();
            UnitMemory after = perform(unit, step, memory, queued);
            memories.put(
                    key, units.get(key).map(left -> after.having(left, start)).orElse(after));
            if (step instanceof Step.Run || step instanceof Step.Release) {
                // Other units get their turn before this one runs again.
                return Optional.of(Duration.ZERO);
            }
        }
        return Optional.empty();
    }

    private UnitMemory perform(T unit, Step step, UnitMemory memory, Duration queued)
            throws IOException, InterruptedException {
        Optional<String> editor = Optional.ofNullable(edits.get(unit.key())).flatMap(SpecEdit::manager);
        if (step instanceof Step.AddFinalizer) {
            units.setFinalizer(unit, true);
        } else if (step instanceof Step.Release) {
            driver.release(unit);
            lifecycle.steering().store().release(unit);
            recorder.announce(unit, UnitChange.DELETED, Optional.empty());
            units.setFinalizer(unit, false);
        } else if (step instanceof Step.Suspend) {
            units.writeStatus(unit, new StatusEdit(unit, unit.generation(), clock.instant()).suspended());
        } else if (step instanceof Step.WriteLedger write) {
            units.writeStatus(unit, new StatusEdit(unit, unit.generation(), clock.instant()).ledger(write.ledger()));
        } else if (step instanceof Step.Inherit inherit) {
            units.writeStatus(unit, inherit.found().writeTo(new StatusEdit(unit, unit.generation(), clock.instant())));
        } else if (step instanceof Step.WriteSource) {
            driver.writeSource(unit);
        } else if (step instanceof Step.CloseInterrupted) {
            recorder.closeInterrupted(unit);
        } else if (step instanceof Step.RecordVerdict record) {
            recorder.judge(unit, record.verdict(), driver);
        } else if (step instanceof Step.Announce announce) {
            recorder.announce(unit, announce.change(), editor);
            return memory.announcing(unit);
        } else if (step instanceof Step.Block && observer.gates().haveLeft(unit)) {
            recorder.release(unit);
        } else if (step instanceof Step.Block block) {
            unsettle(unit, memory);
            recorder.block(unit, block.why(), editor);
            return memory.waiting();
        } else if (step instanceof Step.Run run) {
            unsettle(unit, memory);
            long start = System.nanoTime();
            GateSignals.State gated = observer.gates().stateOf(unit);
            Lifecycle.Ending ending = lifecycle.run(unit, run, editor, queued, driver);
            observer.gates().answer(unit, gated);
            meters.show(unit.key()).record(Duration.ofNanos(System.nanoTime() - start));
            return memory.after(unit, run, ending.result(), clock.instant())
                    .dueBy(ending.expiry().orElse(Instant.MAX));
        }
        return memory;
    }

    /** If the step throws between its status write and its event, the next turn must publish afresh. */
    private void unsettle(T unit, UnitMemory memory) {
        memories.put(unit.key(), memory.unsettled());
    }

    void forget(Predicate<SubjectKey> subjects) {
        memories.keySet().removeIf(subjects);
        edits.keySet().removeIf(subjects);
        verdicts.keySet().removeIf(subjects);
        driver.forget(subjects);
    }
}
