package io.millrace.reconciler.gate;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.plan.Trigger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Keeps a release as it is while its parent waits to delete it, since a successor may be taking it or its objects over. */
record ParentPruneGate(Peers peers) implements Gate {
    private static final Duration POLL = Duration.ofSeconds(2);

    @Override
    public Optional<Ruling> beforePlan(Request request) {
        return List.of(Trigger.SPEC, Trigger.REVISION).contains(request.trigger())
                ? check(request.unit(), request.now())
                : Optional.empty();
    }

    /** New values call for an upgrade too, and only the plan shows that. */
    @Override
    public Optional<Ruling> afterPlan(Proposal proposal) {
        boolean upgrades = proposal.plan().prune().isPresent()
                && !proposal.plan().inventory().isEmpty();
        return upgrades ? check(proposal.unit(), proposal.now()) : Optional.empty();
    }

    private Optional<Ruling> check(Unit unit, Instant now) {
        return unit instanceof HelmRelease && new Lineage(peers).isOnItsWayOut(unit)
                ? Optional.of(new Ruling.Delay(Optional.of(now.plus(POLL))))
                : Optional.empty();
    }
}
