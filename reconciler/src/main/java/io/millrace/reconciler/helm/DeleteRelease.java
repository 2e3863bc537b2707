package io.millrace.reconciler.helm;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.helm.decide.ReleaseStatus;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Prune;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.List;
import java.util.Optional;

/** Uninstalls the release of a unit that is being deleted. */
final class DeleteRelease implements ReleaseAction {
    private Optional<Hold> hold = Optional.empty();
    private final HelmRelease unit;
    private final Uninstall uninstall;
    private final ReleaseStatus status;

    DeleteRelease(HelmRelease unit, Uninstall uninstall, ReleaseStatus status) {
        this.unit = unit;
        this.uninstall = uninstall;
        this.status = status;
    }

    @Override
    public Plan plan() {
        return Plan.of(uninstall.change().planned())
                .pruning(Prune.of(
                        unit,
                        uninstall.change().deletes(),
                        List.of(),
                        List.of(),
                        Prune.lastRevision(unit),
                        Prune.Mode.BLOCKS));
    }

    @Override
    public Plan hold(Hold held) {
        hold = Optional.of(held);
        return Plan.IDLE;
    }

    @Override
    public Optional<String> start() {
        return uninstall.running();
    }

    @Override
    public Result perform(Journal journal) throws RunFailure, IOException, InterruptedException {
        if (hold.isPresent()) {
            return new Result.Held(hold.get(), unit.inventory());
        }
        List<ObjectId> awaited = unit.awaitsTermination() ? uninstall.change().deletes() : List.of();
        uninstall.require(false, journal);
        status.inventory(awaited);
        return new Result.Done(awaited, List.of(), true);
    }
}
