package io.millrace.reconciler.unit.decide;

import io.millrace.events.ReadinessChanged;
import io.millrace.events.UnitChange;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Pin;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.reconciler.plan.Inheritance;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.plan.Trigger;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** What a unit needs next. */
public sealed interface Step {

    /** Nothing, until that time or the next trigger. */
    record Wait(Optional<Instant> until) implements Step {}

    /** Add the finalizer. */
    record AddFinalizer() implements Step {}

    /** Announce the deletion and remove the finalizer. */
    record Release() implements Step {}

    /** Have the driver write the source that the unit describes. */
    record WriteSource() implements Step {}

    /** Close a run that was left open. */
    record CloseInterrupted() implements Step {}

    /** Publish a change of the unit's own resource. */
    record Announce(UnitChange change) implements Step {}

    /** Say in status that the suspended spec has been seen. */
    record Suspend() implements Step {}

    /** Write the health-checker's verdict to status. */
    record RecordVerdict(ReadinessChanged verdict) implements Step {}

    /** Note newer inputs of a unit that stays blocked. */
    record WriteLedger(UnitLedger ledger) implements Step {}

    /** Note what Flux's status says, before any step overwrites it. */
    record Inherit(Inheritance found) implements Step {}

    /** Say what the unit waits for. */
    record Block(Ruling.Block why) implements Step {}

    /**
     * Run.
     *
     * @param patient whether an artifact that cannot be downloaded puts the run off, and does not fail it
     * @param full whether to compare even the objects that no watch has seen change
     */
    record Run(
            Trigger trigger,
            Goal goal,
            List<UnitLedger.Revision> sources,
            Optional<String> causedBy,
            boolean patient,
            boolean full)
            implements Step {}

    /** What a run is to bring about. */
    sealed interface Goal {}

    /** The cluster equals the unit's inputs. A unit that is its own source has no artifact. */
    record Apply(Optional<Artifact> artifact) implements Goal {}

    /** The unit is at the version that a person has pinned it to. */
    record Return(Pin pin) implements Goal {}

    /**
     * The cluster equals a version that is not the wanted one. Only the lifecycle asks for this.
     *
     * @param saved what the driver gave for it; empty only for a kind that stores its own
     * @param back whether the unit has been rolled back to it
     */
    record Restore(UnitVersion version, Optional<JsonNode> saved, boolean back) implements Goal {}

    /** The unit's new spec names a source that has nothing to give, and a gate would hold that spec anyway. */
    record Lack(String why) implements Goal {}

    /** The unit has no objects left. */
    record Remove() implements Goal {}

    /** The unit says why it cannot run. */
    record Stall(Ruling.Stall why) implements Goal {}
}
