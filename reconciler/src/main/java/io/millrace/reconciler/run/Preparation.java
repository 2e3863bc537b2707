package io.millrace.reconciler.run;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.cel.Expression;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.fields.PrivateFields;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Rendered;
import io.millrace.platform.rules.CustomRules;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.artifact.ArtifactCache;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.decide.Step;
import io.millrace.reconciler.decide.Trigger;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.plan.Depth;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Planner;
import io.millrace.reconciler.plan.Scope;
import io.millrace.reconciler.plan.Wanted;
import io.millrace.reconciler.remote.RemoteBases;
import io.millrace.reconciler.render.Renders;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The part of a run that changes nothing: it finds the unit's access, renders, plans, and asks whether it may prune. */
final class Preparation<T extends Unit> {
    private static final Logger LOG = LoggerFactory.getLogger(Preparation.class);

    private final Workshop shop;
    private final Renders<T> renders;
    private final T unit;
    private final Step.Run step;
    private final Mask mask;
    private final PruneCheck<T> check;
    private @Nullable Scope scope;
    private Rendered rendered = Rendered.NONE;
    private Optional<Set<String>> privateFields = Optional.empty();
    private boolean namespaceEnding;

    Preparation(Workshop shop, Renders<T> renders, T unit, Step.Run step, Mask mask, PruneCheck<T> check) {
        this.check = check;
        this.shop = shop;
        this.renders = renders;
        this.unit = unit;
        this.step = step;
        this.mask = mask;
    }

    /** The plan; empty if the run is put off. */
    Optional<Plan> plan() throws RunFailure, IOException, InterruptedException {
        if (step.goal() instanceof Step.Stall stall) {
            throw new RunFailure(stall.reason(), stall.message(), Result.Retry.NEVER);
        }
        shop.tracker().follow(unit, Tracker.Purpose.REFERENCES, shop.home(), unit.references());
        try {
            return step.goal() instanceof Step.Apply apply ? applying(apply.artifact()) : Optional.of(removing());
        } catch (ApiException e) {
            if (isHopeless(e)) {
                return Optional.of(Plan.orphaning(unit.inventory(), Texts.message(Texts.describe(e))));
            }
            throw new RunFailure(
                    Result.RECONCILIATION_FAILED,
                    Texts.describe(e),
                    e.passing() ? Result.Retry.SOON : Result.Retry.AT_INTERVAL);
        }
    }

    Scope scope() {
        return requireNonNull(scope);
    }

    /** Adds the render's private fields to those that status has. With {@code alone}, no other render's values are live. */
    StatusEdit notePrivateFields(StatusEdit edit, boolean alone) {
        PrivateFields known = PrivateFields.of(unit);
        Set<String> former = alone ? Set.of() : known.form("").orElse(Set.of());
        return privateFields
                .map(marks -> known.with(
                                "",
                                Stream.concat(former.stream(), marks.stream()).collect(Collectors.toSet()))
                        .writeTo(edit))
                .orElse(edit);
    }

    Rendered rendered() {
        return rendered;
    }

    /** A namespace that is being deleted takes the unit's rights with it, and they cannot be given back. */
    boolean isHopeless(ApiException error) {
        return namespaceEnding
                && (!error.passing()
                        || Instant.parse(unit.getMetadata().getDeletionTimestamp())
                                .plus(unit.timeout())
                                .isBefore(shop.clock().instant()));
    }

    private Optional<Plan> applying(Artifact artifact) throws RunFailure, IOException, InterruptedException {
        try {
            CustomRules.check(unit.healthExpressions());
        } catch (Expression.Failure e) {
            throw new RunFailure(Result.INVALID_CEL, "spec.healthCheckExprs: " + e.getMessage(), Result.Retry.NEVER);
        }
        scope = shop.scope(unit, mask);
        Renders.Render render = render(artifact).orElse(null);
        if (render == null) {
            return Optional.empty();
        }
        rendered = new Rendered(
                render.digest(),
                Texts.cap(artifact.metadata().getOrDefault(Artifact.ORIGIN_REVISION, ""), 1024),
                UnitLedger.bounded(render.objects().stream()
                        .filter(Wanted::isFleeting)
                        .map(ObjectId::of)
                        .toList()),
                shop.identities().describe(unit));
        privateFields = Optional.of(render.privateFields())
                .filter(marks -> !marks.isEmpty()
                        || unit.condition(PrivateFields.CONDITION).isPresent()
                        || render.objects().stream()
                                .map(ObjectId::of)
                                .anyMatch(id -> id.isUnit() || id.is("", "ConfigMap")));
        Plan plan = new Planner(scope)
                .plan(
                        render.objects(),
                        Depth.of(step, render.is(UnitLedger.of(unit).applied())));
        return Optional.of(gated(plan, artifact.revision()));
    }

    private Optional<Renders.Render> render(Artifact artifact) throws RunFailure, InterruptedException {
        if (List.of(Trigger.DRIFT, Trigger.PRUNE).contains(step.trigger()) && !step.full()) {
            Optional<Renders.Render> latest = renders.latest(unit, artifact, mask);
            if (latest.isPresent()) {
                return latest;
            }
        }
        ArtifactCache.Lease lease;
        try {
            lease = shop.artifacts().lease(unit.sourceKey(), artifact);
        } catch (IOException e) {
            if (step.patient()) {
                LOG.debug("Put off: {}", Texts.describe(e));
                return Optional.empty();
            }
            throw new RunFailure(Result.ARTIFACT_FAILED, Texts.describe(e), Result.Retry.SOON);
        }
        try (lease) {
            return Optional.of(renders.render(unit, artifact, lease, mask));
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

    private Plan removing() throws RunFailure, IOException, InterruptedException {
        Optional<String> kept =
                unit.suspended() ? Optional.of("the unit was deleted while suspended") : unit.keepsObjects();
        if (kept.isEmpty()) {
            kept = shop.identities()
                    .missingAccount(unit)
                    .map(account -> account + " is gone, so there is nobody to delete it as");
        }
        if (kept.isPresent()) {
            return Plan.orphaning(unit.inventory(), kept.get());
        }
        namespaceEnding = shop.namespaceIsEnding(unit);
        scope = shop.scope(unit, mask);
        Plan plan = new Planner(scope).plan(List.of(), Depth.FULL);
        Plan gated = gated(plan, unit.lastAppliedRevision().orElse("deletion"));
        return namespaceEnding && gated.hold().isPresent()
                ? plan.sparing("the prune is over its limit, and the unit's namespace is being deleted")
                : gated;
    }

    private Plan gated(Plan plan, String revision) throws IOException, InterruptedException {
        boolean deleted = unit.isMarkedForDeletion();
        PruneCheck.Kept kept = new PruneCheck.Kept(
                Stream.concat(plan.in(Wanted.State.SAME), plan.in(Wanted.State.DIFFERS))
                        .map(Wanted::id)
                        .toList(),
                plan.in(Wanted.State.DIFFERS).map(Wanted::id).toList());
        return check.ask(
                        plan.deletes(),
                        revision,
                        kept,
                        deleted ? PruneCheck.Patience.BLOCKS : PruneCheck.Patience.MAY_DEFER,
                        !deleted && plan.stages().isEmpty())
                .map(plan::holding)
                .orElse(plan);
    }
}
