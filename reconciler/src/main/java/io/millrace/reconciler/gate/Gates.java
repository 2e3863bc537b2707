package io.millrace.reconciler.gate;

import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.plan.Ruling;
import java.util.List;
import java.util.Optional;

/** The gates that every unit passes, in order. The first one that objects is the one that is heard. */
public record Gates(List<Gate> gates) implements Gate {
    public static Gates standard(Peers peers, Forecasts forecasts, Policy policy) {
        return new Gates(List.of(
                new TakeoverGate(),
                new ParentPruneGate(peers),
                new DependencyGate(peers),
                new MoveGate(peers, forecasts, policy),
                new PruneLimitGate(policy.pruneLimit())));
    }

    @Override
    public Optional<Ruling> beforePlan(Request request) {
        return gates.stream().flatMap(gate -> gate.beforePlan(request).stream()).findFirst();
    }

    @Override
    public Optional<Ruling> afterPlan(Proposal proposal) throws InterruptedException {
        for (Gate gate : gates) {
            Optional<Ruling> ruling = gate.afterPlan(proposal);
            if (ruling.isPresent()) {
                return ruling;
            }
        }
        return Optional.empty();
    }
}
