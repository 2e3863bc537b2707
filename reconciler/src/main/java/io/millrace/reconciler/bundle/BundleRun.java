package io.millrace.reconciler.bundle;

import com.google.common.collect.Lists;
import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.events.ObjectRef;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.apply.Lanes;
import io.millrace.reconciler.bundle.decide.BundleStatus;
import io.millrace.reconciler.bundle.decide.Ca;
import io.millrace.reconciler.bundle.decide.Trust;
import io.millrace.reconciler.bundle.decide.TrustLedger;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.plan.Trigger;
import io.millrace.reconciler.unit.Run;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import tools.jackson.databind.node.ObjectNode;

/** One run of a Bundle: it reads the sources and the targets, and writes those that differ. */
final class BundleRun implements Run<Bundle> {

    private static final int MAX_FAILURES = 20;

    private Optional<TargetChanges> planned = Optional.empty();
    private Optional<Hold> hold = Optional.empty();
    private final ReadSet reads = new ReadSet();
    private final Bundle bundle;
    private final Trigger asked;
    private final Optional<Trust.Offer> saved;
    private final BundleWatches watches;
    private final TargetPlanner planner;
    private final TargetApi targets;
    private final BundleMemory memory;
    private final ObjectStates states;
    private final Clock clock;

    BundleRun(
            Bundle bundle,
            Trigger asked,
            Optional<Trust.Offer> saved,
            BundleWatches watches,
            TargetPlanner planner,
            TargetApi targets,
            BundleMemory memory,
            ObjectStates states,
            Clock clock) {
        this.bundle = bundle;
        this.asked = asked;
        this.saved = saved;
        this.watches = watches;
        this.planner = planner;
        this.targets = targets;
        this.memory = memory;
        this.states = states;
        this.clock = clock;
    }

    @Override
    public Optional<Plan> plan() throws RunFailure, IOException, InterruptedException {
        watches.start();
        planned = Optional.of(planner.plan(reads, saved));
        return planned.map(changes -> changes.plan(bundle));
    }

    @Override
    public Plan hold(Hold held) {
        hold = Optional.of(held);
        planned = planned.map(TargetChanges::withoutRemovals);
        return planned.orElseThrow().plan(bundle);
    }

    @Override
    public ReadSet reads() {
        return reads;
    }

    @Override
    public Attempt describe(Attempt attempt) {
        boolean newCertificates = planned.stream()
                .flatMap(changes -> changes.trust().moves().stream())
                .anyMatch(move -> move.action() != Action.ADOPTED);
        String revision = planned.map(TargetChanges::revision).orElse("");
        Trigger trigger = BundleStatus.trigger(
                bundle,
                asked,
                newCertificates,
                planned.map(TargetChanges::actions).orElse(Set.of()));
        return attempt.from(
                        trigger.word(),
                        revision.isEmpty()
                                ? List.of()
                                : List.of(new UnitLedger.Revision(
                                        bundle.sourceKey().toString(), revision, revision)))
                .of(new UnitLedger.Rendered(revision, "", List.of(), ""));
    }

    @Override
    public String fingerprint() {
        return planner.inputs().map(BundleInputs::fingerprint).orElse("");
    }

    @Override
    public Optional<ObjectNode> save() {
        return planner.inputs().map(BundleInputs::save);
    }

    /** A certificate that leaves the sources is removed, at once or after its grace. */
    @Override
    public boolean removesMore() {
        Set<String> offered = planner.inputs().stream()
                .flatMap(inputs -> inputs.offer().all())
                .map(Ca::id)
                .collect(Collectors.toSet());
        return TrustLedger.of(bundle).certificates().entrySet().stream()
                .anyMatch(held -> held.getValue() == 0 && !offered.contains(held.getKey()));
    }

    @Override
    public Result write(Journal journal) throws IOException, InterruptedException {
        TargetChanges changes = planned.orElseThrow();
        // Status has a certificate before any target does, so that no crash can rob it of its grace.
        if (!changes.isDeletion()) {
            record(changes.trust(), journal);
        }
        TargetWriter writer = new TargetWriter(bundle, changes, targets.api(), memory, states, journal, clock);
        List<RunFailure> failures = new ArrayList<>();
        for (List<TargetChange> batch : Lists.partition(
                changes.all().stream()
                        .filter(change -> !(change instanceof TargetChange.Keep))
                        .toList(),
                Lanes.BATCH)) {
            if (changes.hasNews() && journal.isOvertaken()) {
                return new Result.Overtaken();
            }
            List<TargetWriter.Done> written = targets.each(batch, writer::perform);
            journal.publish(
                    written.stream().flatMap(done -> done.changes().stream()).toList());
            for (TargetWriter.Done done : written) {
                done.learn().run();
                done.failure().ifPresent(failures::add);
            }
            if (writer.wasOvertaken()) {
                return new Result.Overtaken();
            }
        }
        // A deleted Bundle's certificates are trusted for as long as a target is left.
        if (changes.isDeletion() && failures.isEmpty()) {
            record(changes.trust(), journal);
        }
        return resultOf(failures);
    }

    @Override
    public boolean isOutdated(Optional<Artifact> newest) throws InterruptedException {
        return planner.isOutdated();
    }

    private static void record(Trust trust, Journal journal) throws IOException, InterruptedException {
        if (trust.hasNews()) {
            journal.note(notes(trust, journal.runId()));
            journal.amend(trust.ledger()::writeTo);
        }
    }

    /** A certificate counts as an object of the Bundle, so that history can tell which it held at any time. */
    private static List<Journal.Note> notes(Trust trust, String runId) {
        List<Journal.Note> notes = new ArrayList<>();
        for (Trust.Move move : trust.moves()) {
            ObjectRef certificate = new ObjectRef("millrace.io", "v1", "TrustedCertificate", "", move.id());
            notes.add(new Journal.Note(
                    "certificate." + move.id(),
                    new ObjectChanged(
                            runId,
                            move.action(),
                            certificate,
                            null,
                            null,
                            List.of(),
                            List.of(),
                            false,
                            move.message(),
                            List.of()),
                    move.action() == Action.ADOPTED ? "" : move.message()));
        }
        trust.warnings().forEach((name, warning) -> notes.add(new Journal.Note("warning." + name, warning, "")));
        return notes;
    }

    private Result resultOf(List<RunFailure> failures) {
        try {
            RunFailure.throwAll(failures.subList(0, Math.min(failures.size(), MAX_FAILURES)));
            return hold.<Result>map(held -> new Result.Held(held, List.of()))
                    .orElse(new Result.Done(List.of(), List.of(), false));
        } catch (RunFailure e) {
            return e.result(message -> failures.size() > MAX_FAILURES
                    ? failures.size() + " targets failed, among them:\n" + message
                    : message);
        }
    }

    @Override
    public Attempt applied(Attempt attempt, Result.Done done, Instant now) {
        return attempt.in(UnitLedger.Phase.READY);
    }

    /** A run that stopped early has not told the log of every target. */
    @Override
    public boolean hasBaselined(Result result) {
        return planned.isPresent() && !(result instanceof Result.Overtaken);
    }

    @Override
    public StatusEdit finished(StatusEdit edit, Attempt closed, Result result) {
        planned.ifPresent(changes -> edit.text("defaultCAVersion", changes.defaultsVersion()));
        return BundleStatus.finished(edit, bundle, result);
    }

    /** They count targets. */
    @Override
    public Totals totals() {
        long unchanged = planned.stream()
                .flatMap(changes -> changes.all().stream())
                .filter(change -> change instanceof TargetChange.Keep || change instanceof TargetChange.Adopt)
                .count();
        return new Totals((int) unchanged, 0, BundleStatus.SYNCED);
    }

    @Override
    public Optional<Instant> expiry() {
        return planned.flatMap(changes -> changes.trust().until());
    }
}
