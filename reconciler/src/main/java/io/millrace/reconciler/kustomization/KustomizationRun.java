package io.millrace.reconciler.kustomization;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.fields.PrivateFields;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.resource.UnitLedger.Rendered;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.apply.ChangeSet;
import io.millrace.reconciler.apply.Depth;
import io.millrace.reconciler.apply.DesiredObject;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.gate.Rollbacks;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Prune;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.plan.Trigger;
import io.millrace.reconciler.remote.RemoteBases;
import io.millrace.reconciler.render.Renders;
import io.millrace.reconciler.unit.Deletions;
import io.millrace.reconciler.unit.Run;
import io.millrace.reconciler.unit.StatusSize;
import io.millrace.reconciler.unit.decide.Step;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One run of a Kustomization: it renders, compares, and writes what differs. */
final class KustomizationRun implements Run<Kustomization> {
    private static final Logger LOG = LoggerFactory.getLogger(KustomizationRun.class);

    private @Nullable ResourceManager manager;
    private @Nullable ChangeSet changes;
    private Optional<Prune> prune = Optional.empty();
    /** Why a deleted unit leaves all of its objects behind. */
    private Optional<String> orphaning = Optional.empty();

    private Rendered rendered = Rendered.NONE;
    private Renders.@Nullable Render render;
    private Optional<Set<String>> privateFields = Optional.empty();
    private boolean namespaceEnding;
    private boolean ungated;
    private @Nullable NewerRenders newer;

    private final ReadSet reads = new ReadSet();
    private final Kustomization unit;
    private final Step.Run step;
    private final boolean baselined;
    private final Mask mask;
    private final Renders<Kustomization> renders;
    private final Artifacts artifacts;
    private final ResourceManager.Factory managers;
    private final Deletions deletions;
    private final Tracker tracker;
    private final Peers peers;
    private final Clock clock;

    KustomizationRun(
            Kustomization unit,
            Step.Run step,
            boolean baselined,
            Mask mask,
            Renders<Kustomization> renders,
            Artifacts artifacts,
            ResourceManager.Factory managers,
            Deletions deletions,
            Tracker tracker,
            Peers peers,
            Clock clock) {
        this.unit = unit;
        this.step = step;
        this.baselined = baselined;
        this.mask = mask;
        this.renders = renders;
        this.artifacts = artifacts;
        this.managers = managers;
        this.deletions = deletions;
        this.tracker = tracker;
        this.peers = peers;
        this.clock = clock;
    }

    @Override
    public void ungated() {
        ungated = true;
    }

    @Override
    public Optional<Plan> plan() throws RunFailure, IOException, InterruptedException {
        try {
            if (step.goal() instanceof Step.Restore restore) {
                planRestore(restore);
            } else if (!(step.goal() instanceof Step.Apply apply)) {
                planRemoval();
            } else if (!planApply(apply.artifact().orElseThrow())) {
                return Optional.empty();
            }
        } catch (ApiException e) {
            if (!isHopeless(e)) {
                throw new RunFailure(
                        Result.RECONCILIATION_FAILED,
                        Texts.describe(e),
                        e.passing() ? Result.Retry.SOON : Result.Retry.AT_INTERVAL);
            }
            orphaning = Optional.of(Texts.message(Texts.describe(e)));
        }
        return Optional.of(current());
    }

    /** False if an input has yet to arrive. */
    private boolean planApply(Artifact artifact) throws RunFailure, IOException, InterruptedException {
        manager = managers.open(unit, mask);
        Renders.Render made = render(artifact).orElse(null);
        if (made == null) {
            return false;
        }
        newer = new NewerRenders(unit, artifact, renders, artifacts, tracker.of(unit), manager);
        compare(
                made,
                artifact.revision(),
                artifact.origin(),
                Depth.of(
                                step.trigger(),
                                step.full(),
                                made.is(UnitLedger.of(unit).applied()))
                        .presuming(ungated
                                && baselined
                                && UnitLedger.of(unit).run().phase() == UnitLedger.Phase.READY),
                id -> false);
        return true;
    }

    private void planRestore(Step.Restore goal) throws RunFailure, IOException, InterruptedException {
        manager = managers.open(unit, mask);
        JsonNode saved = goal.saved().orElseThrow();
        Renders.Render restored = renders.restore(unit.key(), saved, mask);
        String applied = UnitLedger.of(unit).applied();
        compare(
                restored,
                goal.version().revision(),
                Json.text(saved, "/origin"),
                Depth.restoring(
                        step.trigger(),
                        restored.is(applied) || goal.version().inputs().digest().equals(applied)),
                id -> goal.back() && Rollbacks.spares(id, peers));
    }

    private void compare(Renders.Render render, String revision, String origin, Depth depth, Predicate<ObjectId> spared)
            throws RunFailure, InterruptedException {
        this.render = render;
        reads.rendered(render.objects(), render.contentDigest());
        rendered = new Rendered(
                render.digest(),
                origin,
                UnitLedger.bounded(render.objects().stream()
                        .filter(DesiredObject::isFleeting)
                        .map(ObjectId::of)
                        .toList()),
                "");
        privateFields = Optional.of(render.privateFields())
                .filter(marks -> !marks.isEmpty()
                        || unit.condition(PrivateFields.CONDITION).isPresent()
                        || render.objects().stream()
                                .map(ObjectId::of)
                                .anyMatch(id -> id.isUnit() || id.is("", "ConfigMap")));
        StatusSize.check(unit, render.objects().stream().map(ObjectId::of).toList());
        ChangeSet found =
                requireNonNull(manager).compare(render.objects(), depth).sparing(spared, Rollbacks.SPARED);
        List<ObjectId> written =
                found.in(DesiredObject.State.DIFFERS).map(DesiredObject::id).toList();
        List<ObjectId> kept = Stream.concat(found.in(DesiredObject.State.SAME).map(DesiredObject::id), written.stream())
                .toList();
        changes = found;
        prune = Optional.of(Prune.of(unit, found.deletes(), kept, written, revision, Prune.Mode.MAY_DEFER)
                .emptiedIf(found.stages().isEmpty()));
    }

    private Optional<Renders.Render> render(Artifact artifact) throws RunFailure, InterruptedException {
        if (List.of(Trigger.DRIFT, Trigger.PRUNE).contains(step.trigger()) && !step.full()) {
            Optional<Renders.Render> latest = renders.latest(unit, artifact, mask);
            if (latest.isPresent()) {
                return latest;
            }
        }
        Artifacts.Lease lease;
        try {
            lease = artifacts.lease(unit.sourceKey(), artifact);
        } catch (IOException e) {
            if (step.patient()) {
                LOG.debug("Put off: {}", Texts.describe(e));
                return Optional.empty();
            }
            throw new RunFailure(Result.ARTIFACT_FAILED, Texts.describe(e), Result.Retry.SOON);
        }
        try (lease) {
            return Optional.of(renders.render(unit, artifact, lease, reads, mask));
        } catch (RemoteBases.Pending e) {
            return Optional.empty();
        } catch (IOException e) {
            throw new RunFailure(
                    Result.BUILD_FAILED,
                    "the build's files cannot be read or written: "
                            + e.getClass().getSimpleName(),
                    Result.Retry.SOON);
        }
    }

    private void planRemoval() throws RunFailure, IOException, InterruptedException {
        orphaning = deletions.objection(unit, unit.keepsObjects());
        if (orphaning.isEmpty()) {
            namespaceEnding = deletions.namespaceIsEnding(unit);
            manager = managers.open(unit, mask);
            changes = manager.compare(List.of(), Depth.FULL);
            prune = Optional.of(Prune.of(
                    unit, changes.deletes(), List.of(), List.of(), Prune.lastRevision(unit), Prune.Mode.BLOCKS));
        }
    }

    private boolean isHopeless(ApiException error) {
        return namespaceEnding && deletions.isFinal(unit, error);
    }

    private Plan current() {
        return changes == null
                ? Plan.of(List.of())
                : changes.plan(unit, baselined)
                        .adding(changes.inventory())
                        .pruning(prune.orElseThrow())
                        .named(rendered.digest());
    }

    @Override
    public Plan hold(Hold hold) {
        changes = namespaceEnding
                ? requireNonNull(changes)
                        .sparing(id -> true, "the prune is over its limit, and the unit's namespace is being deleted")
                : requireNonNull(changes).holding(hold);
        return current();
    }

    @Override
    public ReadSet reads() {
        return reads;
    }

    @Override
    public Attempt describe(Attempt attempt) {
        return attempt.of(rendered);
    }

    @Override
    public String fingerprint() {
        return render == null ? "" : render.contentDigest();
    }

    @Override
    public Optional<ObjectNode> save() {
        return Optional.ofNullable(render).map(made -> Renders.save(made, mask).put("origin", rendered.origin()));
    }

    /** A plan that is cut short has not looked at what leaves the unit. */
    @Override
    public boolean removesMore() {
        return render != null
                && changes != null
                && changes.cutShort().isPresent()
                && unit.keepsObjects().isEmpty()
                && !render.objects().stream()
                        .map(object -> ObjectId.of(object).inventoryId())
                        .collect(Collectors.toSet())
                        .containsAll(unit.inventory().stream()
                                .map(ObjectId::inventoryId)
                                .toList());
    }

    @Override
    public StatusEdit claimed(StatusEdit edit, Attempt attempt) {
        return notePrivateFields(
                current().writes().isEmpty() ? edit : KustomizationStatus.writing(edit, attempt), false);
    }

    @Override
    public Result write(Journal journal) throws RunFailure, IOException, InterruptedException {
        if (changes == null) {
            return Deletions.orphan(unit, orphaning.orElseThrow(), journal);
        }
        changes.in(DesiredObject.State.SAME)
                .forEach(entry -> journal.unproven().found(entry.live().orElseThrow()));
        journal.unproven()
                .drop(changes.wanted()
                        .filter(entry -> Controls.ignored(entry.rendered()))
                        .map(DesiredObject::id)
                        .toList());
        changes.hold().map(Hold::objects).ifPresent(journal.unproven()::drop);
        return requireNonNull(manager).write(changes, baselined, journal, this::isHopeless);
    }

    @Override
    public boolean isOutdated(Optional<Artifact> newest) throws InterruptedException {
        return newer != null && newest.isPresent() && newer.differ(newest.get());
    }

    @Override
    public Attempt applied(Attempt attempt, Result.Done done, Instant now) {
        return KustomizationStatus.applied(unit, attempt, done, now);
    }

    @Override
    public boolean hasBaselined(Result result) {
        return changes == null ? orphaning.isPresent() : changes.cutShort().isEmpty();
    }

    @Override
    public StatusEdit finished(StatusEdit edit, Attempt closed, Result result) {
        if (result instanceof Result.Overtaken && changes != null) {
            // The claim has also listed objects that the run never came to make.
            edit.inventory(Stream.concat(
                            unit.inventory().stream(),
                            changes.wanted()
                                    .filter(entry -> entry.live().isPresent()
                                            || tracker.of(unit)
                                                    .wasApplied(entry.id(), "")
                                                    .isPresent())
                                    .map(DesiredObject::id))
                    .collect(Collectors.toMap(ObjectId::inventoryId, id -> id, (old, now) -> now))
                    .values());
        }
        boolean whole = changes != null
                && changes.hold().isEmpty()
                && unit.ignoreRules().isEmpty()
                && changes.wanted()
                        .allMatch(entry -> entry.state() == DesiredObject.State.SAME
                                || entry.state() == DesiredObject.State.DIFFERS);
        return notePrivateFields(
                KustomizationStatus.finished(edit, unit, closed, result), whole && result instanceof Result.Done);
    }

    /** Adds the render's private fields to those that status has. With {@code alone}, no other render's values are live. */
    private StatusEdit notePrivateFields(StatusEdit edit, boolean alone) {
        PrivateFields known = PrivateFields.of(unit);
        Set<String> former = alone ? Set.of() : known.form("").orElse(Set.of());
        return privateFields
                .map(marks -> known.with(
                                "",
                                Stream.concat(former.stream(), marks.stream()).collect(Collectors.toSet()))
                        .writeTo(edit))
                .orElse(edit);
    }

    @Override
    public StatusEdit counted(StatusEdit edit, Attempt closed, Result result, Instant now) {
        return KustomizationStatus.counted(edit, unit, closed, result, now);
    }

    @Override
    public Totals totals() {
        ChangeSet found = requireNonNullElse(changes, ChangeSet.NOTHING);
        return new Totals(
                (int) found.in(DesiredObject.State.SAME).count(),
                (int) (found.in(DesiredObject.State.SKIPPED).count()
                        + found.in(DesiredObject.State.TOLERATED).count()),
                Conditions.RECONCILIATION_SUCCEEDED);
    }

    @Override
    public void ended(Kustomization after, Result result) throws InterruptedException {
        if (!(result instanceof Result.Done done)) {
            return;
        }
        if (!(step.goal() instanceof Step.Restore)) {
            renders.applied(unit.key());
        }
        if (!unit.isMarkedForDeletion()) {
            requireNonNull(manager)
                    .watch(Stream.of(
                                    done.inventory(),
                                    done.skipped(),
                                    UnitLedger.of(after).pending().strays(clock.instant()))
                            .flatMap(List::stream)
                            .toList());
        }
        // Another unit that renders such an object has been leaving it alone.
        for (ObjectId id : changes == null
                ? unit.inventory()
                : changes.leaving().stream().map(ChangeSet.Leaving::id).toList()) {
            peers.alsoListing(unit, id).forEach(other -> tracker.doubt(other.key(), id));
        }
    }
}
