package io.millrace.reconciler;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.Follower;
import io.millrace.platform.log.Ownership;
import io.millrace.platform.log.Publisher;
import io.millrace.platform.log.Shard;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SourceKinds;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.service.Service;
import io.millrace.platform.service.ServiceMain;
import io.millrace.platform.service.ServiceOptions;
import io.millrace.platform.service.Session;
import io.millrace.platform.service.Settings;
import io.millrace.platform.service.TenancyOptions;
import io.millrace.platform.tool.Tool;
import io.millrace.platform.work.SidePool;
import io.millrace.reconciler.artifact.ArtifactCache;
import io.millrace.reconciler.bundle.BundleOptions;
import io.millrace.reconciler.bundle.Bundles;
import io.millrace.reconciler.bundle.decide.TrustPolicy;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.helm.DryRuns;
import io.millrace.reconciler.helm.HelmRunner;
import io.millrace.reconciler.remote.RemoteBases;
import io.millrace.reconciler.render.KustomizeRenderer;
import io.millrace.reconciler.render.Provenance;
import io.millrace.reconciler.render.Renders;
import io.millrace.reconciler.run.Foresight;
import io.millrace.reconciler.run.Runner;
import io.millrace.reconciler.run.Workshop;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The reconciler's flags and wiring. */
@Command(
        name = "millrace-reconciler",
        description = "Applies Kustomizations, HelmReleases and Bundles, and publishes their runs.",
        sortOptions = false)
public final class Reconciler implements Service {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);
    private static final Duration REMOTE_PATIENCE = Duration.ofMillis(250);

    @Option(
            names = "--kustomize",
            paramLabel = "PROGRAM",
            description = "The kustomize program (default: the one on the PATH).")
    private String kustomize = "kustomize";

    @Option(
            names = "--helm",
            paramLabel = "PROGRAM",
            description = "The helm program, of version 4, for HelmReleases (default: the one on the PATH).")
    private String helm = "helm";

    @Option(
            names = "--sops",
            paramLabel = "PROGRAM",
            description = "The sops program, for spec.decryption (default: the one on the PATH).")
    private String sops = "sops";

    @Option(
            names = "--git",
            paramLabel = "PROGRAM",
            description = "The git program, for remote bases (default: the one on the PATH).")
    private String git = "git";

    @Option(
            names = "--work-path",
            paramLabel = "DIR",
            description =
                    "Where artifacts are unpacked and built; one folder for each instance (default: a temporary folder).")
    private @Nullable Path workPath;

    @Option(
            names = "--digest-key",
            paramLabel = "KEY",
            description =
                    "The key for digests of secret content; give it as a variable. Without one, such objects get no digest.")
    private @Nullable String digestKey;

    @Option(names = "--workers", paramLabel = "N", description = "How many units run at once (default: 8).")
    private int workers = 8;

    @Option(
            names = "--hook-workers",
            paramLabel = "N",
            description = "How many releases wait inside Helm at once, for hooks or tests (default: 16).")
    private int hookWorkers = 16;

    @Mixin
    private ReconcilerOptions rules = new ReconcilerOptions();

    @Mixin
    private BundleOptions trust = new BundleOptions();

    @Mixin
    private TenancyOptions tenancy = new TenancyOptions();

    @Mixin
    private ServiceOptions options = new ServiceOptions();

    public static void main(String[] arguments) {
        ServiceMain.run(new Reconciler(), arguments);
    }

    @Override
    public String name() {
        return "reconciler";
    }

    @Override
    public ServiceOptions options() {
        return options;
    }

    @Override
    public void start(Session session) throws IOException, InterruptedException {
        session.yieldToFlux();
        Path scratch = session.scratchFolder(workPath);
        Optional<String> key = Optional.ofNullable(digestKey).filter(given -> !given.isEmpty());
        KustomizeRenderer renderer = renderer(session, scratch);
        Renders<Kustomization> renders = new Renders<>(renderer, key, session.meters());
        ResourceCache<Kustomization> units = session.watch(Kustomization.class);

        List<ResourceCache<? extends Source>> sources = new ArrayList<>();
        for (Class<? extends Source> kind : SourceKinds.FOR_UNITS) {
            session.watchIfServed(kind).ifPresent(sources::add);
        }
        session.watchIfServed(HelmChart.class).ifPresent(sources::add);
        Sources known = new Sources(sources);
        CachedPeers peers = new CachedPeers(known);
        ArtifactCache artifacts = new ArtifactCache(scratch.resolve("artifacts"));
        ObjectApi home = session.cluster().asMillrace();
        SidePool waiting = new SidePool(Settings.positive("--hook-workers", hookWorkers));
        HelmRunner.Means means = new HelmRunner.Means(
                Tool.find(helm, searchPath()),
                kustomize(),
                session.vertx(),
                waiting,
                scratch.resolve("helm"),
                session.meters().counter("millrace.helm.processes"),
                new Provenance(home));
        Workshop shop = new Workshop(
                tenancy.identities(session),
                home,
                artifacts,
                session.own(new Tracker()),
                peers,
                new Foresight(renderer, new DryRuns(means), artifacts, peers),
                rules.policy(),
                key,
                Clock.systemUTC());
        Publisher applies = session.publisher(Topic.APPLIES);

        UnitWorkers sourced = new UnitWorkers(session, shop, peers, known, applies);
        WorkersByKind kinds = new WorkersByKind();
        kinds.add(
                Kustomization.class,
                units,
                sourced.add(
                        Kustomization.class,
                        units,
                        "kustomize-controller",
                        recorder -> new Runner<>(shop, recorder, renders)));
        session.watchIfServed(HelmRelease.class)
                .ifPresent(releases -> kinds.add(
                        HelmRelease.class,
                        releases,
                        sourced.add(
                                HelmRelease.class,
                                releases,
                                "helm-controller",
                                recorder -> new HelmRunner(shop, releases, recorder, means))));

        Optional<Bundles> bundles = bundles(session, applies, kinds);
        Ownership ownership = new Ownership(session.log());
        Shard shard = session.own(new Shard(
                ownership, name(), Settings.positive("--workers", workers), session.meters(), kinds::units, kinds));
        shard.lendTo(waiting);

        Arrivals arrivals =
                session.own(new Arrivals(new RenderedUnits(known, shop, renders, ownership::owns), shard::wake));
        kinds.afterTurn(arrivals::handled);
        shop.tracker().onChange(shard::wake);
        bundles.ifPresent(served -> served.onChange(shard::wake));
        sourced.onChange(unit ->
                Stream.concat(Stream.of(unit.key()), peers.waitingFor(unit)).forEach(shard::wake));
        sources.forEach(cache -> cache.onChange(source -> {
            if (known.get(source.key()).isEmpty()) {
                shop.artifacts().forget(source.key());
            }
            if (source instanceof HelmChart) {
                peers.holding().forEach(shard::wake);
            }
            // While its event is on the way, that event does the waking, so that a cause precedes its runs in the log.
            if (SourceLedger.of(source).unpublished().isEmpty()) {
                arrivals.changed(source.key());
            }
        }));
        session.own(Follower.ofAll(session.log(), Topic.REVISIONS, event -> arrivals.changed(event.key())));
        session.own(ownership.join(name(), Topic.READINESS, shard, event -> {
            sourced.hear(event);
            shard.wake(event.key());
        }));
        session.check(ownership::problem);
    }

    private Optional<Bundles> bundles(Session session, Publisher applies, WorkersByKind kinds)
            throws IOException, InterruptedException {
        TrustPolicy policy = trust.policy();
        return session.watchIfServed(Bundle.class).map(cache -> {
            Bundles worker = new Bundles(session, cache, applies, policy, Clock.systemUTC());
            kinds.add(Bundle.class, cache, worker);
            return worker;
        });
    }

    private static String searchPath() {
        return requireNonNullElse(System.getenv("PATH"), "");
    }

    private Tool kustomize() {
        return Tool.find(kustomize, searchPath())
                .orElseThrow(() -> new Refusal(
                        "the program " + kustomize + " was not found; put it on the PATH or set --kustomize"));
    }

    private KustomizeRenderer renderer(Session session, Path scratch) throws IOException {
        String path = searchPath();
        Tool tool = kustomize();

        if (!tool.confined()) {
            LOG.warn(
                    "This system has no Landlock, so builds that use generators, transformers or validators are refused");
        }
        Optional<RemoteBases> remote = rules.noRemoteBases
                ? Optional.empty()
                : Optional.of(session.own(
                        new RemoteBases(Tool.locate(git, path), scratch.resolve("remote"), REMOTE_PATIENCE)));
        return new KustomizeRenderer(new KustomizeRenderer.Means(
                tool,
                Tool.find(sops, path),
                remote,
                Optional.of(session.cluster().asMillrace()),
                !rules.noStrictSubstitute,
                scratch.resolve("builds")));
    }
}
