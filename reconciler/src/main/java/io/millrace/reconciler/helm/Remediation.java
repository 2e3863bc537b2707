package io.millrace.reconciler.helm;

import io.millrace.platform.cel.Expression;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.fields.Echoes;
import io.millrace.platform.fields.Unproven;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.rules.CustomRules;
import io.millrace.platform.rules.Health;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.Desired;
import io.millrace.reconciler.helm.decide.Release;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What is done about a revision that has failed, or may have. */
record Remediation(Job job, Release latest) {
    Result unlock() throws IOException, InterruptedException {
        Duration patience = job.unit().timeoutOf(job.unit().getSpec().uninstall());
        if (!job.standing().forced()
                && latest.uninstallingSince()
                        .filter(since -> job.scope().clock().instant().isBefore(since.plus(patience)))
                        .isPresent()) {
            return new Result.Failed(
                    "PendingRelease",
                    "Somebody else began to uninstall " + latest.title()
                            + ". It is installed again when that ends, or upgraded after " + Durations.format(patience),
                    Result.Retry.SOON);
        }
        job.start(List.of(), List.of(), "Unlocking " + latest.title());
        job.standing().observe(job.storage().fail(latest, latest.unlocked()), Optional.empty());
        return job.standing()
                .notReleased(
                        "PendingRelease",
                        "Unlocked Helm " + latest.title() + " in " + latest.status() + " state",
                        Result.Retry.NOW);
    }

    /** Looks at the workloads as the health-checker has, since an event alone must not cause a rollback. */
    Result confirm(Desired desired) throws IOException, InterruptedException, Expression.Failure {
        HelmRelease unit = job.unit();
        UnitLedger.Attempt run = UnitLedger.of(unit).run();
        Instant now = job.scope().clock().instant();
        CustomRules rules = new CustomRules(unit.healthExpressions());
        Echoes echoes = new Echoes(unit);
        Unproven unproven = Unproven.of(unit);
        List<String> unhealthy = new ArrayList<>();
        boolean stalled = false;
        for (ObjectId id : unit.healthTargets(unit.inventory())) {
            if (run.skipped().contains(id.inventoryId())) {
                continue;
            }
            ObjectApi api = job.scope().api();
            JsonNode live = api.get(api.resolve(id, unit.ownerLabels())).orElse(null);
            Health health = live != null
                    ? echoes.hide(unproven.judge(live, unit, rules.judge(live, now), api), live)
                    : run.rendered().fleeting().contains(id.inventoryId())
                            ? Health.current("")
                            : new Health(Health.Status.NOT_FOUND, "Resource not found");
            stalled |= health.status() == Health.Status.FAILED;
            if (health.status() != Health.Status.CURRENT) {
                unhealthy.add(id + " status: '" + health.status().word() + "': " + health.message());
            }
        }
        if (unhealthy.isEmpty() || (!stalled && now.isBefore(run.checkingSince().plus(unit.timeout())))) {
            return new Result.Done(unit.inventory(), List.of(), false);
        }
        String cause = Texts.message(job.scope()
                .mask()
                .hide((stalled ? "failed early due to stalled resources: " : "timeout waiting for: ") + unhealthy));
        job.start(List.of(), List.of(), "Marking " + latest.title() + " as failed");
        job.standing()
                .observe(
                        job.storage().fail(latest, "Release \"" + latest.name() + "\" failed: " + cause),
                        Optional.empty());
        return job.standing().failed(desired, cause);
    }

    Result rollBack(Release target) throws RunFailure, IOException, InterruptedException {
        HelmRelease unit = job.unit();
        HelmAction.Rollback settings = unit.getSpec().rollback();
        List<ObjectNode> objects = Manifests.of(target, job.scope());
        Set<String> marks = job.secrecy().learn(target, objects, false);
        job.secrecy().releasing(marks);
        List<ObjectId> crds = Upkeep.crdsBeside(job, Manifests.of(latest, job.scope()));
        Change change = new Change(
                        job,
                        Optional.of(latest),
                        objects,
                        unit.inventory().stream()
                                .filter(id -> !crds.contains(id))
                                .toList())
                .sparingOlderThan(latest.deployed());
        job.start(
                Manifests.ids(objects),
                change.planned(),
                "Running 'rollback' action with timeout of " + Durations.format(unit.timeoutOf(settings)));
        if (Arguments.serverSide(settings.serverSideApply(), target)) {
            change.takeOver();
        }
        change.yieldToOthers();
        List<String> arguments = Arguments.rollback(unit, target)
                .waiting(Job.hooks(target.hookEvents(), settings, "post-rollback") > 0, settings)
                .of(target.name(), Integer.toString(target.version()));
        Optional<String> error = job.bench()
                .act(
                        job.storage(),
                        change.strangers(),
                        arguments,
                        Job.hooks(target.hookEvents(), settings, "(pre|post)-rollback"),
                        unit.timeoutOf(settings),
                        job.run()::holds);
        job.standing()
                .inventory(Stream.concat(change.record(error.isEmpty()).stream(), crds.stream())
                        .toList());
        Optional<Release> made = job.storage().latest().filter(release -> release.version() > latest.version());
        if (made.isPresent()) {
            job.secrecy().made(made.get(), marks);
            // Helm leaves a rollback pending when one of its hooks fails.
            job.standing()
                    .rolledBack(
                            made.get().pending()
                                    ? job.storage().fail(made.get(), made.get().unlocked())
                                    : made.get(),
                            target.version());
        }
        return job.standing().remediated("Rollback", "rollback to previous " + target.title(), error);
    }

    Result uninstall() throws RunFailure, IOException, InterruptedException {
        Removal removal = Removal.of(job, job.storage());
        removal.change().sparingOlderThan(latest.firstDeployed());
        job.standing().uninstalling(latest);
        job.start(
                List.of(),
                removal.change().planned(),
                "Running 'uninstall' action with timeout of "
                        + Durations.format(
                                job.unit().timeoutOf(job.unit().getSpec().uninstall())));
        return job.standing()
                .remediated("Uninstall", "uninstall remediation for " + latest.title(), removal.perform(true));
    }
}
