package io.millrace.sourcewatcher.git;

import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.millrace.platform.http.GitHubApps;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.GitRepository;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.decide.ArtifactDetails;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.decide.FetchResult;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.fetch.Fetcher;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import io.millrace.sourcewatcher.store.FileTree;
import java.io.IOException;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.ObjectId;

/** Fetches what is new into a bare repository that it keeps, and archives one commit. */
public final class GitFetcher implements Fetcher<GitRepository> {
    private static final String CHECKOUT = "failed to checkout and determine revision";

    private final Clock clock;
    private final GitHubApps apps = new GitHubApps();
    private final Cache<Capabilities.Key, String> capabilities = Capabilities.memory();
    private final Cache<SubjectKey, Map<String, List<TreeCache.TreeEntry>>> trees = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(TreeCache.MAX_ENTRIES)
            .<SubjectKey, Map<String, List<TreeCache.TreeEntry>>>weigher((source, read) -> read.values().stream()
                    .mapToInt(listing -> listing.size() + 1)
                    .sum())
            .build();

    public GitFetcher(Clock clock) {
        IsolatedSystem.install();
        this.clock = clock;
    }

    @Override
    public FetchResult fetch(GitRepository source, FetchAttempt attempt) throws IOException, InterruptedException {
        GitAccess access = access(source, attempt);
        Includes includes = Includes.current(source, attempt.lookup());
        attempt.stage(FailureReason.GIT, CHECKOUT);
        ObjectCache cache = new ObjectCache(attempt, access.transferLimits());
        GitRemote remote = new GitRemote(access.origin(), access, cache);
        ResolvedRef listed = ResolvedRef.of(source, remote);
        Optional<FetchResult.Stored> kept = attempt.kept(listed.revision());
        if (kept.isPresent()
                && includes.digests().equals(Includes.observed(source).digests())) {
            return kept.get();
        }

        ObjectId tip;
        ResolvedRef target;
        boolean deep;
        try {
            if (listed.ref().isEmpty()
                    && !listed.label().isEmpty()
                    && listed.label().equals(source.branch())) {
                remote.requireOn(source.branch(), listed.commit());
            }
            deep = fetchHistory(listed, remote, attempt);
            tip = listed.fetch(remote, 1);
            target = new ResolvedRef(listed.label(), remote.repository().parseCommit(tip), listed.ref());

        } catch (IOException | RuntimeException e) {
            // The cache may be at fault, as after a crash in the middle of a fetch.
            attempt.own(cache::clear);
            throw e;
        }
        GitRepository.Spec spec = source.getSpec();
        GitRepository.Verify verify = spec.verify();
        Signatures signatures = verify == null ? null : Signatures.of(verify, attempt, clock);
        ArtifactDetails details = ArtifactDetails.saying("stored artifact for revision '" + target.revision() + "'")
                .verifying(
                        verify == null || signatures == null
                                ? ""
                                : signatures.verify(verify, attempt, remote.repository(), target, tip))
                .field("sourceVerificationMode", verify == null ? null : Signatures.mode(verify))
                .field("includedArtifacts", includes.artifacts())
                .field("observedInclude", spec.include())
                .field("observedIgnore", spec.ignore())
                .field("observedSparseCheckout", spec.sparseCheckout())
                .field("observedRecurseSubmodules", spec.recurseSubmodules());
        FetchResult.ArtifactFile archive = archive(source, attempt, remote, target.commit(), includes);
        attempt.stage(FailureReason.GIT, CHECKOUT);
        CommitLog history = new CommitLog(
                remote.repository(), commit -> signatures != null && signatures.vouchFor(remote.repository(), commit));
        try {
            return new FetchResult.Stored(
                    target.revision(),
                    archive,
                    details,
                    history.between(source.artifact().flatMap(GitFetcher::commitOf), target.commit(), deep));
        } catch (IOException | RuntimeException e) {
            attempt.own(cache::clear);
            throw e;
        }
    }

    @Override
    public Optional<FetchResult.ArtifactFile> rebuild(GitRepository source, Artifact artifact, FetchAttempt attempt)
            throws IOException, InterruptedException {
        ObjectId commit = commitOf(artifact).orElseThrow(() -> new IOException("its revision names no commit"));
        GitAccess access = access(source, attempt);
        attempt.stage(FailureReason.GIT, CHECKOUT);
        GitRemote remote = new GitRemote(access.origin(), access, new ObjectCache(attempt, access.transferLimits()));
        remote.fetch(commit, 1);
        return Optional.of(archive(source, attempt, remote, commit, Includes.current(source, attempt.lookup())));
    }

    @Override
    public String origin(GitRepository source, SourceLookup lookup) {
        return source.getSpec().url();
    }

    private GitAccess access(GitRepository source, FetchAttempt attempt) throws IOException, InterruptedException {
        return new GitAccess(source, attempt, apps, new Capabilities(capabilities, source.key()), clock.instant());
    }

    /** History is a courtesy: a file past the limit that has been reverted must not hold up the commits after it. */
    private static boolean fetchHistory(ResolvedRef target, GitRemote remote, FetchAttempt attempt) throws IOException {
        try {
            target.fetch(remote, CommitLog.MAX_COMMITS + 1);
            return true;
        } catch (IOException e) {
            attempt.deadline().check();
            return false;
        }
    }

    private FetchResult.ArtifactFile archive(
            GitRepository source, FetchAttempt attempt, GitRemote remote, ObjectId commit, Includes includes)
            throws IOException {
        attempt.stage(FailureReason.GIT, "failed to check out " + commit.name());
        TreeCache listings = new TreeCache(requireNonNullElse(trees.getIfPresent(source.key()), Map.of()));
        try {
            FileTree files = Checkout.of(source.getSpec(), attempt, remote, commit, listings);
            trees.put(source.key(), listings.read());
            includes.copyInto(files, attempt);
            attempt.stage(FailureReason.ARCHIVE, "failed to load source ignore patterns");
            files.ignore(source.getSpec().ignore());
            return attempt.store(commit.name() + ".tar.gz", files);
        } catch (MissingObjectException e) {
            // The server sent too little, and the cache must not pass for having this commit.
            attempt.own(remote::clearCache);
            throw e;
        }
    }

    private static Optional<ObjectId> commitOf(Artifact artifact) {
        return Optional.of(artifact.revision().substring(artifact.revision().lastIndexOf(':') + 1))
                .filter(ObjectId::isId)
                .map(ObjectId::fromString);
    }
}
