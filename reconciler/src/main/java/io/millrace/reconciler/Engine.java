package io.millrace.reconciler;

import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.ExternalArtifact;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SourceKinds;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.service.Closer;
import io.millrace.reconciler.apply.Lanes;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.bundle.BundleDriver;
import io.millrace.reconciler.bundle.decide.TrustPolicy;
import io.millrace.reconciler.cause.Attributor;
import io.millrace.reconciler.cause.RevisionHistory;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.forecast.Forecaster;
import io.millrace.reconciler.gate.Gates;
import io.millrace.reconciler.helm.DryRuns;
import io.millrace.reconciler.helm.HelmClient;
import io.millrace.reconciler.helm.HelmDriver;
import io.millrace.reconciler.kustomization.KustomizationDriver;
import io.millrace.reconciler.kustomization.RenderedUnits;
import io.millrace.reconciler.kustomization.SourceChanges;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.render.Renders;
import io.millrace.reconciler.unit.CachedPeers;
import io.millrace.reconciler.unit.CrashGuard;
import io.millrace.reconciler.unit.Deletions;
import io.millrace.reconciler.unit.Driver;
import io.millrace.reconciler.unit.GateResources;
import io.millrace.reconciler.unit.Sources;
import io.millrace.reconciler.unit.Workers;
import io.millrace.reconciler.version.RenderStore;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/** The reconciler's parts, wired together. It starts no thread: whoever owns it gives the units their turns. */
public final class Engine implements AutoCloseable {
    private final Closer closer = new Closer();
    private final Sources sources;
    private final CachedPeers peers;
    private final Artifacts artifacts;
    private final Renders<Kustomization> renders;
    private final RevisionHistory revisions;
    private final Workers workers;

    public Engine(Environment outside, Policy policy, TrustPolicy trust, Optional<String> digestKey)
            throws IOException, InterruptedException {
        ObjectApi home = outside.home();
        Identities identities = outside.identities();
        Clock clock = outside.clock();
        HelmClient.Factory helm = outside.helm();
        artifacts = outside.artifacts();
        sources = watchSources(outside);
        peers = new CachedPeers(sources, policy.scope());
        revisions = new RevisionHistory(outside.revisions());
        renders = new Renders<>(outside.kustomize(), digestKey, outside.meters());
        Tracker tracker = closer.own(new Tracker(policy.watchedConfigs()));
        Lanes lanes = new Lanes(outside.lanes());
        ResourceManager.Factory managers = (unit, mask) ->
                new ResourceManager(unit, identities.as(unit), mask, tracker, peers, policy, lanes, clock);
        Deletions deletions = new Deletions(identities, home, peers, clock);
        Gates gates = Gates.standard(
                peers,
                new Forecaster(outside.kustomize(), new DryRuns(home, artifacts, managers, helm), artifacts, peers),
                policy);
        workers = closer.own(new Workers(
                peers,
                gates,
                new GateResources(outside::watch, home, outside.namespace()),
                new RenderStore(home, outside.namespace(), clock),
                identities,
                home,
                tracker,
                new Attributor(peers, home, revisions),
                outside.log(),
                outside::kubeEvents,
                digestKey,
                policy,
                closer.own(new CrashGuard(outside.markers(), clock)),
                outside.meters(),
                clock));

        serve(
                outside,
                Kustomization.class,
                units -> new KustomizationDriver(renders, artifacts, managers, deletions, tracker, peers, clock));
        serve(
                outside,
                HelmRelease.class,
                units -> new HelmDriver(
                        units, home, digestKey, artifacts, managers, helm, deletions, tracker, peers, clock));
        serve(outside, Bundle.class, units -> closer.own(new BundleDriver(units, home, lanes, trust, tracker, clock)));
    }

    public Workers workers() {
        return workers;
    }

    /** Takes an event of the revisions topic, before it wakes any unit. */
    public void hearOfSource(Event event) {
        revisions.hear(event);
    }

    /** Tells of each unit that may need a turn, and of each source whose units may. */
    public void onChange(Consumer<SubjectKey> unitChanged, Consumer<SubjectKey> sourceChanged) {
        workers.onChange(unitChanged);
        sources.caches()
                .forEach(cache -> cache.onChange(source -> {
                    if (sources.get(source.key()).isEmpty()) {
                        artifacts.forget(source.key());
                    }
                    if (source instanceof HelmChart
                            || source instanceof ArtifactGenerator
                            || source instanceof ExternalArtifact) {
                        peers.holding().forEach(unitChanged);
                    }
                    // While its event is on the way, that event does the waking, so that a cause precedes its runs in
                    // the log.
                    if (SourceLedger.of(source).unpublished().isEmpty()) {
                        sourceChanged.accept(source.key());
                    }
                }));
    }

    /** What is known of the units on each source. */
    public SourceChanges.Units unitsBySource(Predicate<SubjectKey> owned) {
        return new RenderedUnits(peers, artifacts, renders, owned);
    }

    private <T extends Unit> void serve(
            Environment outside, Class<T> type, Function<ResourceCache<T>, Driver<T>> driver)
            throws IOException, InterruptedException {
        outside.watch(type).ifPresent(units -> workers.add(type, units, driver.apply(units)));
    }

    private static Sources watchSources(Environment outside) throws IOException, InterruptedException {
        List<ResourceCache<? extends Source>> caches = new ArrayList<>();
        for (Class<? extends Source> kind : SourceKinds.FOR_UNITS) {
            outside.watch(kind).ifPresent(caches::add);
        }
        outside.watch(HelmChart.class).ifPresent(caches::add);
        outside.watch(ArtifactGenerator.class).ifPresent(caches::add);
        return new Sources(caches);
    }

    @Override
    public void close() {
        closer.close();
    }
}
