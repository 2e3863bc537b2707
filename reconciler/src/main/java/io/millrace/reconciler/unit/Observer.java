package io.millrace.reconciler.unit;

import io.millrace.events.ReadinessChanged;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.plan.Signals;
import io.millrace.reconciler.unit.decide.Decisions;
import io.millrace.reconciler.unit.decide.Snapshot;
import io.millrace.reconciler.unit.decide.SourceState;
import io.millrace.reconciler.unit.decide.UnitMemory;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Makes the snapshot that a unit's next step is chosen from. It only reads. */
record Observer(
        Sources sources,
        OutsideDependencies outside,
        Identities identities,
        Tracker tracker,
        GateSignals gates,
        Policy policy,
        Clock clock) {
    /** For what no watch tells of: a dependency whose kind is not served yet, or objects that are terminating. */
    private static final Duration POLL = Duration.ofSeconds(2);

    /** The watch on sources may lag behind that on units, and must not take a unit back from where another instance has put it. */
    UnitMemory catchUp(Unit unit, UnitMemory memory) throws ApiException, InterruptedException {
        if (!memory.hasMissed(unit)) {
            return memory;
        }
        if (!UnitLedger.of(unit).run().sources().equals(Lineage.revisions(unit, sources.get(unit.sourceKey())))) {
            sources.refresh(unit.sourceKey());
        }
        return memory.catchingUp(unit);
    }

    <T extends Unit> Snapshot observe(T unit, UnitMemory memory, Optional<ReadinessChanged> heard, Driver<T> driver)
            throws ApiException, InterruptedException {
        Optional<Source> source = sources.get(unit.sourceKey());
        Optional<Ruling.Stall> objection = policy.objection(unit);
        UnitLedger.Phase phase = UnitLedger.of(unit).run().phase();
        boolean active = !unit.isMarkedForDeletion() && !unit.suspended();
        boolean runnable = active && objection.isEmpty();
        HealthReader health = new HealthReader(unit, identities, clock);
        boolean refuted =
                active && heard.isPresent() && Decisions.isNews(heard.get(), unit) && health.refutes(heard.get());
        boolean terminating =
                phase == UnitLedger.Phase.TERMINATING && unit.unsupported().isEmpty() && health.isTerminating();
        OutsideDependencies.Found found = runnable && !unit.dependencies().isEmpty()
                ? outside.look(unit)
                : new OutsideDependencies.Found(Map.of(), true);
        SourceState sourceState = runnable ? driver.sourceState(unit, source) : SourceState.CURRENT;
        Instant now = clock.instant();
        // The chart that a new spec asks for may be held as soon as it has come, and then Ready should not have
        // flapped.
        if (sourceState instanceof SourceState.Behind behind
                && !behind.failed()
                && phase.applied()
                && gates.maySelect(unit)) {
            sourceState = new SourceState.Pending(now.plus(POLL));
        }
        ObjectStates states = tracker.of(unit);
        Signals signals = states.signals(now).stirredIf(gates.haveChanged(unit));
        Optional<Instant> poll = terminating
                ? Optional.of(now.plus(POLL.dividedBy(4)))
                : Optional.of(now.plus(POLL))
                        .filter(unused -> refuted || (!found.watched() && phase == UnitLedger.Phase.BLOCKED));
        return new Snapshot(
                unit,
                source,
                sourceState,
                heard.filter(unused -> !refuted),
                memory,
                signals,
                objection,
                gates.pin(unit),
                runnable
                        && (sourceState instanceof SourceState.Behind
                                || source.flatMap(Source::artifact).isEmpty())
                        && gates.holdTheSpecOf(unit),
                found.unready(),
                terminating,
                Stream.concat(poll.stream(), states.nextDue().stream()).min(Comparator.naturalOrder()));
    }
}
