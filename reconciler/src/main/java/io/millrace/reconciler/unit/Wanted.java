package io.millrace.reconciler.unit;

import io.millrace.platform.resource.Inputs;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.unit.decide.Step;
import java.io.IOException;
import java.util.Optional;

/** A unit's newest inputs, with their plan or why there is none. A plan may fail for lack of what another held unit would make. */
record Wanted(UnitVersion version, Optional<Plan> plan, Optional<RunFailure> failure) {
    /** Empty if an input has yet to arrive. */
    static Optional<Wanted> plan(Unit unit, Drafts<?> drafts, UnitLedger.Attempt begun)
            throws IOException, InterruptedException {
        if (drafts.step().goal() instanceof Step.Lack lack) {
            return Optional.of(new Wanted(
                    versionOf(unit, drafts, begun, false),
                    Optional.empty(),
                    Optional.of(new RunFailure(Result.ARTIFACT_FAILED, lack.why(), Result.Retry.AT_INTERVAL))));
        }
        try {
            return drafts.run()
                    .plan()
                    .map(plan -> new Wanted(
                            versionOf(unit, drafts, begun, plan.writes().isEmpty()),
                            Optional.of(plan),
                            Optional.empty()));
        } catch (RunFailure e) {
            // A program that was ended with this thread has not failed.
            if (Thread.interrupted()) {
                throw new InterruptedException();
            }
            return Optional.of(new Wanted(versionOf(unit, drafts, begun, false), Optional.empty(), Optional.of(e)));
        }
    }

    private static UnitVersion versionOf(Unit unit, Drafts<?> drafts, UnitLedger.Attempt begun, boolean idle) {
        UnitLedger.Attempt attempt = drafts.describe(begun);
        String cluster = Restorer.clusterOf(unit);
        String render = drafts.run().fingerprint();
        return new UnitVersion(
                unit.isMarkedForDeletion()
                        ? (idle ? "departure" : "deletion")
                        : Proposals.name(
                                cluster + (render.isEmpty() ? unit.generation() + " " + attempt.sources() : render)),
                new Inputs(
                        unit.generation(), attempt.sources(), attempt.rendered().digest()),
                attempt.revision().stream().toList(),
                cluster,
                null,
                0,
                false);
    }

    boolean isGated() {
        return plan.map(Proposals::isGated).orElse(true);
    }

    Wanted as(UnitVersion known) {
        return new Wanted(known, plan, failure);
    }

    /** The plan, or one that says why there is none. */
    Plan shown() {
        return plan.orElseGet(() ->
                Plan.IDLE.doing("It cannot be applied as things stand: " + Texts.describe(failure.orElseThrow())));
    }

    Plan orElseThrow() throws RunFailure {
        return plan.orElseThrow(failure::orElseThrow);
    }
}
