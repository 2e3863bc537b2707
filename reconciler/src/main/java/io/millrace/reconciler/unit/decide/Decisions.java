package io.millrace.reconciler.unit.decide;

import io.millrace.events.Blocker;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.UnitChange;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Inputs;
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
import io.millrace.reconciler.gate.Gate;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.plan.Inheritance;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.plan.Signals;
import io.millrace.reconciler.plan.Trigger;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Chooses a unit's next step from a snapshot and the time. */
public final class Decisions {
    private static final Step IDLE = new Step.Wait(Optional.empty());

    private static final Duration LONGEST_ABSENCE = Duration.ofMinutes(5);

    private Decisions() {}

    public static Step next(Snapshot snapshot, Gate gates, Instant now) {
        Step step = choose(snapshot, gates, now);
        return step instanceof Step.Wait wait
                ? new Step.Wait(Stream.of(wait.until(), snapshot.lookAgain())
                        .flatMap(Optional::stream)
                        .filter(until -> !until.equals(Instant.MAX))
                        .min(Comparator.naturalOrder()))
                : step;
    }

    private static Step choose(Snapshot snapshot, Gate gates, Instant now) {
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
        Optional<Inheritance> inherited = Inheritance.unnoted(unit);
        if (inherited.isPresent()) {
            return new Step.Inherit(inherited.get());
        }
        if (unit.suspended()) {
            return Json.tree(unit.getStatus()).path("observedGeneration").asLong(0) == unit.generation()
                    ? IDLE
                    : new Step.Suspend();
        }

        Optional<ReadinessChanged> verdict = snapshot.verdict().filter(heard -> isNews(heard, unit));
        return verdict.isPresent()
                ? new Step.RecordVerdict(verdict.get())
                : reconciliation(snapshot, ledger.run(), gates, now);
    }

    /** Whether a verdict counts, and status has yet to show it. */
    public static boolean isNews(ReadinessChanged verdict, Unit unit) {
        Phase phase = UnitLedger.of(unit).run().phase();
        if (verdict.getState() == Readiness.PROGRESSING) {
            return verdict.getStuck()
                    && phase == Phase.CHECKING
                    && counts(verdict, unit)
                    && unit.condition(Conditions.READY)
                            .filter(ready -> "Unknown".equals(ready.getStatus())
                                    && !Texts.message(verdict.getMessage()).equals(ready.getMessage()))
                            .isPresent();
        }
        return counts(verdict, unit)
                && phase.applied()
                && Statuses.phaseAfter(verdict)
                        .filter(next -> next != phase || hasOtherWords(verdict, unit))
                        .isPresent();
    }

    private static boolean hasOtherWords(ReadinessChanged verdict, Unit unit) {
        return verdict.getState() != Readiness.READY
                && unit.condition(Conditions.READY)
                        .filter(ready -> Conditions.HEALTH_CHECK_FAILED.equals(ready.getReason())
                                && !Texts.message(verdict.getMessage()).equals(ready.getMessage()))
                        .isPresent();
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

    private static UnitChange change(Unit unit, UnitLedger ledger, UnitMemory memory) {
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
            return begun
                            && snapshot.terminating()
                            && now.isBefore(last.started().plus(unit.timeout()))
                    ? IDLE
                    : new Step.Release();
        }
        Optional<Instant> next = snapshot.memory().next();
        if (!isStirred(snapshot) && snapshot.memory().isHeld(unit, List.of(), now)) {
            return new Step.Wait(Optional.of(snapshot.memory().holdUntil()));
        }
        if (begun
                && next.filter(now::isBefore).isPresent()
                && signalled(snapshot, last).isEmpty()) {
            return new Step.Wait(next);
        }

        // The field may say that these objects are elsewhere, or must stay.
        Step.Goal goal = unit.unsupported()
                .filter(why -> !unit.suspended() && unit.hasSource())
                .<Step.Goal>map(
                        why -> new Step.Stall(
                                new Ruling.Stall(
                                        Conditions.UNSUPPORTED,
                                        why
                                                + ", so nothing was pruned. Remove the field to prune the objects, or set spec.suspend to leave them")))
                .orElse(new Step.Remove());
        return new Step.Run(Trigger.DELETION, goal, List.of(), Optional.empty(), false, true);
    }

    private static Step reconciliation(Snapshot snapshot, Attempt last, Gate gates, Instant now) {
        if (snapshot.objection().isPresent()) {
            return runIfDue(snapshot, last, new Step.Stall(snapshot.objection().get()), List.of(), now);
        }
        // A rollback must work whatever has become of the source and the dependencies.
        if (snapshot.pin().isPresent()) {
            return runIfDue(snapshot, last, new Step.Return(snapshot.pin().get()), last.sources(), now);
        }
        SourceState state = snapshot.sourceState();
        if (state instanceof SourceState.Outdated) {
            return new Step.WriteSource();
        }
        if (state instanceof SourceState.Pending pending) {
            return new Step.Wait(Optional.of(pending.retryAt()));
        }
        if (snapshot.specHeld()) {
            String why = state instanceof SourceState.Behind behind
                    ? behind.block().message()
                    : missing(snapshot.unit().sourceKey(), snapshot.source());
            return runIfDue(snapshot, last, new Step.Lack(why), last.sources(), now);
        }
        Step step = withSource(snapshot, last, now);
        if (state instanceof SourceState.Behind behind && (behind.failed() || !(step instanceof Step.Wait))) {
            return block(snapshot, behind.block(), now);
        }
        return step instanceof Step.Run run ? gated(snapshot, run, gates, now) : step;
    }

    private static Step withSource(Snapshot snapshot, Attempt last, Instant now) {
        Unit unit = snapshot.unit();
        Optional<Artifact> artifact = snapshot.source().flatMap(Source::artifact);
        if (!unit.hasSource() || artifact.isPresent()) {
            return runIfDue(
                    snapshot,
                    last,
                    new Step.Apply(artifact),
                    unit.hasSource() ? Lineage.revisions(unit, snapshot.source()) : last.sources(),
                    now);
        }
        Ruling.Block block = new Ruling.Block(
                Blocker.SOURCE,
                Result.ARTIFACT_FAILED,
                missing(unit.sourceKey(), snapshot.source()),
                List.of(unit.sourceKey()));
        return block(snapshot, snapshot.source().isEmpty() ? block.overdueAs(Conditions.SOURCE_NOT_FOUND) : block, now);
    }

    /** The run, or what a gate puts in its place. */
    private static Step gated(Snapshot snapshot, Step.Run run, Gate gates, Instant now) {
        Ruling ruling = gates.beforePlan(new Gate.Request(
                        snapshot.unit(), run.trigger(), run.full(), run.sources(), snapshot.unready(), now))
                .orElse(null);
        if (ruling instanceof Ruling.Block block) {
            return block(snapshot, block, now);
        }
        if (ruling instanceof Ruling.Delay delay) {
            return new Step.Wait(delay.until());
        }
        return ruling instanceof Ruling.Stall stall
                ? new Step.Run(run.trigger(), new Step.Stall(stall), run.sources(), run.causedBy(), false, true)
                : run;
    }

    /** The block, unless status already tells of it. */
    private static Step block(Snapshot snapshot, Ruling.Block given, Instant now) {
        Unit unit = snapshot.unit();
        Ruling.Block block = given;
        if (!given.overdueReason().isEmpty()) {
            Instant due = unit.condition(unit.readyCondition())
                    .filter(ready -> "False".equals(ready.getStatus())
                            && UnitLedger.of(unit).run().phase() == Phase.BLOCKED)
                    .map(ready -> Instant.parse(ready.getLastTransitionTime()))
                    .orElse(now)
                    .plus(Durations.min(unit.timeout(), LONGEST_ABSENCE));
            block = now.isBefore(due)
                    ? given.until(due)
                    : new Ruling.Block(given.blocker(), given.overdueReason(), given.message(), given.waitingFor());
        }
        if (snapshot.memory().next().isEmpty() || !Statuses.showsBlock(unit, block)) {
            return new Step.Block(block);
        }
        UnitLedger wanting = Statuses.wanting(unit, unit.ledger(), Lineage.revisions(unit, snapshot.source()));
        return wanting.equals(unit.ledger()) ? new Step.Wait(block.until()) : new Step.WriteLedger(wanting);
    }

    private static Step runIfDue(Snapshot snapshot, Attempt last, Step.Goal goal, List<Revision> sources, Instant now) {
        UnitMemory memory = snapshot.memory();
        Optional<Trigger> trigger = trigger(snapshot, last, sources, now);
        if (trigger.isEmpty()) {
            return new Step.Wait(memory.next());
        }
        if (!isStirred(snapshot) && memory.isHeld(snapshot.unit(), sources, now)) {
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

    /** A plan that is held may be another one by now, or its gate may have opened. */
    private static boolean isStirred(Snapshot snapshot) {
        return snapshot.unit().held().isPresent()
                && (snapshot.signals().drifted() || snapshot.signals().watchedChanged());
    }

    /** Whether the last run has seen these sources, though it may have been held at others. */
    private static boolean hasSeen(Unit unit, Attempt last, List<Revision> sources) {
        Inputs wanted = unit.ledger().wanted();
        return sources.equals(
                wanted != null && unit.isHeldBack() && last.phase() != Phase.BLOCKED
                        ? wanted.sources()
                        : last.sources());
    }

    private static Optional<Trigger> trigger(Snapshot snapshot, Attempt last, List<Revision> sources, Instant now) {
        Unit unit = snapshot.unit();
        Optional<Instant> next = snapshot.memory().next();
        if (last.generation() != unit.generation()) {
            return Optional.of(Trigger.SPEC);
        }
        if (snapshot.pin().isEmpty() && unit.hasSource() && !hasSeen(unit, last, sources)) {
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
        if (!snapshot.memory().marks().equals(snapshot.unit().marks())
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
