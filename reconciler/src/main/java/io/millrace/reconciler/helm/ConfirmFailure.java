package io.millrace.reconciler.helm;

import io.millrace.platform.cel.Expression;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.StuckPod;
import io.millrace.platform.fields.QuotedValues;
import io.millrace.platform.fields.Unproven;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.rules.CustomRules;
import io.millrace.platform.rules.Health;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.DesiredRelease;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.ReleaseStatus;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Looks at the workloads as the health-checker has, since an event alone must not cause a rollback, and fails the revision if they bear it out. */
final class ConfirmFailure implements ReleaseAction {
    private Optional<String> cause = Optional.empty();
    private final HelmRelease unit;
    private final Release latest;
    private final DesiredRelease desired;
    private final Storage storage;
    private final ReleaseStatus status;
    private final Mask mask;
    private final Clock clock;

    ConfirmFailure(
            HelmRelease unit,
            Release latest,
            DesiredRelease desired,
            Storage storage,
            ReleaseStatus status,
            Mask mask,
            Clock clock) {
        this.unit = unit;
        this.latest = latest;
        this.desired = desired;
        this.storage = storage;
        this.status = status;
        this.mask = mask;
        this.clock = clock;
    }

    @Override
    public Plan plan() throws RunFailure, IOException, InterruptedException {
        UnitLedger.Attempt run = UnitLedger.of(unit).run();
        Instant now = clock.instant();
        CustomRules rules = rules();
        QuotedValues echoes = new QuotedValues(unit);
        Unproven unproven = Unproven.of(unit);
        ObjectApi api = storage.api();
        List<String> unhealthy = new ArrayList<>();
        boolean stalled = false;
        for (ObjectId id : unit.healthTargets(unit.inventory())) {
            if (run.skipped().contains(id.inventoryId())) {
                continue;
            }
            JsonNode live = api.get(api.resolve(id, unit.ownerLabels())).orElse(null);
            Health health = live != null
                    ? echoes.hide(unproven.judge(live, unit, rules.judge(live, now), api), live)
                    : run.rendered().fleeting().contains(id.inventoryId())
                            ? Health.current("")
                            : new Health(Health.Status.NOT_FOUND, "Resource not found");
            stalled |= health.status() == Health.Status.FAILED;
            if (health.status() != Health.Status.CURRENT) {
                Optional<StuckPod> pod = live == null ? Optional.empty() : StuckPod.of(api, ObjectId.of(live), live);
                unhealthy.add(id + " status: '" + health.status().word() + "': "
                        + pod.map(stuck -> stuck.explain(health.message())).orElse(health.message()));
            }
        }
        if (!unhealthy.isEmpty()
                && (stalled || !now.isBefore(run.checkingSince().plus(unit.timeout())))) {
            cause = Optional.of(Texts.message(mask.hide(
                    (stalled ? "failed early due to stalled resources: " : "timeout waiting for: ") + unhealthy)));
        }
        return Plan.of(List.of()).idleIf(cause.isEmpty());
    }

    private CustomRules rules() {
        try {
            return new CustomRules(unit.healthExpressions());
        } catch (Expression.Failure e) {
            throw new IllegalStateException("the lifecycle has checked these expressions", e);
        }
    }

    @Override
    public Optional<String> start() {
        return Optional.of("Marking " + latest.title() + " as failed");
    }

    @Override
    public Result perform(Journal journal) throws IOException, InterruptedException {
        if (cause.isEmpty()) {
            return new Result.Done(unit.inventory(), List.of(), false);
        }
        status.observe(
                storage.fail(latest, "Release \"" + latest.name() + "\" failed: " + cause.get()), Optional.empty());
        return status.failed(desired, cause.get());
    }
}
