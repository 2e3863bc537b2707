package io.millrace.reconciler.decide;

import io.millrace.events.Blocker;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.UnitChange;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.platform.resource.UnitLedger.Revision;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Chooses a unit's next step from a snapshot and the time. */
public final class Decisions {
    private static final Step IDLE = new Step.Wait(Optional.empty());

    private static final Duration LONGEST_ABSENCE = Duration.ofMinutes(5);

    private Decisions() {}

    public static Step next(Snapshot snapshot, Instant now) {
        Unit unit = snapshot.unit();
        UnitLedger ledger = UnitLedger.of(unit);
        if (!unit.hasFinalizer(Managed.FINALIZER)) {
            return unit.isMarkedForDeletion() ? IDLE : new Step.AddFinalizer();
        }
        // Steps run one at a time, so a run that is open now is not under way here.
        if (ledger.run().phase() == Phase.OPEN) {
            return new Step.CloseInterrupted();
        }
        if (unit.isMarkedForDeletion()) {
            return deletion(snapshot, ledger.run(), now);
        }
        if (Math.max(ledger.seenGeneration(), snapshot.memory().announced()) < unit.generation()) {
            return new Step.Announce(change(unit, ledger, snapshot.memory()));
        }
        if (unit.suspended()) {
            return Json.tree(unit.getStatus()).path("observedGeneration").asLong(0) == unit.generation()
                    ? IDLE
                    : new Step.Rest();
        }
        Optional<ReadinessChanged> verdict = snapshot.verdict()
                .filter(heard -> counts(heard, unit) && ledger.run().phase().applied());
        if (verdict.flatMap(Statuses::phaseAfter)
                .filter(phase -> phase != ledger.run().phase())
                .isPresent()) {
            return new Step.RecordVerdict(verdict.orElseThrow());
        }
        return reconciliation(snapshot, ledger.run(), now);
    }

    /** A verdict counts only for the current run and generation. */
    public static boolean counts(ReadinessChanged verdict, Unit unit) {
        return verdict.getRunId().equals(UnitLedger.of(unit).run().id(unit))
                && verdict.getGeneration() == unit.generation();
    }

    /** Which of two verdicts that count is the one to go by. Numbers wrap around, so that none is beyond correction. */
    public static ReadinessChanged later(ReadinessChanged known, ReadinessChanged heard) {
        return known.getRunId().equals(heard.getRunId()) && heard.getSequence() - known.getSequence() < 0
                ? known
                : heard;
    }

    /** The id of the event that announces the unit's present generation, or its deletion. */
    public static String changeId(Unit unit) {
        return unit.uid() + (unit.isMarkedForDeletion() ? ".deleted" : ".generation." + unit.generation());
    }

    private static UnitChange change(Unit unit, UnitLedger ledger, Memory memory) {
        if (ledger.seenGeneration() == 0 && memory.announced() == 0) {
            return UnitChange.CREATED;
        }
        if (unit.suspended() != ledger.suspended()) {
            return unit.suspended() ? UnitChange.SUSPENDED : UnitChange.RESUMED;
        }
        return UnitChange.SPEC_EDITED;
    }

    private static Step deletion(Snapshot snapshot, Attempt last, Instant now) {
        Unit unit = snapshot.unit();
        if (!unit.holdsAnything()) {
            return new Step.Release();
        }
        boolean begun = last.trigger().equals(Trigger.DELETION.word()) && last.generation() == unit.generation();
        if (last.phase() == Phase.TERMINATING) {
            return begun && now.isBefore(last.started().plus(unit.timeout())) ? new Step.Linger() : new Step.Release();
        }
        Optional<Instant> next = snapshot.memory().next();
        if (begun
                && next.filter(now::isBefore).isPresent()
                && signalled(snapshot, last).isEmpty()) {
            return new Step.Wait(next);
        }

        // The field may say that these objects are elsewhere, or must stay.
        Step.Goal goal = unit.unsupported()
                .filter(why -> !unit.suspended())
                .<Step.Goal>map(
                        why -> new Step.Stall(
                                Conditions.UNSUPPORTED,
                                why
                                        + ", so nothing was pruned. Remove the field to prune the objects, or set spec.suspend to leave them"))
                .orElse(new Step.Remove());
        return new Step.Run(Trigger.DELETION, goal, List.of(), Optional.empty(), false, true);
    }

    private static Step reconciliation(Snapshot snapshot, Attempt last, Instant now) {
        Unit unit = snapshot.unit();
        if (snapshot.objection().isPresent()) {
            return runIfDue(snapshot, last, snapshot.objection().get(), List.of(), now);
        }
        Optional<Artifact> artifact = snapshot.source().flatMap(Source::artifact);
        if (artifact.isEmpty()) {
            Step.Block block = new Step.Block(
                    Blocker.SOURCE,
                    Result.ARTIFACT_FAILED,
                    missing(unit.sourceKey(), snapshot.source()),
                    List.of(unit.sourceKey()));
            return snapshot.source().isEmpty()
                    ? blockOnAbsent(snapshot, block, Conditions.SOURCE_NOT_FOUND, now)
                    : block(snapshot, block);
        }
        return runIfDue(snapshot, last, new Step.Apply(artifact.get()), sources(unit, snapshot.source()), now);
    }

    /** The revision that a run would apply now; none if the source has no artifact. */
    public static List<Revision> sources(Unit unit, Optional<Source> source) {
        return source
                .flatMap(Source::artifact)
                .map(artifact -> new Revision(unit.sourceKey().toString(), artifact.revision(), artifact.digest()))
                .stream()
                .toList();
    }

    /** The block, unless status already tells of it. */
    public static Step block(Snapshot snapshot, Step.Block block) {
        Unit unit = snapshot.unit();
        Attempt last = UnitLedger.of(unit).run();
        boolean told = last.phase() == Phase.BLOCKED
                && last.generation() == unit.generation()
                && unit.openRequest().isEmpty()
                && snapshot.memory().next().isPresent()
                && unit.condition(Conditions.READY)
                        .filter(ready -> block.reason().equals(ready.getReason())
                                && block.message().equals(ready.getMessage()))
                        .isPresent();
        return told ? IDLE : block;
    }

    /** What does not exist cannot report its own failure, so after a while the block takes a reason that alerts. */
    public static Step blockOnAbsent(Snapshot snapshot, Step.Block block, String overdue, Instant now) {
        Unit unit = snapshot.unit();
        Instant due = unit.condition(Conditions.READY)
                .filter(ready -> "False".equals(ready.getStatus())
                        && UnitLedger.of(unit).run().phase() == Phase.BLOCKED)
                .map(ready -> Instant.parse(ready.getLastTransitionTime()))
                .orElse(now)
                .plus(Durations.min(unit.timeout(), LONGEST_ABSENCE));
        if (!now.isBefore(due)) {
            return block(snapshot, new Step.Block(block.blocker(), overdue, block.message(), block.waitingFor()));
        }
        return block(snapshot, block) instanceof Step.Wait ? new Step.Wait(Optional.of(due)) : block;
    }

    private static Step runIfDue(Snapshot snapshot, Attempt last, Step.Goal goal, List<Revision> sources, Instant now) {
        Memory memory = snapshot.memory();
        Optional<Trigger> trigger = trigger(snapshot, last, sources, now);
        if (trigger.isEmpty()) {
            return new Step.Wait(memory.next());
        }
        if (now.isBefore(memory.holdUntil())) {
            return new Step.Wait(Optional.of(memory.holdUntil()));
        }
        Optional<String> cause = switch (trigger.get()) {
            case SPEC -> Optional.of(changeId(snapshot.unit()));
            case REVISION ->
                snapshot.source()
                        .flatMap(Source::artifact)
                        .map(artifact -> artifact.metadata().get(Artifact.EVENT_ID));
            default -> Optional.empty();
        };
        boolean partial =
                List.of(Trigger.REVISION, Trigger.DRIFT, Trigger.PRUNE).contains(trigger.get())
                        && (last.phase().applied() || last.phase() == Phase.WAITING || last.phase() == Phase.HELD)
                        && snapshot.unit().openRequest().isEmpty();
        return new Step.Run(trigger.get(), goal, sources, cause, memory.patient(now), !partial);
    }

    private static Optional<Trigger> trigger(Snapshot snapshot, Attempt last, List<Revision> sources, Instant now) {
        Unit unit = snapshot.unit();
        Optional<Instant> next = snapshot.memory().next();
        if (last.generation() != unit.generation()) {
            return Optional.of(Trigger.SPEC);
        }
        if (!last.sources().equals(sources)) {
            return Optional.of(Trigger.REVISION);
        }
        if (unit.openRequest().isPresent()) {
            return Optional.of(Trigger.REQUEST);
        }
        if (unit.actsOnVerdict()) {
            return Optional.of(Trigger.VERDICT);
        }
        if (next.isEmpty()) {
            return Optional.of(Trigger.TAKEOVER);
        }
        if (last.phase() != Phase.INTERRUPTED && now.isBefore(next.get())) {
            return signalled(snapshot, last);
        }
        return Optional.of(last.phase().applied() ? Trigger.INTERVAL : Trigger.RETRY);
    }

    /** A unit that has failed may have lacked the very Secret that has now changed, so that needs no label. */
    private static Optional<Trigger> signalled(Snapshot snapshot, Attempt last) {
        Signals signals = snapshot.signals();
        if (!snapshot.memory().marks().equals(Extensions.marks(snapshot.unit()))
                || signals.watchedChanged()
                || (signals.referenceChanged() && last.phase() == Phase.FAILED)) {
            return Optional.of(Trigger.INPUT);
        }
        if (signals.siblingsDone()) {
            return Optional.of(Trigger.PRUNE);
        }
        // With no render there is nothing to correct drift to.
        return signals.drifted()
                        && !(last.phase() == Phase.FAILED
                                && last.rendered().digest().isEmpty())
                ? Optional.of(Trigger.DRIFT)
                : Optional.empty();
    }

    private static String missing(SubjectKey key, Optional<Source> source) {
        if (source.isEmpty()) {
            return "Source '" + key + "' not found";
        }
        String cause = source.get()
                .condition(Conditions.READY)
                .filter(ready -> "False".equals(ready.getStatus()))
                .map(ready -> ": " + ready.getMessage())
                .orElse("");
        return Texts.message("Source artifact not found, waiting for " + key + cause);
    }
}
