package io.millrace.reconciler.helm;

import io.millrace.events.Action;
import io.millrace.platform.cel.Expression;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmStatus;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.resource.UnitLedger.Rendered;
import io.millrace.platform.rules.CustomRules;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.artifact.ArtifactCache;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decide.Hold;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.decide.Statuses;
import io.millrace.reconciler.decide.Step;
import io.millrace.reconciler.decide.Trigger;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.helm.decide.Desired;
import io.millrace.reconciler.helm.decide.HelmStatuses;
import io.millrace.reconciler.helm.decide.Move;
import io.millrace.reconciler.helm.decide.Moves;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.Standing;
import io.millrace.reconciler.plan.Scope;
import io.millrace.reconciler.plan.Wanted;
import io.millrace.reconciler.run.OpenRun;
import io.millrace.reconciler.run.PruneCheck;
import io.millrace.reconciler.run.Workshop;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import tools.jackson.databind.node.ObjectNode;

/** One run of a HelmRelease: it reads what is wanted and what Helm has stored, makes one move, and records it. */
final class HelmRun {
    private final Workshop shop;
    private final HelmRunner.Means means;
    private final HelmRelease unit;
    private final Step.Run step;
    private final Mask mask;
    private final OpenRun<HelmRelease> run;
    private final Standing standing;
    private final Secrecy secrecy;
    private Move move = new Move.Keep();
    private List<ObjectNode> objects = List.of();

    HelmRun(
            Workshop shop,
            HelmRunner.Means means,
            HelmRelease unit,
            Step.Run step,
            Mask mask,
            OpenRun<HelmRelease> run) {
        this.shop = shop;
        this.means = means;
        this.unit = unit;
        this.step = step;
        this.mask = mask;
        this.run = run;
        this.standing = new Standing(unit);
        this.secrecy = new Secrecy(unit, mask);
    }

    Result perform() throws IOException, InterruptedException {
        Result result;
        try {
            if (step.goal() instanceof Step.Stall stall) {
                throw new RunFailure(stall.reason(), stall.message(), Result.Retry.NEVER);
            }
            shop.tracker().follow(unit, Tracker.Purpose.REFERENCES, shop.home(), unit.references());
            result = step.goal() instanceof Step.Apply apply ? apply(apply.artifact()) : remove();
        } catch (RunFailure e) {
            result = e.result(mask::hide);
        } catch (Expression.Failure e) {
            result = new Result.Failed(
                    Result.INVALID_CEL, "spec.healthCheckExprs: " + e.getMessage(), Result.Retry.NEVER);
        } catch (ApiException e) {
            // Helm may have written what could not be read back. The run stays open, and is closed as interrupted.
            if (run.claimed() && e.passing()) {
                throw e;
            }
            result = new Result.Failed(Result.RECONCILIATION_FAILED, mask.hide(Texts.describe(e)), Result.Retry.SOON);
        }
        if (!(result instanceof Result.PutOff)) {
            finish(result);
        }
        return result;
    }

    private Result apply(Artifact artifact) throws RunFailure, IOException, InterruptedException, Expression.Failure {
        CustomRules.check(unit.healthExpressions());
        Values values = new Values(unit, shop.home(), means.provenance(), mask);
        ArtifactCache.Lease lease;
        try {
            lease = shop.artifacts().lease(unit.sourceKey(), artifact);
        } catch (IOException e) {
            return step.patient()
                    ? new Result.PutOff()
                    : new Result.Failed(
                            Result.ARTIFACT_FAILED, "Could not load chart: " + Texts.describe(e), Result.Retry.SOON);
        }
        try (lease) {
            Chart chart = new Chart(lease.root());
            Desired desired = new Desired(
                            unit.getSpec(),
                            chart.name(),
                            chart.version(),
                            "",
                            values.tree(),
                            values.digest(shop.digestKey()))
                    .from(unit.sourceKey().kind(), artifact.revision());
            standing.attempting(desired);
            secrecy.goBy(chart, values);
            Scope scope = shop.scope(unit, mask);
            try (Workbench bench = new Workbench(means, scope)) {
                Job job = new Job(
                        unit,
                        scope,
                        run,
                        standing,
                        new Storage(scope.api(), unit.storageNamespace(), unit.releaseName()),
                        bench,
                        secrecy);
                return Moves.displaced(unit, desired).isPresent()
                        ? replace(job, chart, desired)
                        : advance(job, chart, desired);
            }
        }
    }

    private Result advance(Job job, Chart chart, Desired desired)
            throws RunFailure, IOException, InterruptedException, Expression.Failure {
        SortedSet<Integer> versions = job.storage().versions();
        Optional<Release> found = job.storage().latest(versions);
        if (found.filter(Release::installed).isPresent()) {
            requireTarget(found.get());
            Optional<Release> deployed = job.storage().deployedBefore(found.get());
            if (deployed.isPresent()) {
                secrecy.learn(deployed.get(), Manifests.of(deployed.get(), job.scope()), false);
            }
            objects = Manifests.of(found.get(), job.scope());
        }
        Set<String> inventory =
                unit.inventory().stream().map(ObjectId::inventoryId).collect(Collectors.toSet());
        move = Moves.next(
                unit,
                standing,
                desired,
                new Moves.Found(
                        found,
                        versions,
                        run.baselined()
                                && Manifests.ids(objects).stream()
                                        .map(ObjectId::inventoryId)
                                        .allMatch(inventory::contains)));
        if (found.filter(Release::installed).isPresent()) {
            secrecy.learn(found.get(), objects, move instanceof Move.Adopt || move instanceof Move.Keep);
        }
        if (move instanceof Move.Stop stop) {
            return standing.stopped(stop);
        }
        if (!(move instanceof Move.Adopt)) {
            // A revision that others have made is one to go back to, if the upgrade from it fails.
            found.filter(Release::installed).ifPresent(release -> standing.observe(release, Optional.empty()));
        }

        if (move instanceof Move.Deploy deploy) {
            return deploy(job, deploy, chart, desired, found, Optional.empty());
        }
        Release latest = found.orElseThrow();
        Remediation remediation = new Remediation(job, latest);
        Upkeep upkeep = new Upkeep(job, latest, objects);
        if (move instanceof Move.Rollback rollback) {
            return remediation.rollBack(job.storage().get(rollback.version()));
        }
        return move instanceof Move.Unlock
                ? remediation.unlock()
                : move instanceof Move.Uninstall
                        ? remediation.uninstall()
                        : move instanceof Move.Confirm
                                ? remediation.confirm(desired)
                                : move instanceof Move.Adopt
                                        ? upkeep.adopt(desired)
                                        : move instanceof Move.Test ? upkeep.test() : upkeep.keep(step);
    }

    /** As in Flux, a new name, namespace or chart name uninstalls the old release. The new one has been rendered by then. */
    private Result replace(Job job, Chart chart, Desired desired) throws RunFailure, IOException, InterruptedException {
        Storage former = former(job.scope());
        boolean inPlace = former.equals(job.storage());
        Optional<Release> latest = inPlace ? Optional.empty() : job.storage().latest();
        if (latest.filter(Release::installed).isPresent()) {
            requireTarget(latest.get());
        }
        Move.Deploy deploy = new Move.Deploy(latest.filter(Release::installed).isEmpty(), true);
        move = deploy;
        return deploy(job, deploy, chart, desired, latest, Optional.of(Removal.of(job, former)));
    }

    private Result deploy(
            Job job,
            Move.Deploy deploy,
            Chart chart,
            Desired desired,
            Optional<Release> latest,
            Optional<Removal> displaced)
            throws IOException, InterruptedException {
        Deployment deployment = new Deployment(job, deploy, desired, latest);
        Result result = deployment.perform(chart, displaced);
        objects = deployment.objects();
        return result;
    }

    /** Helm would upgrade such a release where it is, and so change one that another HelmRelease may hold. */
    private void requireTarget(Release release) throws RunFailure {
        if (!release.namespace().equals(unit.targetNamespace())) {
            throw new RunFailure(
                    "StateError",
                    "The storage namespace " + unit.storageNamespace() + " already holds the " + release.title()
                            + ", whose namespace is not " + unit.targetNamespace(),
                    Result.Retry.AT_INTERVAL);
        }
    }

    private Result remove() throws RunFailure, IOException, InterruptedException {
        Optional<String> kept = unit.suspended()
                ? Optional.of("the unit was deleted while suspended")
                : shop.identities()
                        .missingAccount(unit)
                        .map(account -> account + " is gone, so there is nobody to delete it as");
        if (kept.isPresent()) {
            return orphan(kept.get());
        }
        try {
            Scope scope = shop.scope(unit, mask);
            try (Workbench bench = new Workbench(means, scope)) {
                Job job = new Job(unit, scope, run, standing, former(scope), bench, secrecy);
                Removal removal = Removal.of(job, job.storage());
                List<ObjectId> deletes = removal.change().deletes();
                Optional<Hold> hold = job.ask(
                        deletes,
                        unit.lastAppliedRevision().orElse("deletion"),
                        PruneCheck.Kept.NONE,
                        PruneCheck.Patience.BLOCKS,
                        false);
                if (hold.isPresent()) {
                    return new Result.Held(hold.get(), unit.inventory());
                }
                job.start(
                        List.of(),
                        removal.change().planned(),
                        "Running 'uninstall' action with timeout of " + Durations.format(unit.timeout()));
                removal.require(false);
                List<ObjectId> awaited = unit.awaitsTermination() ? deletes : List.of();
                standing.inventory(awaited);
                return new Result.Done(awaited, List.of(), true);
            }
        } catch (ApiException | RunFailure e) {
            boolean ending = shop.namespaceIsEnding(unit);
            boolean overdue = Instant.parse(unit.getMetadata().getDeletionTimestamp())
                    .plus(unit.timeout())
                    .isBefore(shop.clock().instant());
            if (ending && (overdue || (e instanceof ApiException refused && !refused.passing()))) {
                return orphan(Texts.message(mask.hide(Texts.describe(e))));
            }
            throw e;
        }
    }

    private Result orphan(String why) throws IOException, InterruptedException {
        if (!run.claimed()) {
            run.start(List.of(), List.of(), UnaryOperator.identity());
        }
        run.publish(unit.inventory().stream()
                .map(id -> run.records().gone(Action.ORPHANED, id, Optional.empty(), Optional.of(why)))
                .toList());
        standing.forgetRelease();
        standing.inventory(List.of());
        return new Result.Done(List.of(), List.of(), false);
    }

    /** Where status says that the release is. */
    private Storage former(Scope scope) {
        return new Storage(
                scope.api(),
                Optional.ofNullable(unit.state().storageNamespace())
                        .filter(name -> !name.isEmpty())
                        .orElse(unit.storageNamespace()),
                unit.state().history().stream()
                        .findFirst()
                        .map(HelmStatus.Snapshot::name)
                        .orElse(unit.releaseName()));
    }

    /** A routine run that finds nothing new leaves no trace. */
    private void finish(Result result) throws IOException, InterruptedException {
        if (result instanceof Result.Failed && (move instanceof Move.Deploy || move instanceof Move.Stop)) {
            shop.tracker().follow(unit, Tracker.Purpose.OBJECTS, shop.home(), List.of());
        }
        String log = shop.tracker()
                .of(unit)
                .baseline(
                        result instanceof Result.Done
                                ? run.logId()
                                : UnitLedger.of(unit).log());
        Attempt last = UnitLedger.of(unit).run();
        if (!run.claimed()
                && (step.trigger().routine() || last.trigger().equals(Trigger.DELETION.word()))
                && (result instanceof Result.Failed
                        ? run.noted(
                                                new StatusEdit(
                                                        unit,
                                                        unit.generation(),
                                                        shop.clock().instant()),
                                                result)
                                        .keepsMessages()
                                && Statuses.shows(unit, last, result)
                        : status(unit, last, result, log).patch().isEmpty())) {
            return;
        }
        run.finish(
                result,
                move instanceof Move.Deploy ? 0 : objects.size(),
                current -> status(current, run.attempt(), result, log));
    }

    private StatusEdit status(HelmRelease current, Attempt attempt, Result result, String log) {
        Instant now = shop.clock().instant();
        String origin = step.goal() instanceof Step.Apply apply
                ? Texts.cap(apply.artifact().metadata().getOrDefault(Artifact.ORIGIN_REVISION, ""), 1024)
                : "";
        Rendered rendered = new Rendered(
                "",
                origin,
                UnitLedger.bounded(Manifests.ids(
                        objects.stream().filter(Wanted::isFleeting).toList())),
                result instanceof Result.Done ? shop.identities().describe(unit) : "");

        StatusEdit edit = HelmStatuses.finished(
                unit,
                current,
                standing,
                HelmStatuses.closed(unit, attempt.of(rendered), result, move, now),
                result,
                log,
                now);
        return secrecy.writeTo(run.noted(HelmStatuses.stalling(edit, standing, result, move), result));
    }
}
