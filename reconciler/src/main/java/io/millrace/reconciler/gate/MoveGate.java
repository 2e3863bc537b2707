package io.millrace.reconciler.gate;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.plan.Prune;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Holds a prune while other units may be taking its objects over. After a while it alerts, and it never runs out. */
record MoveGate(Peers peers, Forecasts forecasts, Policy policy) implements Gate {
    private static final int MAX_NAMED_UNITS = 5;

    @Override
    public Optional<Ruling> afterPlan(Proposal proposal) throws InterruptedException {
        Prune prune = proposal.unapprovedPrune().orElse(null);
        if (prune == null || prune.mode() == Prune.Mode.EXCLUSIVE || proposal.namespaceEnding()) {
            return Optional.empty();
        }
        Unit unit = proposal.unit();
        AwaitedUnits others = new AwaitedUnits(
                new Successors(unit, proposal.backlog().widened(unit, peers, proposal.now()), prune.objects(), peers),
                prune,
                proposal.versionRead(),
                forecasts,
                policy);
        Map<SubjectKey, BooleanSupplier> awaited = others.awaited();
        if (awaited.isEmpty()) {
            return Optional.empty();
        }
        List<SubjectKey> named = awaited.keySet().stream()
                .sorted(Comparator.comparing(SubjectKey::toString))
                .limit(MAX_NAMED_UNITS)
                .toList();
        String names = named.stream().map(SubjectKey::toString).collect(joining(", "));
        Optional<Instant> until =
                Optional.of(proposal.waitingSince().plus(policy.pruneWait())).filter(proposal.now()::isBefore);
        String message = until.isPresent()
                ? "Pruning waits for other units, which may take objects over: " + names
                        + PruneApproval.list(prune.objects())
                : PruneApproval.invitation(
                        "it goes ahead once these units have applied, which may take objects over: " + names, prune);
        return Optional.of(new Hold(
                prune.objects(),
                named,
                until,
                message,
                !others.block() || prune.mode() == Prune.Mode.DEFERS,
                () -> awaited.values().stream().allMatch(BooleanSupplier::getAsBoolean)));
    }
}
