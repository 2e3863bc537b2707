package io.millrace.reconciler.unit.decide;

import io.millrace.events.ReadinessChanged;
import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.Pin;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.plan.Signals;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;

/**
 * All that is known of a unit at one moment.
 *
 * @param verdict the health-checker's last word, unless it says ready and the cluster does not bear that out
 * @param objection why the unit cannot run, whatever its source holds
 * @param specHeld whether a gate is closed to the unit's spec, which is newer than what it runs
 * @param unready why each dependency that is no cached unit is not ready
 * @param terminating whether an object that the deleted unit has pruned still exists
 * @param lookAgain when any of this may have changed with nothing to tell of it
 */
public record Snapshot(
        Unit unit,
        Optional<Source> source,
        SourceState sourceState,
        Optional<ReadinessChanged> verdict,
        UnitMemory memory,
        Signals signals,
        Optional<Ruling.Stall> objection,
        Optional<Pin> pin,
        boolean specHeld,
        Map<Dependency, String> unready,
        boolean terminating,
        Optional<Instant> lookAgain) {}
