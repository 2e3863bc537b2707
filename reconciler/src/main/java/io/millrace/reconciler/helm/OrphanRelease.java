package io.millrace.reconciler.helm;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.helm.decide.ReleaseStatus;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.unit.Deletions;
import java.io.IOException;
import java.util.List;

/** Lets go of the release of a unit that is being deleted. */
record OrphanRelease(HelmRelease unit, String why, ReleaseStatus status) implements ReleaseAction {
    @Override
    public Plan plan() {
        return Plan.of(List.of());
    }

    @Override
    public Result perform(Journal journal) throws IOException, InterruptedException {
        Result result = Deletions.orphan(unit, why, journal);
        status.forgetRelease();
        status.inventory(List.of());
        return result;
    }
}
