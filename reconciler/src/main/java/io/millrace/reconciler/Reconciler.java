package io.millrace.reconciler;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.Follower;
import io.millrace.platform.log.Ownership;
import io.millrace.platform.log.Shard;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.service.Service;
import io.millrace.platform.service.ServiceMain;
import io.millrace.platform.service.ServiceOptions;
import io.millrace.platform.service.Session;
import io.millrace.platform.service.Settings;
import io.millrace.platform.tool.Tool;
import io.millrace.reconciler.artifact.ArtifactCache;
import io.millrace.reconciler.render.KustomizeRenderer;
import io.millrace.reconciler.run.Recorder;
import io.millrace.reconciler.run.Runner;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The reconciler's flags and wiring. */
@Command(
        name = "millrace-reconciler",
        description = "Applies Kustomizations and publishes their runs.",
        sortOptions = false)
public final class Reconciler implements Service {
    private static final Logger LOG = LoggerFactory.getLogger(Reconciler.class);

    @Option(
            names = "--kustomize",
            paramLabel = "PROGRAM",
            description = "The kustomize program (default: the one on the PATH).")
    private String kustomize = "kustomize";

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
        Tool tool = Tool.find(kustomize, requireNonNullElse(System.getenv("PATH"), ""))
                .orElseThrow(() -> new Refusal(
                        "the program " + kustomize + " was not found; put it on the PATH or set --kustomize"));
        if (!tool.confined()) {
            LOG.warn(
                    "This system has no Landlock, so builds that use generators, transformers or validators are refused");
        }
        Path scratch = session.scratchFolder(workPath);
        ArtifactCache artifacts = new ArtifactCache(scratch.resolve("artifacts"));
        ResourceCache<GitRepository> repositories = session.watch(GitRepository.class);
        ResourceCache<Kustomization> units = session.watch(Kustomization.class);
        Function<String, List<Kustomization>> unitsBySource =
                units.index("source", unit -> unit.sourceKey().toString());

        Recorder<Kustomization> recorder = new Recorder<>(
                units, session.publisher(Topic.APPLIES), session.log().id(Topic.APPLIES), Clock.systemUTC());
        Runner<Kustomization> runner = new Runner<>(
                recorder,
                session.cluster(),
                artifacts,
                new KustomizeRenderer(tool, scratch.resolve("builds")),
                Optional.ofNullable(digestKey).filter(key -> !key.isEmpty()));
        UnitWorker<Kustomization> worker = new UnitWorker<>(
                units, key -> repositories.get(key).map(Source.class::cast), recorder, runner, session.log());

        Ownership ownership = new Ownership(session.log());
        Shard shard = session.own(new Shard(
                ownership,
                name(),
                Settings.positive("--workers", workers),
                session.meters(),
                () -> units.all().stream().map(Kustomization::key),
                worker));
        java.util.function.Consumer<SubjectKey> wakeUsers =
                source -> unitsBySource.apply(source.toString()).forEach(unit -> shard.wake(unit.key()));
        units.onChange(unit -> shard.wake(unit.key()));
        repositories.onChange(source -> {
            if (repositories.get(source.key()).isEmpty()) {
                artifacts.forget(source.key());
            }
            // While its event is on the way, that event does the waking, so that a cause precedes its runs in the log.
            if (SourceLedger.of(source).unpublished().isEmpty()) {
                wakeUsers.accept(source.key());
            }
        });
        session.own(Follower.ofAll(session.log(), Topic.REVISIONS, event -> wakeUsers.accept(event.key())));
        session.own(ownership.join(name(), Topic.READINESS, shard, event -> {
            worker.hear(event);
            shard.wake(event.key());
        }));
        session.check(ownership::problem);
    }
}
