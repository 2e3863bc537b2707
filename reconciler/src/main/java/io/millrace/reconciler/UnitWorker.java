package io.millrace.reconciler;

import io.millrace.events.ReadinessChanged;
import io.millrace.events.UnitChange;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.EventLog;
import io.millrace.platform.log.Shard;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.decide.Backlog;
import io.millrace.reconciler.decide.Decisions;
import io.millrace.reconciler.decide.DependencyRules;
import io.millrace.reconciler.decide.Memory;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.Snapshot;
import io.millrace.reconciler.decide.Step;
import io.millrace.reconciler.run.Recorder;
import io.millrace.reconciler.run.Runs;
import io.millrace.reconciler.run.Workshop;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Asks what a unit of one kind needs next and does it, until there is nothing more to do. */
final class UnitWorker<T extends Unit> implements Shard.Worker {
    /** For what no watch tells of: a dependency whose kind is not served yet, or objects that are terminating. */
    private static final Duration POLL = Duration.ofSeconds(2);

    private final Workshop shop;
    private final UnitMeters meters;
    private final ResourceCache<T> units;
    private final Sources sources;
    private final Recorder<T> recorder;
    private final Runs<T> runner;
    private final EventLog log;
    private final Map<SubjectKey, Memory> memories = new ConcurrentHashMap<>();
    private final Map<SubjectKey, ReadinessChanged> verdicts = new ConcurrentHashMap<>();

    UnitWorker(
            ResourceCache<T> units,
            Sources sources,
            Recorder<T> recorder,
            Runs<T> runner,
            EventLog log,
            Workshop shop,
            UnitMeters meters) {
        this.shop = shop;
        this.meters = meters;
        this.units = units;
        this.sources = sources;
        this.recorder = recorder;
        this.runner = runner;
        this.log = log;
    }

    /** Keeps a verdict for the unit's next turn. The run's claim was written first, so the cache knows the run. */
    void hear(Event event) {
        if (event.payload() instanceof ReadinessChanged verdict
                && units.get(event.key())
                        .filter(unit -> Decisions.counts(verdict, unit))
                        .isPresent()) {
            verdicts.merge(event.key(), verdict, Decisions::later);
        }
    }

    @Override
    public Optional<Duration> handle(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        try {
            return turn(key, queued);
        } finally {
            shop.identities().release(key);
        }
    }

    private Optional<Duration> turn(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        while (true) {
            T unit = units.get(key).orElse(null);
            if (unit == null) {
                if (memories.containsKey(key)) {
                    forget(key::equals);
                }
                return Optional.empty();
            }
            meters.show(key);
            Memory memory = recall(unit);
            memories.put(key, memory);
            Snapshot snapshot = snapshot(unit, memory);
            Step step = runner.review(unit, snapshot, Decisions.next(snapshot, recorder.now()));
            Optional<Instant> poll = Optional.empty();
            if (step instanceof Step.RecordVerdict record && new Confirmation(shop, unit).refutes(record.verdict())) {
                snapshot = new Snapshot(
                        unit, snapshot.source(), Optional.empty(), memory, snapshot.signals(), snapshot.objection());
                step = runner.review(unit, snapshot, Decisions.next(snapshot, recorder.now()));
                poll = Optional.of(recorder.now().plus(POLL));
            }
            if (step instanceof Step.Run run && DependencyRules.gates(unit, run)) {
                OutsideDependencies.Found outside = new OutsideDependencies(shop).look(unit);
                step = DependencyRules.gate(snapshot, run, shop.peers(), outside.unready(), recorder.now());
                poll = outside.watched() ? poll : Optional.of(recorder.now().plus(POLL));
            }
            if (step instanceof Step.Linger) {
                step = shop.lingers(unit)
                        ? new Step.Wait(Optional.of(recorder.now().plus(POLL.dividedBy(4))))
                        : runner.review(unit, snapshot, new Step.Release());
            }
            if (step instanceof Step.Wait wait) {
                return Stream.of(wait.until(), poll, shop.tracker().of(unit).nextDue())
                        .flatMap(Optional::stream)
                        .filter(until -> !until.equals(Instant.MAX))
                        .min(Comparator.naturalOrder())
                        .map(until -> Duration.between(recorder.now(), until));
            }
            log.requireAvailable();

            Instant start = recorder.now();
            Memory after = perform(unit, step, memory, queued);
            memories.put(
                    key, units.get(key).map(left -> after.having(left, start)).orElse(after));
            if (step instanceof Step.Run || step instanceof Step.Release) {
                // Other units get their turn before this one runs again.
                return Optional.of(Duration.ZERO);
            }
        }
    }

    /** The watch on sources may lag behind that on units, and must not take a unit back from where another instance has put it. */
    private Memory recall(T unit) throws ApiException, InterruptedException {
        Memory memory = Optional.ofNullable(memories.get(unit.key()))
                .filter(known -> known.uid().equals(unit.uid()))
                .orElse(Memory.blank(unit));
        if (!memory.hasMissed(unit)) {
            return memory;
        }
        if (!UnitLedger.of(unit).run().sources().equals(Decisions.sources(unit, sources.get(unit.sourceKey())))) {
            sources.refresh(unit.sourceKey());
        }
        return memory.catchingUp(unit);
    }

    private Snapshot snapshot(T unit, Memory memory) {
        Optional<Source> source = sources.get(unit.sourceKey());

        return new Snapshot(
                unit,
                source,
                Optional.ofNullable(verdicts.get(unit.key())),
                memory,
                shop.tracker().of(unit).signals(recorder.now()),
                shop.policy().objection(unit));
    }

    private Memory perform(T unit, Step step, Memory memory, Duration queued) throws IOException, InterruptedException {
        if (step instanceof Step.AddFinalizer) {
            units.setFinalizer(unit, true);
        } else if (step instanceof Step.Release) {
            recorder.announce(unit, UnitChange.DELETED);
            units.setFinalizer(unit, false);
        } else if (step instanceof Step.Rest) {
            units.writeStatus(unit, new StatusEdit(unit, unit.generation(), recorder.now()).suspended());
        } else if (step instanceof Step.CloseInterrupted) {
            recorder.closeInterrupted(unit);
        } else if (step instanceof Step.RecordVerdict record) {
            recorder.judge(unit, record.verdict(), runner.judged(unit, record.verdict(), recorder.now()));
        } else if (step instanceof Step.Announce announce) {
            recorder.announce(unit, announce.change());
            return memory.announcing(unit);
        } else if (step instanceof Step.Block block) {
            unsettle(unit, memory);
            recorder.block(
                    unit,
                    block,
                    Backlog.of(unit, shop.peers(), recorder.now()).broken(unit, shop.peers(), recorder.now()));
            return memory.waiting();
        } else if (step instanceof Step.Run run) {
            unsettle(unit, memory);
            long start = System.nanoTime();
            Result result = runner.run(unit, run, queued);
            meters.show(unit.key()).record(Duration.ofNanos(System.nanoTime() - start));
            return memory.after(unit, run, result, recorder.now());
        }
        return memory;
    }

    /** If the step throws between its status write and its event, the next turn must publish afresh. */
    private void unsettle(T unit, Memory memory) {
        memories.put(unit.key(), memory.unsettled());
    }

    @Override
    public void forget(Predicate<SubjectKey> subjects) {
        memories.keySet().removeIf(subjects);
        verdicts.keySet().removeIf(subjects);
        runner.forget(subjects);
        meters.forget(subjects);
        shop.tracker().forget(subjects);
        shop.identities().forget(subjects);
    }
}
