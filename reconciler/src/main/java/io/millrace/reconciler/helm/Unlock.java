package io.millrace.reconciler.helm;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.text.Durations;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.ReleaseStatus;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** Marks a revision that was left pending, or that others left uninstalling, as failed. */
record Unlock(HelmRelease unit, Release latest, Storage storage, ReleaseStatus status, Clock clock)
        implements ReleaseAction {
    @Override
    public Plan plan() throws RunFailure {
        Duration patience = unit.timeoutOf(unit.getSpec().uninstall());
        if (!status.forced()
                && latest.uninstallingSince()
                        .filter(since -> clock.instant().isBefore(since.plus(patience)))
                        .isPresent()) {
            throw new RunFailure(
                    "PendingRelease",
                    "Somebody else began to uninstall " + latest.title()
                            + ". It is installed again when that ends, or upgraded after " + Durations.format(patience),
                    Result.Retry.SOON);
        }
        return Plan.of(List.of());
    }

    @Override
    public Optional<String> start() {
        return Optional.of("Unlocking " + latest.title());
    }

    @Override
    public Result perform(Journal journal) throws IOException, InterruptedException {
        status.observe(storage.fail(latest, latest.unlocked()), Optional.empty());
        return status.notReleased(
                "PendingRelease",
                "Unlocked Helm " + latest.title() + " in " + latest.status() + " state",
                Result.Retry.NOW);
    }
}
