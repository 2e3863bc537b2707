package io.millrace.reconciler.helm.decide;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmStatus.Snapshot;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.plan.Result;
import java.util.Optional;
import java.util.Set;

/** Chooses a HelmRelease's next action from what Helm has stored. */
public final class NextActions {
    public static final NextAction.Stop HELD =
            new NextAction.Stop("ReleaseHeld", "The release needs an install or an upgrade, which is held");
    private static final NextAction UPGRADE = new NextAction.Deploy(false, false);

    /**
     * What Helm's storage holds.
     *
     * @param recorded whether the inventory and the log know the latest revision's objects
     */
    public record Found(Optional<Release> latest, Set<Integer> versions, boolean recorded) {}

    private NextActions() {}

    public static NextAction next(HelmRelease unit, ReleaseStatus status, DesiredRelease desired, Found found) {
        boolean forced = status.forced();
        Release latest = found.latest().filter(Release::installed).orElse(null);
        if (latest == null) {
            RemediationPolicy remedy = status.remedy(true);
            return remedy.exhausted() && !forced
                    ? remedy.stop()
                    : new NextAction.Deploy(true, found.latest().isPresent());
        }
        if (latest.pending()) {
            return new NextAction.Unlock();
        }
        if (latest.status().equals("uninstalling")) {
            return status.beganToUninstall(latest) ? new NextAction.Uninstall() : new NextAction.Unlock();
        }
        Optional<Snapshot> known = status.latest(latest);
        boolean failedATest = known.filter(Snapshot::failedATest).isPresent();
        if (!latest.status().equals("deployed")
                || (failedATest && !status.remedy().ignoresTests())) {
            return failed(status, latest, found.versions(), forced || known.isEmpty());
        }
        if (forced
                || desired.differenceFrom(latest, known.map(unused -> unit.state()))
                        .isPresent()) {
            RemediationPolicy remedy = status.remedy(false);
            return remedy.exhausted() && !forced ? remedy.stop() : UPGRADE;
        }
        return settle(unit, status, known, found);
    }

    /** As {@link #next}, for an installed release that may get no upgrade. {@code back} is the revision that it must equal, or 0. */
    public static NextAction held(HelmRelease unit, ReleaseStatus status, Found found, int back) {
        Release latest = found.latest().orElseThrow();
        if (latest.pending() || latest.status().equals("uninstalling")) {
            return new NextAction.Unlock();
        }
        if (back > 0 && back != latest.version()) {
            return found.versions().contains(back)
                    ? new NextAction.Rollback(back)
                    : new NextAction.Stop(
                            "MissingRollbackTarget",
                            "Helm no longer stores revision " + back + " of the release; see spec.maxHistory");
        }
        Optional<Snapshot> known = status.latest(latest);
        boolean failedATest = known.filter(Snapshot::failedATest).isPresent()
                && !status.remedy().ignoresTests();
        if (!latest.status().equals("deployed") || failedATest) {
            NextAction remedy = back > 0 ? HELD : failed(status, latest, found.versions(), known.isEmpty());
            return remedy instanceof NextAction.Deploy ? HELD : remedy;
        }
        // What a remediation has left is not the admitted version.
        return status.said(HelmRelease.RELEASED)
                        .filter(released -> released.status().equals("False"))
                        .isPresent()
                ? HELD
                : settle(unit, status, known, found);
    }

    /** The latest revision is the one that is meant. */
    private static NextAction settle(HelmRelease unit, ReleaseStatus status, Optional<Snapshot> known, Found found) {
        if (known.isEmpty() || !found.recorded()) {
            return new NextAction.Adopt();
        }
        if (unit.onTrial()) {
            return UnitLedger.of(unit).run().phase() == UnitLedger.Phase.UNHEALTHY
                    ? new NextAction.Confirm()
                    : new NextAction.Keep();
        }
        if (known.get().failedATest() && status.needsTestsToPass()) {
            return new NextAction.Stop(Result.TEST_FAILED, "A test has failed, and remediation ignores that");
        }
        return status.owesTests() ? new NextAction.Test() : new NextAction.Keep();
    }

    /** The release that status names, if the spec now asks for another one, so that it must be uninstalled. */
    public static Optional<Snapshot> displaced(HelmRelease unit, DesiredRelease desired) {
        String storage = requireNonNullElse(unit.state().storageNamespace(), "");
        return unit.state().history().stream()
                .findFirst()
                .filter(last -> !storage.isEmpty()
                        && (!storage.equals(unit.storageNamespace())
                                || !last.namespace().equals(unit.targetNamespace())
                                || !last.name().equals(unit.releaseName())
                                || (!last.chartName().equals(desired.chartName())
                                        && !"InPlaceUpdate"
                                                .equals(unit.getSpec().upgrade().chartNameChangeStrategy()))));
    }

    private static NextAction failed(ReleaseStatus status, Release latest, Set<Integer> versions, boolean afresh) {
        RemediationPolicy remedy = status.remedy();
        if (afresh || latest.isCutShortUninstall() || remedy.onlyRetries() || remedy.failures() == 0) {
            // An upgrade would never run the install's hooks.
            return latest.isCutShortInstall() ? new NextAction.Deploy(true, true) : UPGRADE;
        }
        if (remedy.leavesFailure()) {
            return remedy.stop();
        }
        if (remedy.uninstalls()) {
            return new NextAction.Uninstall();
        }
        return status.lastGood()
                .filter(good -> versions.contains(good.version()))
                .<NextAction>map(good -> new NextAction.Rollback(good.version()))
                .orElse(new NextAction.Stop(
                        "MissingRollbackTarget",
                        "Failed to perform remediation: there is no good revision to roll back to"));
    }
}
