package io.millrace.reconciler.helm;

import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.Release;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** An uninstall: of a deleted unit's release, of one that has failed, or of one that the spec no longer names. */
record Removal(Job job, Storage storage, Optional<Release> release, Change change) {
    static Removal of(Job job, Storage storage) throws RunFailure, IOException, InterruptedException {
        Optional<Release> release = storage.latest().filter(Release::installed);
        if (release.isPresent()) {
            job.secrecy().learn(release.get(), Manifests.of(release.get(), job.scope()), false);
        }
        return new Removal(
                job,
                storage,
                release,
                new Change(job, release, List.of(), job.unit().inventory()));
    }

    /**
     * Returns Helm's error.
     *
     * @param followed whether an install follows, which must not find the old objects still terminating
     */
    Optional<String> perform(boolean followed) throws RunFailure, IOException, InterruptedException {
        HelmRelease unit = job.unit();
        HelmAction.Uninstall settings = unit.getSpec().uninstall();
        Optional<String> error = Optional.empty();
        if (release.isPresent()) {
            Set<String> strangers = change.strangers();
            List<String> events = release.get().hookEvents();
            boolean waits = strangers.isEmpty()
                    && unit.awaitsTermination()
                    && (followed || Job.hooks(events, settings, "post-delete") > 0);
            error = job.bench()
                    .act(
                            storage,
                            strangers,
                            Arguments.uninstall(unit, release.get())
                                    .waiting(waits, settings)
                                    .of(storage.release()),
                            Job.hooks(events, settings, "(pre|post)-delete") + (waits ? 1 : 0),
                            unit.timeoutOf(settings),
                            job.run()::holds);
        }
        job.standing().inventory(change.record(error.isEmpty()));
        if (error.isEmpty()) {
            job.standing().forgetRelease();
        }
        return error;
    }

    void require(boolean followed) throws RunFailure, IOException, InterruptedException {
        Optional<String> error = perform(followed);
        if (error.isPresent()) {
            throw new RunFailure(
                    "UninstallFailed",
                    "Helm uninstall failed for " + release.orElseThrow().title() + ": " + error.get(),
                    Result.Retry.SOON);
        }
    }
}
