package io.millrace.reconciler.helm.decide;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmStatus.Snapshot;
import io.millrace.platform.resource.UnitLedger;
import java.util.Optional;
import java.util.Set;

/** Chooses a HelmRelease's next action from what Helm has stored. */
public final class NextActions {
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
        if (known.isEmpty() || !found.recorded()) {
            return new NextAction.Adopt();
        }
        if (unit.onTrial()) {
            return UnitLedger.of(unit).run().phase() == UnitLedger.Phase.UNHEALTHY
                    ? new NextAction.Confirm()
                    : new NextAction.Keep();
        }
        if (failedATest && status.needsTestsToPass()) {
            return new NextAction.Stop(ReleaseStatus.TEST_FAILED, "A test has failed, and remediation ignores that");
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
