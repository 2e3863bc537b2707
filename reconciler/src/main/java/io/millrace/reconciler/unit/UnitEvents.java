package io.millrace.reconciler.unit;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.events.Blocker;
import io.millrace.events.ChangeDecided;
import io.millrace.events.Decision;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.UnitWarned;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Durations;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.Ruling;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.specific.SpecificRecord;

/** Chooses the Kubernetes Events of a unit. */
record UnitEvents(EventRecorder recorder, Clock clock) {
    void blocked(Unit unit, Ruling.Block block) {
        boolean warning = block.blocker() == Blocker.SOURCE
                ? block.reason().equals(Conditions.SOURCE_NOT_FOUND)
                : !block.reason().equals(Ruling.Block.NOT_READY);
        tell(unit, warning, block.reason(), block.message());
    }

    void decided(Unit unit, SpecificRecord payload) {
        if (payload instanceof UnitWarned warned) {
            tell(unit, true, warned.getReason(), warned.getMessage());
        } else if (payload instanceof ChangeDecided decided) {
            tell(
                    unit,
                    List.of(Decision.OVERRIDDEN, Decision.ROLLED_BACK).contains(decided.getDecision()),
                    decided.getReason(),
                    decided.getMessage());
        }
    }

    void judged(Unit unit, ReadinessChanged verdict) {
        if (ready(unit).isPresent()) {
            succeeded(unit);
        } else if (verdict.getState() != Readiness.READY) {
            tell(unit, true, Conditions.HEALTH_CHECK_FAILED, verdict.getMessage());
        }
    }

    /** A run that only moves the revision on gets no Event, so that a commit costs one write for each unit. */
    void ran(Unit before, Unit after, Result result, RunEvents events) {
        // trust-manager tells of no single object, and of every run.
        if (after.hasSource()) {
            events.warnings().forEach(warning -> tell(after, true, "DriftDetected", warning));
            if (events.wrote()) {
                tell(after, false, Conditions.PROGRESSING, events.summary());
            }
        }
        if (result instanceof Result.Failed failed) {
            tell(after, true, failed.reason(), failed.message());
        } else if (result instanceof Result.Held held && held.hold().needsApproval()) {
            tell(after, true, Hold.PRUNE_HELD, held.hold().message());
        } else if (ready(after).isPresent()
                && !after.isMarkedForDeletion()
                && (events.wrote()
                        || !after.hasSource()
                        || ready(before).isEmpty()
                        || before.openRequest().isPresent())) {
            succeeded(after);
        }
    }

    void tell(Unit unit, boolean warning, String reason, String message) {
        recorder.record(
                unit,
                warning,
                reason,
                message,
                UnitLedger.of(unit)
                        .run()
                        .revision()
                        .map(revision -> Map.of("revision", revision))
                        .orElse(Map.of()));
    }

    private void succeeded(Unit unit) {
        Condition ready = ready(unit).orElseThrow();
        tell(
                unit,
                false,
                ready.getReason(),
                Conditions.RECONCILIATION_SUCCEEDED.equals(ready.getReason())
                        ? "Reconciliation finished in "
                                + Durations.format(Duration.between(
                                        UnitLedger.of(unit).run().started(), clock.instant()))
                                + ", next run in " + Durations.format(unit.interval())
                        : ready.getMessage());
    }

    private static Optional<Condition> ready(Unit unit) {
        return unit.condition(unit.readyCondition()).filter(ready -> "True".equals(ready.getStatus()));
    }
}
