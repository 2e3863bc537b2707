package io.millrace.reconciler.remote;

import io.millrace.platform.files.Folders;
import io.millrace.platform.http.Network;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Threads;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.tool.Tool;
import io.millrace.schemas.SubjectKey;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Fetches remote bases in a pool of its own, so that a slow server holds no worker. Nothing is kept between builds. */
public final class RemoteBases implements AutoCloseable {
    private static final int MAX_PER_BUILD = 100;
    private static final int THREADS = 16;
    private static final Duration MAX_TIME = Duration.ofMinutes(2);

    /** A fetch goes on in the background. The build is to be tried again in a moment. */
    public static final class Pending extends IOException {
        private static final long serialVersionUID = 1L;
    }

    /** {@code path} is the file or the folder that was asked for, and lies under {@code root}. */
    public record Fetched(Path root, Path path) {}

    private final Optional<Tool> git;
    private final Path scratch;
    private final Duration patience;
    private final ExecutorService pool = Executors.newFixedThreadPool(THREADS, Threads.named("remote-base"));
    private final Network network = new Network(System.getenv());
    private final Map<SubjectKey, Batch> batches = new ConcurrentHashMap<>();

    /** {@code patience} is how long a build waits for a fetch before it is put off. */
    public RemoteBases(Optional<Path> git, Path scratch, Duration patience) throws IOException {
        this.git = git.map(program -> new Tool(program, false));
        this.scratch = Files.createDirectories(scratch);
        this.patience = patience;
    }

    /** The fetches of a unit's build, with those that it began before it was put off. */
    public Batch of(Unit unit) throws IOException {
        Batch old = batches.get(unit.key());
        if (old != null && System.nanoTime() - old.lastUsed > MAX_TIME.toNanos()) {
            old.close();
        }
        return batches.computeIfAbsent(unit.key(), key -> new Batch(key, Durations.min(unit.timeout(), MAX_TIME)));
    }

    @Override
    public void close() {
        pool.shutdownNow();
        network.close();
    }

    /** Closing it removes what was fetched. */
    public final class Batch implements Closeable {
        private final SubjectKey unit;
        private final Duration timeout;
        private final Path folder = scratch.resolve(java.util.UUID.randomUUID().toString());
        private final Map<String, Future<Fetched>> fetches = new HashMap<>();
        private long lastUsed = System.nanoTime();

        private Batch(SubjectKey unit, Duration timeout) {
            this.unit = unit;
            this.timeout = timeout;
        }

        /**
         * A file, or for a {@code resource} perhaps a folder in a Git repository.
         *
         * @throws Pending if it has not arrived yet
         */
        public Fetched get(String reference, boolean resource) throws IOException, InterruptedException {
            lastUsed = System.nanoTime();
            if (fetches.size() >= MAX_PER_BUILD && !fetches.containsKey(reference)) {
                throw new IOException("the build has more than the limit of " + MAX_PER_BUILD + " remote bases");
            }
            Path root = folder.resolve(Integer.toString(fetches.size()));
            try {
                return fetches.computeIfAbsent(reference, unused -> pool.submit(() -> fetch(reference, resource, root)))
                        .get(patience.toMillis(), TimeUnit.MILLISECONDS);
            } catch (TimeoutException e) {
                throw new Pending();
            } catch (ExecutionException e) {
                throw new IOException(Texts.describe(e));
            }
        }

        /** As in kustomize, a URL that could be either is first tried as a file. */
        private Fetched fetch(String reference, boolean resource, Path root) throws IOException, InterruptedException {
            Optional<GitAddress> address = GitAddress.parse(reference).filter(unused -> resource);
            String asFile = "";
            if (address.filter(GitAddress::certain).isEmpty()) {
                if (!reference.matches("(?i)https?://.+")) {
                    throw new IOException("only http and https are supported");
                }
                try {
                    Path file = Fetches.file(network, reference, Files.createDirectories(root), timeout);
                    if (address.isEmpty() || holdsObjects(file)) {
                        return new Fetched(root, file);
                    }
                    asFile = "it holds no Kubernetes object; ";
                } catch (IOException e) {
                    if (address.isEmpty()) {
                        throw e;
                    }
                    asFile = Texts.describe(e) + "; ";
                }
                Folders.delete(root);
            }
            try {
                Fetches.repository(
                        git.orElseThrow(() ->
                                new IOException("the program git was not found; put it on the PATH or set --git")),
                        address.orElseThrow(),
                        Files.createDirectories(root),
                        timeout);
            } catch (IOException e) {
                throw new IOException(asFile + Texts.describe(e));
            }
            Path path = root.resolve(address.orElseThrow().path()).normalize();
            if (!path.startsWith(root) || !Files.exists(path)) {
                throw new IOException("the repository has no such path");
            }
            return new Fetched(root, path);
        }

        @Override
        public void close() throws IOException {
            batches.remove(unit, this);
            fetches.values().forEach(fetch -> fetch.cancel(true));
            Folders.delete(folder);
        }
    }

    private static boolean holdsObjects(Path file) throws IOException {
        try {
            return YamlReader.read(Files.readAllBytes(file), "").stream()
                    .anyMatch(document -> document.content().has("kind"));
        } catch (YamlException e) {
            return false;
        }
    }
}
