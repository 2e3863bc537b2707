package io.millrace.reconciler.gate;

import static java.util.stream.Collectors.joining;

import io.millrace.events.Blocker;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.plan.Inheritance;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Ruling;
import java.util.List;
import java.util.Optional;

/** Holds a plan that would write to a unit which Flux had left ready with the same inputs. */
record TakeoverGate() implements Gate {
    private static final String REASON = "TakeoverHeld";
    private static final int MAX_LISTED = 40;

    @Override
    public Optional<Ruling> afterPlan(Proposal proposal) {
        Unit unit = proposal.unit();
        Plan plan = proposal.plan();
        List<String> lines = plan.describe();
        Inheritance inherited = proposal.inherited().orElse(null);
        if (inherited == null || lines.isEmpty() || unit.isMarkedForDeletion() || isForced(unit)) {
            return Optional.empty();
        }
        String token = Digests.brief(plan.digest() + plan.action() + plan.writes());
        if (Extensions.value(unit, Extensions.APPROVE).equals(Optional.of(token))) {
            return Optional.empty();
        }
        String message =
                "The takeover is held: Flux left this unit ready, and Millrace would write to it. To let it go on, run "
                        + SelectedGates.command("approve", unit) + ", or annotate it with "
                        + Extensions.APPROVE + "=" + token + "\n"
                        + lines.stream().limit(MAX_LISTED).collect(joining("\n"))
                        + (lines.size() > MAX_LISTED ? "\nand " + (lines.size() - MAX_LISTED) + " more" : "");
        return Optional.of(new Ruling.Keep(
                new Ruling.Block(Blocker.GATE, REASON, Texts.message(message), List.of()),
                inherited.planning(proposal.inputs())));
    }

    private static boolean isForced(Unit unit) {
        return unit instanceof HelmRelease
                && unit.openRequest().isPresent()
                && unit.openRequest().equals(Extensions.value(unit, "reconcile.fluxcd.io/forceAt"));
    }
}
