package io.millrace.reconciler.unit;

import io.millrace.events.ReadinessChanged;
import io.millrace.events.UnitChange;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.SpecEdit;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.service.ResourceMeters;
import io.millrace.platform.text.HeapBudget;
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
    /** How soon a unit asks again for memory, or for its turn among those that ran at a crash. */
    private static final Duration BUSY = Duration.ofMillis(250);

    private final Map<SubjectKey, UnitMemory> memories = new ConcurrentHashMap<>();
    private final Map<SubjectKey, ReadinessChanged> verdicts = new ConcurrentHashMap<>();
    private final Map<SubjectKey, SpecEdit> edits = new ConcurrentHashMap<>();

    /** How much of the heap each unit that found no room is to have before it begins again. */
    private final Map<SubjectKey, Long> needs = new ConcurrentHashMap<>();

    private final ResourceCache<T> units;
    private final Driver<T> driver;
    private final Observer observer;
    private final Gate gates;
    private final Recorder<T> recorder;
    private final Lifecycle<T> lifecycle;
    private final CrashGuard crashes;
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
            CrashGuard crashes,
            RunLog log,
            ResourceMeters meters,
            Clock clock) {
        this.units = units;
        this.driver = driver;
        this.observer = observer;
        this.gates = gates;
        this.recorder = recorder;
        this.lifecycle = lifecycle;
        this.crashes = crashes;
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
            UnitMemory after = step instanceof Step.Run run
                    ? guarded(unit, run, memory, queued).orElse(null)
                    : perform(unit, step, memory);
            if (after == null) {
                return Optional.of(BUSY);
            }
            memories.put(
                    key, units.get(key).map(left -> after.having(left, start)).orElse(after));
            if (step instanceof Step.Run || step instanceof Step.Release) {
                // Other units get their turn before this one runs again.
                return Optional.of(Duration.ZERO);
            }
        }
        return Optional.empty();
    }

    /** Runs the unit in such a way that it cannot take the others down; empty if it has to wait. */
    private Optional<UnitMemory> guarded(T unit, Step.Run run, UnitMemory memory, Duration queued)
            throws IOException, InterruptedException {
        if (run.goal() instanceof Step.Stall) {
            return Optional.of(run(unit, run, memory, queued));
        }
        CrashGuard.SetAside aside = crashes.objection(unit, run).orElse(null);
        if (aside != null) {
            Step.Run stall = new Step.Run(
                    run.trigger(), new Step.Stall(aside.why()), run.sources(), run.causedBy(), false, true);
            return Optional.of(run(unit, stall, memory, queued).dueBy(aside.until()));
        }
        if (!crashes.begin(unit, run)) {
            return Optional.empty();
        }
        boolean complete = false;
        long need = needs.getOrDefault(unit.key(), 0L);
        try (HeapBudget.Share share = HeapBudget.OF_PROCESS.open(() -> !isClaimed(unit))) {
            share.reserve(need);
            UnitMemory after = run(unit, run, memory, queued);
            needs.remove(unit.key());
            complete = CrashGuard.clears(
                    after.putOffSince().isPresent(), units.get(unit.key()).orElse(unit));
            return Optional.of(after);
        } catch (HeapBudget.NoRoom e) {
            needs.put(unit.key(), e.wanted() > need ? 2 * e.wanted() : need);
            return Optional.empty();
        } finally {
            crashes.end(unit, complete);
        }
    }

    private boolean isClaimed(T unit) {
        return units.get(unit.key())
                .filter(now -> now.ledger().run().phase() == UnitLedger.Phase.OPEN)
                .isPresent();
    }

    private UnitMemory run(T unit, Step.Run run, UnitMemory memory, Duration queued)
            throws IOException, InterruptedException {
        unsettle(unit, memory);
        long start = System.nanoTime();
        GateSignals.State gated = observer.gates().stateOf(unit);
        Lifecycle.Ending ending = lifecycle.run(unit, run, editorOf(unit), queued, driver);
        observer.gates().answer(unit, gated);
        meters.show(unit.key()).record(Duration.ofNanos(System.nanoTime() - start));
        return memory.after(unit, run, ending.result(), clock.instant())
                .dueBy(ending.expiry().orElse(Instant.MAX));
    }

    private Optional<String> editorOf(T unit) {
        return Optional.ofNullable(edits.get(unit.key())).flatMap(SpecEdit::manager);
    }

    private UnitMemory perform(T unit, Step step, UnitMemory memory) throws IOException, InterruptedException {
        Optional<String> editor = editorOf(unit);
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
        needs.keySet().removeIf(subjects);
        verdicts.keySet().removeIf(subjects);
        driver.forget(subjects);
    }
}
