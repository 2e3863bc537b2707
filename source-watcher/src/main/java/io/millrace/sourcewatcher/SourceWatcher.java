package io.millrace.sourcewatcher;

import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.Ownership;
import io.millrace.platform.log.Shard;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.service.Address;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.service.Service;
import io.millrace.platform.service.ServiceMain;
import io.millrace.platform.service.ServiceOptions;
import io.millrace.platform.service.Session;
import io.millrace.platform.service.Settings;
import io.millrace.schemas.Topic;
import io.millrace.sourcewatcher.git.GitFetcher;
import io.millrace.sourcewatcher.store.ArtifactServer;
import io.millrace.sourcewatcher.store.ArtifactStore;
import java.io.IOException;
import java.net.InetAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Clock;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The source-watcher's flags and wiring. */
@Command(
        name = "millrace-source-watcher",
        description = "Fetches sources, serves their artifacts and emits revision changes.",
        sortOptions = false)
public final class SourceWatcher implements Service {
    @Option(
            names = "--storage-path",
            paramLabel = "DIR",
            description = "Where artifacts and fetched Git objects are kept (default: a temporary folder).")
    private @Nullable Path storagePath;

    @Option(
            names = "--storage-address",
            paramLabel = "HOST:PORT",
            converter = Address.Converter.class,
            description = "Where artifacts are served (default: :9090).")
    private Address storageAddress = new Address(Address.ANY_HOST, 9090);

    @Option(
            names = "--storage-url",
            paramLabel = "URL",
            description =
                    "How reconcilers reach this very instance's artifacts (default: its host's address and the storage port).")
    private @Nullable URI storageUrl;

    @Option(
            names = "--webhook-address",
            paramLabel = "HOST:PORT",
            converter = Address.Converter.class,
            description =
                    "Where webhooks are taken (default: :9292). Receivers are not implemented, so every path answers 404.")
    private Address webhookAddress = new Address(Address.ANY_HOST, 9292);

    @Option(names = "--workers", paramLabel = "N", description = "How many sources are fetched at once (default: 64).")
    private int workers = 64;

    @Mixin
    private ServiceOptions options = new ServiceOptions();

    public static void main(String[] arguments) {
        ServiceMain.run(new SourceWatcher(), arguments);
    }

    @Override
    public String name() {
        return "source-watcher";
    }

    @Override
    public ServiceOptions options() {
        return options;
    }

    @Override
    public void start(Session session) throws IOException, InterruptedException {
        Path root = storagePath == null ? session.scratchFolder(null) : storagePath.toAbsolutePath();
        ArtifactStore store = new ArtifactStore(root.resolve("artifacts"), advertisedUrl());
        session.own(storageAddress.serve(session.vertx(), "--storage-address", new ArtifactServer(store)));
        session.own(webhookAddress.serve(
                session.vertx(),
                "--webhook-address",
                request -> request.response().setStatusCode(404).end("no Receiver has this path\n")));

        ResourceCache<GitRepository> repositories = session.watch(GitRepository.class);
        Ownership ownership = new Ownership(session.log());
        SourceWorker<GitRepository> worker = new SourceWorker<>(
                repositories,
                new GitFetcher(root.resolve("git"), store, session.cluster()::secret),
                store,
                session.log(),
                session.publisher(Topic.REVISIONS),
                Clock.systemUTC());
        Shard shard = session.own(new Shard(
                ownership,
                name(),
                Settings.positive("--workers", workers),
                session.meters(),
                () -> repositories.all().stream().map(GitRepository::key),
                worker));
        repositories.onChange(repository -> shard.wake(repository.key()));
        session.own(ownership.join(name(), Topic.REVISIONS, shard, event -> {}));
        session.check(ownership::problem);
    }

    private String advertisedUrl() throws UnknownHostException {
        if (storageUrl != null) {
            if (storageUrl.getHost() == null
                    || !String.valueOf(storageUrl.getScheme()).matches("https?")) {
                throw new Refusal("--storage-url must be an http or https URL");
            }
            return storageUrl.toString().replaceFirst("/$", "");
        }
        String host = storageAddress.host().equals(Address.ANY_HOST)
                ? InetAddress.getLocalHost().getHostAddress()
                : storageAddress.host();
        return "http://" + new Address(host, storageAddress.port());
    }
}
