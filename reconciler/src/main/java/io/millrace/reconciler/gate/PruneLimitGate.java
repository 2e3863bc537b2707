package io.millrace.reconciler.gate;

import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.PruneLimit;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Prune;
import io.millrace.reconciler.plan.Ruling;
import java.util.List;
import java.util.Optional;

/**
 * Holds a prune that is over the unit's limit, or else over {@code fallback}. A limit that cannot be read holds all.
 * A render that has become empty is held under any limit but 100%.
 */
record PruneLimitGate(PruneLimit fallback) implements Gate {
    @Override
    public Optional<Ruling> afterPlan(Proposal proposal) {
        return proposal.unapprovedPrune().flatMap(prune -> check(proposal.unit(), prune));
    }

    Optional<Hold> check(Unit unit, Prune prune) {
        PruneLimit limit = Extensions.value(unit, Extensions.PRUNE_LIMIT)
                .map(text -> PruneLimit.parse(text).orElse(new PruneLimit(0, false)))
                .orElse(fallback);
        int deletes = prune.objects().size();
        boolean exceeded = limit.exceededBy(deletes, prune.size());
        if (limit.equals(PruneLimit.ALL) || !(exceeded || prune.emptied())) {
            return Optional.empty();
        }
        String why = "it would delete " + deletes + " of " + Math.max(prune.size(), deletes) + " objects, "
                + (exceeded ? "and the limit is " + limit : "since the unit now renders nothing");
        return Optional.of(new Hold(
                prune.objects(),
                List.of(),
                Optional.empty(),
                PruneApproval.invitation(why, prune),
                false,
                () -> false));
    }
}
