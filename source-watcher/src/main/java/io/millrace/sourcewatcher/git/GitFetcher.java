package io.millrace.sourcewatcher.git;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.decide.Fetched;
import io.millrace.sourcewatcher.store.ArtifactStore;
import io.millrace.sourcewatcher.store.Fetcher;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.errors.TransportException;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.storage.file.FileRepositoryBuilder;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Fetches a branch into a bare repository that it keeps, and archives the branch's tip. */
public final class GitFetcher implements Fetcher<GitRepository> {
    private static final Logger LOG = LoggerFactory.getLogger(GitFetcher.class);

    /** Each fetch adds a pack. Past this many, starting afresh is cheaper than repacking. */
    private static final int MAX_PACKS = 50;

    /** Reads a source's Secret. */
    public interface Secrets {
        Optional<Map<String, String>> read(String namespace, String name) throws IOException, InterruptedException;
    }

    private final Path cache;
    private final ArtifactStore store;
    private final Secrets secrets;

    public GitFetcher(Path cache, ArtifactStore store, Secrets secrets) {
        IsolatedSystem.install();
        this.cache = cache;
        this.store = store;
        this.secrets = secrets;
    }

    @Override
    public Fetched fetch(GitRepository source, boolean current) throws InterruptedException {
        try {
            Origin origin = Origin.of(source, secrets);
            try (Repository repository = open(source.key())) {
                Remote remote = new Remote(repository, origin, source.timeout());
                ObjectId tip = remote.tipOf(source.branch());
                Optional<Artifact> old = source.artifact()
                        .filter(artifact -> current && artifact.revision().equals(revision(source, tip)));
                Optional<Fetched.Archive> kept = old.isPresent() ? store.find(old.get(), false) : Optional.empty();
                if (kept.isPresent()) {
                    return new Fetched.Stored(old.orElseThrow().revision(), kept.get(), List.of(), false);
                }
                ObjectId fetched = remote.fetch(Constants.R_HEADS + source.branch(), History.MAX_COMMITS + 1);
                History history = History.between(repository, source.artifact().flatMap(GitFetcher::commitOf), fetched);
                return new Fetched.Stored(
                        revision(source, fetched),
                        archive(source, repository, fetched),
                        history.commits(),
                        history.truncated());
            } catch (IOException | RuntimeException e) {
                return failure(source, origin, e);
            }
        } catch (Origin.Invalid e) {
            return e.failure();
        }
    }

    @Override
    public Optional<Fetched.Stored> restore(GitRepository source) throws InterruptedException {
        Artifact artifact = source.artifact().orElse(null);
        if (artifact == null) {
            return Optional.empty();
        }
        try {
            Optional<Fetched.Archive> archive = store.find(artifact, true);
            Optional<ObjectId> commit = commitOf(artifact);
            if (archive.isEmpty() && commit.isPresent()) {
                try (Repository repository = open(source.key())) {
                    new Remote(repository, Origin.of(source, secrets), source.timeout())
                            .fetch(commit.get().name(), 1);
                    archive = Optional.of(archive(source, repository, commit.get()));
                }
            }
            return archive.filter(made -> made.digest().equals(artifact.digest()))
                    .map(made -> new Fetched.Stored(artifact.revision(), made, List.of(), false));
        } catch (IOException | Origin.Invalid | RuntimeException e) {
            LOG.warn(
                    "Cannot restore the artifact of {}: {}",
                    artifact.revision(),
                    e.getClass().getSimpleName());
            return Optional.empty();
        }
    }

    @Override
    public void discard(SubjectKey key) throws IOException {
        Folders.delete(folder(key));
    }

    private Fetched.Archive archive(GitRepository source, Repository repository, ObjectId commit) throws IOException {
        String ignore = requireNonNullElse(source.getSpec().ignore(), "");
        return store.put(
                source.key(),
                commit.name() + ".tar.gz",
                archive -> new TreeArchiver(repository, commit).write(ignore, archive));
    }

    private Fetched failure(GitRepository source, Origin origin, Exception error) throws InterruptedException {
        if (Thread.interrupted()) {
            throw new InterruptedException();
        }
        String cause = origin.mask(Texts.describe(error));
        // The objects may be at fault, as after a crash in the middle of a fetch, and they can be fetched again.
        if (!(error instanceof Remote.Unreachable)) {
            try {
                discard(source.key());
            } catch (IOException e) {
                LOG.warn("Cannot clear the Git cache: {}", Texts.describe(e));
            }
        }
        return error instanceof TransportException || error instanceof Remote.Unreachable
                ? new Fetched.Failed("GitOperationFailed", "failed to checkout and determine revision: " + cause, true)
                : new Fetched.Failed("StorageOperationFailed", "unable to archive artifact to storage: " + cause, true);
    }

    private Repository open(SubjectKey key) throws IOException {
        Path folder = folder(key);
        if (Folders.list(folder.resolve("objects/pack")).stream()
                        .filter(file -> file.toString().endsWith(".pack"))
                        .count()
                > MAX_PACKS) {
            discard(key);
        }
        Repository repository =
                new FileRepositoryBuilder().setGitDir(folder.toFile()).setBare().build();
        if (!Files.exists(folder.resolve("config"))) {
            discard(key);
            repository.create(true);
        }
        return repository;
    }

    private Path folder(SubjectKey key) {
        return cache.resolve(key.namespace()).resolve(key.name());
    }

    private static String revision(GitRepository source, ObjectId commit) {
        return source.branch() + "@sha1:" + commit.name();
    }

    private static Optional<ObjectId> commitOf(Artifact artifact) {
        return Optional.of(artifact.revision().substring(artifact.revision().lastIndexOf(':') + 1))
                .filter(ObjectId::isId)
                .map(ObjectId::fromString);
    }
}
