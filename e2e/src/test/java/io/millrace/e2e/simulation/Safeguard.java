package io.millrace.e2e.simulation;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A real method that some schedule should show to be needed, and what stands in for it. */
@SuppressWarnings("ImmutableEnumChecker") // Each result is a constant.
public enum Safeguard {
    FENCE("reconciler.unit.Fence.raise", Optional.empty(), "no wanted object is deleted", 85),
    STRAYS("platform.resource.LateWrites.strays", List.of(), "no orphan", 106),
    SOURCE_REFRESH("reconciler.unit.Sources.refresh", null, "no run goes back", 8),
    VERDICT_REPEAT("healthchecker.Poller.repeatIfMissingFromStatus", Duration.ofDays(1), "status is true", 10),
    CLAIM_CHECK("reconciler.unit.Claim.holds", true, "no wanted object is deleted", 50),
    CLAIM_LEASE("reconciler.unit.Claim.renew", true, "a former owner lands only", 23),
    INVENTORY_IN_THE_CLAIM("reconciler.plan.Plan.inventory", List.of(), "no orphan", 0),
    RECORD_FIRST("reconciler.unit.RunEvents.started", List.of(), "no write comes before its RunStarted", 0),
    PRUNE_RULE("reconciler.compare.PruneRule.objection", Optional.empty(), "no stranger is deleted", 248),
    VERDICT_CHECK("reconciler.unit.HealthReader.refutes", false, "only a healthy unit turns ready", 24),
    CHANGE_GATES("reconciler.unit.Wanted.isGated", false, "a held or pinned unit writes", 3),
    DEPENDENCY_GATE(
            "reconciler.gate.DependencyGate.beforePlan", Optional.empty(), "no unit applies before its dependency", 0);

    /** The full name of the class, a dot, and the name of the method. */
    final String method;

    public final @Nullable Object result;
    final String invariant;

    /** A seed whose schedule breaks the invariant. The search goes on from it once a change of the code has moved that. */
    final long seed;

    Safeguard(String method, @Nullable Object result, String invariant, long seed) {
        this.method = "io.millrace." + method;
        this.result = result;
        this.invariant = invariant;
        this.seed = seed;
    }
}
