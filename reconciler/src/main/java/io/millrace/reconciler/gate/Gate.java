package io.millrace.reconciler.gate;

import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.Inputs;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.peers.Backlog;
import io.millrace.reconciler.plan.Inheritance;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Prune;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.plan.Trigger;
import java.math.BigInteger;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** A rule that lets a change pass, or holds it. It reads what it is given, and writes nothing. */
public interface Gate {
    /**
     * A unit that is due to apply its inputs.
     *
     * @param full whether the run compares all objects, and not only those that a watch has seen change
     * @param unready why each dependency that is no cached unit is not ready
     */
    record Request(
            Unit unit,
            Trigger trigger,
            boolean full,
            List<UnitLedger.Revision> sources,
            Map<Dependency, String> unready,
            Instant now) {}

    /**
     * A unit's plan.
     *
     * @param inputs what the plan was made from
     * @param inherited what Flux had left ready, if the plan is of the same inputs
     * @param backlog the change that the unit is carrying out
     * @param waitingSince when this prune first had to wait for other units; now if it has not
     * @param versionRead the resource version of each of the unit's objects, as it last read or wrote them
     * @param namespaceEnding whether the unit is being deleted together with its namespace
     */
    record Proposal(
            Unit unit,
            Plan plan,
            Inputs inputs,
            Optional<Inheritance> inherited,
            Backlog backlog,
            Instant waitingSince,
            Function<ObjectId, BigInteger> versionRead,
            boolean namespaceEnding,
            Instant now) {
        /** The plan's deletes, unless there are none or a person has approved them. */
        Optional<Prune> unapprovedPrune() {
            return plan.prune().filter(prune -> !prune.objects().isEmpty() && !PruneApproval.covers(unit, prune));
        }
    }

    /** Asked before anything is rendered. There are no deletes yet, so the answer is never a {@link Hold}. */
    default Optional<Ruling> beforePlan(Request request) {
        return Optional.empty();
    }

    /** Asked before the claim. */
    default Optional<Ruling> afterPlan(Proposal proposal) throws InterruptedException {
        return Optional.empty();
    }
}
