package io.millrace.reconciler.helm;

import io.millrace.events.ReadinessChanged;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.helm.decide.HelmStatuses;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.render.Provenance;
import io.millrace.reconciler.unit.Deletions;
import io.millrace.reconciler.unit.Driver;
import io.millrace.reconciler.unit.Run;
import io.millrace.reconciler.unit.decide.SourceState;
import io.millrace.reconciler.unit.decide.Step;
import io.millrace.schemas.SubjectKey;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Predicate;

/** Installs, upgrades and remediates HelmReleases through Helm. */
public final class HelmDriver implements Driver<HelmRelease> {
    private static final Duration POLL = Duration.ofSeconds(2);

    private final HelmCharts charts;
    private final Values.Reader values;
    private final Artifacts artifacts;
    private final ResourceManager.Factory managers;
    private final HelmClient.Factory helms;
    private final Deletions deletions;
    private final Tracker tracker;
    private final Peers peers;
    private final Clock clock;

    public HelmDriver(
            ResourceCache<HelmRelease> units,
            ObjectApi home,
            Optional<String> digestKey,
            Artifacts artifacts,
            ResourceManager.Factory managers,
            HelmClient.Factory helms,
            Deletions deletions,
            Tracker tracker,
            Peers peers,
            Clock clock) {
        this.artifacts = artifacts;
        this.managers = managers;
        this.helms = helms;
        this.deletions = deletions;
        this.tracker = tracker;
        this.peers = peers;
        this.clock = clock;
        this.charts = new HelmCharts(home, units, clock);
        this.values = new Values.Reader(home, new Provenance(home), digestKey);
    }

    @Override
    public String controller() {
        return "helm-controller";
    }

    @Override
    public Run<HelmRelease> begin(HelmRelease unit, Step.Run step, boolean baselined, Mask mask) {
        HelmRelease meant = step.goal() instanceof Step.Restore restore
                ? restore.saved()
                        .map(saved -> ReleaseInputs.unitOf(unit, saved))
                        .orElse(unit)
                : unit;
        return new HelmRun(
                meant, step, baselined, mask, values, artifacts, managers, helms, deletions, tracker, peers, clock);
    }

    @Override
    public boolean storesItsOwn() {
        return true;
    }

    @Override
    public StatusEdit judged(StatusEdit edit, HelmRelease unit, ReadinessChanged verdict, Instant now) {
        return HelmStatuses.judged(edit, unit, verdict);
    }

    @Override
    public SourceState sourceState(HelmRelease unit, Optional<Source> source)
            throws ApiException, InterruptedException {
        SourceState state = charts.stateOf(unit, source);
        // A successor may be taking the release over, and its chart with it.
        return state instanceof SourceState.Outdated && new Lineage(peers).isOnItsWayOut(unit)
                ? new SourceState.Pending(clock.instant().plus(POLL))
                : state;
    }

    @Override
    public void writeSource(HelmRelease unit) throws InterruptedException {
        charts.write(unit);
    }

    @Override
    public void release(HelmRelease unit) throws ApiException, InterruptedException {
        if (!unit.suspended()) {
            charts.remove(unit);
        }
    }

    @Override
    public void forget(Predicate<SubjectKey> units) {
        charts.forget(units);
    }
}
