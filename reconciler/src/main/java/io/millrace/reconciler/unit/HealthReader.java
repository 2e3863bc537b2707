package io.millrace.reconciler.unit;

import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.platform.cel.Expression;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.fields.Unproven;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.rules.CustomRules;
import io.millrace.platform.rules.Health;
import io.millrace.platform.rules.HealthRules;
import java.time.Clock;
import java.util.List;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Reads a unit's objects, where an event or a ledger alone must not be believed. */
record HealthReader(Unit unit, Identities identities, Clock clock) {

    /** Whether the verdict says ready, which lets dependents apply, and the cluster does not bear that out now. */
    boolean refutes(ReadinessChanged verdict) throws InterruptedException {
        try {
            return verdict.getState() == Readiness.READY
                    && finds(id -> false, status -> status != Health.Status.CURRENT);
        } catch (ApiException e) {
            // What only the health-checker may read is left to its word.
            return e.passing();
        }
    }

    /** Whether an object has failed, or is still not healthy after the unit's timeout. */
    boolean confirmsFailure(Predicate<ObjectId> excused) throws ApiException, InterruptedException {
        boolean overdue = !clock.instant()
                .isBefore(UnitLedger.of(unit).run().checkingSince().plus(unit.timeout()));
        try {
            return finds(
                    excused, status -> status == Health.Status.FAILED || (overdue && status != Health.Status.CURRENT));
        } catch (ApiException e) {
            if (e.passing()) {
                throw e;
            }
            return overdue;
        }
    }

    private boolean finds(Predicate<ObjectId> ignored, Predicate<Health.Status> wanted)
            throws ApiException, InterruptedException {
        UnitLedger.Attempt run = UnitLedger.of(unit).run();
        Unproven unproven = Unproven.of(unit);
        List<ObjectId> named = unit.healthTargets(List.of());
        try {
            CustomRules rules = new CustomRules(unit.healthExpressions());
            for (ObjectId id : unit.healthTargets(unit.inventory())) {
                boolean asked = named.contains(id) || (unproven.covers(id) && !isInert(id));
                if (ignored.test(id) || (!asked && (run.skipped().contains(id.inventoryId()) || isInert(id)))) {
                    continue;
                }
                ObjectApi api = identities.as(unit);
                JsonNode live = api.get(api.resolve(id, unit.ownerLabels())).orElse(null);
                boolean excused = live == null
                        ? run.rendered().fleeting().contains(id.inventoryId())
                        : !asked && Controls.ignored(live);
                if (!excused
                        && wanted.test(
                                live == null
                                        ? Health.Status.NOT_FOUND
                                        : unproven.judge(live, unit, rules.judge(live, clock.instant()), api)
                                                .status())) {
                    return true;
                }
            }
            return false;
        } catch (Expression.Failure e) {
            return true;
        }
    }

    /** Whether an object that the deleted unit has pruned still exists, as far as the unit can tell. */
    boolean isTerminating() throws InterruptedException {
        try {
            ObjectApi api = identities.as(unit);
            for (ObjectId id : unit.inventory()) {
                if (api.getAtAnyVersion(api.resolve(id, unit.ownerLabels()))
                        .filter(live -> live.path("metadata").has("deletionTimestamp"))
                        .isPresent()) {
                    return true;
                }
            }
            return false;
        } catch (ApiException e) {
            return e.passing();
        }
    }

    /** The run or a watch has seen to it that such an object exists. */
    private boolean isInert(ObjectId id) {
        return unit.healthExpressions().isEmpty() && HealthRules.isInert(id);
    }
}
