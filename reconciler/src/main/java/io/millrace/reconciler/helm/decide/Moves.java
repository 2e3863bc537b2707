package io.millrace.reconciler.helm.decide;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmStatus.Snapshot;
import io.millrace.platform.resource.UnitLedger;
import java.util.Optional;
import java.util.Set;

/** Chooses a HelmRelease's next move from what Helm has stored. */
public final class Moves {
    private static final Move UPGRADE = new Move.Deploy(false, false);

    /**
     * What Helm's storage holds.
     *
     * @param recorded whether the inventory and the log know the latest revision's objects
     */
    public record Found(Optional<Release> latest, Set<Integer> versions, boolean recorded) {}

    private Moves() {}

    public static Move next(HelmRelease unit, Standing standing, Desired desired, Found found) {
        boolean forced = standing.forced();
        Release latest = found.latest().filter(Release::installed).orElse(null);
        if (latest == null) {
            Remedy remedy = standing.remedy(true);
            return remedy.exhausted() && !forced
                    ? remedy.stop()
                    : new Move.Deploy(true, found.latest().isPresent());
        }
        if (latest.pending()) {
            return new Move.Unlock();
        }
        if (latest.status().equals("uninstalling")) {
            return standing.beganToUninstall(latest) ? new Move.Uninstall() : new Move.Unlock();
        }
        Optional<Snapshot> known = standing.latest(latest);
        boolean failedATest = known.filter(Snapshot::failedATest).isPresent();
        if (!latest.status().equals("deployed")
                || (failedATest && !standing.remedy().ignoresTests())) {
            return failed(standing, latest, found.versions(), forced || known.isEmpty());
        }
        if (forced || !desired.isMetBy(latest, known.map(unused -> unit.state()))) {
            Remedy remedy = standing.remedy(false);
            return remedy.exhausted() && !forced ? remedy.stop() : UPGRADE;
        }
        if (known.isEmpty() || !found.recorded()) {
            return new Move.Adopt();
        }
        if (unit.onTrial()) {
            return UnitLedger.of(unit).run().phase() == UnitLedger.Phase.UNHEALTHY
                    ? new Move.Confirm()
                    : new Move.Keep();
        }
        if (failedATest && standing.needsTestsToPass()) {
            return new Move.Stop(Standing.TEST_FAILED, "A test has failed, and remediation ignores that");
        }
        return standing.owesTests() ? new Move.Test() : new Move.Keep();
    }

    /** The release that status names, if the spec now asks for another one, so that it must be uninstalled. */
    public static Optional<Snapshot> displaced(HelmRelease unit, Desired desired) {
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

    private static Move failed(Standing standing, Release latest, Set<Integer> versions, boolean afresh) {
        Remedy remedy = standing.remedy();
        if (afresh || latest.isCutShortUninstall() || remedy.onlyRetries() || remedy.failures() == 0) {
            // An upgrade would never run the install's hooks.
            return latest.isCutShortInstall() ? new Move.Deploy(true, true) : UPGRADE;
        }
        if (remedy.leavesFailure()) {
            return remedy.stop();
        }
        if (remedy.uninstalls()) {
            return new Move.Uninstall();
        }
        return standing.lastGood()
                .filter(good -> versions.contains(good.version()))
                .<Move>map(good -> new Move.Rollback(good.version()))
                .orElse(new Move.Stop(
                        "MissingRollbackTarget",
                        "Failed to perform remediation: there is no good revision to roll back to"));
    }
}
