package io.millrace.sourcewatcher.git;

import io.millrace.platform.text.Texts;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchException;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import org.eclipse.jgit.errors.TransportException;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.NullProgressMonitor;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.Ref;
import org.eclipse.jgit.lib.RefUpdate;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.transport.BasePackFetchConnection;
import org.eclipse.jgit.transport.FetchConnection;
import org.eclipse.jgit.transport.RefSpec;
import org.eclipse.jgit.transport.TagOpt;
import org.eclipse.jgit.transport.Transport;
import org.jspecify.annotations.Nullable;

/** One repository on a server, and the cache that it is fetched into. */
final class GitRemote {
    private static final int USUAL_DEPTH = CommitLog.MAX_COMMITS + 1;
    private static final String LOCAL_REF = "refs/millrace/fetched";
    private static final String HEADS = "refs/millrace/heads/";
    private static final String ALL_HEADS = "+refs/heads/*:" + HEADS + "*";

    private final GitUrl origin;
    private final GitAccess access;
    private final ObjectCache cache;
    private final Repository repository;
    private @Nullable Transport transport;

    /** The first reader that a connection makes is the one that finds the commits to offer. */
    private final AtomicBoolean connecting = new AtomicBoolean();

    /** The connection that last listed refs. A fetch of one of them goes on with it, which saves two round trips. */
    private @Nullable FetchConnection listing;

    GitRemote(GitUrl origin, GitAccess access, ObjectCache cache) throws IOException {
        this.origin = origin;
        this.access = access;
        this.cache = cache;
        this.repository = cache.open(origin, () -> connecting.getAndSet(false));
    }

    Repository repository() {
        return repository;
    }

    void clearCache() throws IOException {
        cache.clear();
    }

    GitRemote submodule(String url) throws IOException {
        return new GitRemote(origin.resolve(url), access, cache);
    }

    /** Asks only for one ref. */
    Ref ref(String name) throws IOException {
        if (!Repository.isValidRefName(name)) {
            throw new IOException("'" + name + "' is not a valid ref name");
        }
        return list(name).stream()
                .filter(ref -> ref.getName().equals(name))
                .findFirst()
                .orElseThrow(() -> new IOException(origin + ": couldn't find remote ref \"" + name + "\""));
    }

    /** Asks for the refs that match, though an old server sends all. */
    List<Ref> list(String pattern) throws IOException {
        access.capabilities().allowRecall(true);
        try {
            return listOnce(pattern);
        } catch (IOException e) {
            if (!access.capabilities().forget()) {
                throw e;
            }
        } finally {
            access.capabilities().allowRecall(false);
        }
        // The repository may have moved, or its server changed. A transport keeps what it has learnt, so it is
        // replaced.
        transport = null;
        return listOnce(pattern);
    }

    private List<Ref> listOnce(String pattern) throws IOException {
        endListing();
        try {
            connecting.set(true);
            transport().setDepth(USUAL_DEPTH);
            listing = transport().openFetch(List.of(new RefSpec(pattern + ":" + pattern)));
            return listing.getRefs().stream()
                    .filter(ref -> ref.getObjectId() != null)
                    .toList();
        } catch (TransportException e) {
            throw explain(e);
        } finally {
            connecting.set(false);
        }
    }

    /** Fetches a ref with some of its history, unless the cache has it. Returns what it then points at. */
    ObjectId fetch(Ref ref, int depth) throws IOException {
        if (has(ref.getObjectId())) {
            return ref.getObjectId();
        }
        if (depth == USUAL_DEPTH && fetchListed(ref)) {
            return ref.getObjectId();
        }
        fetch("+" + ref.getName() + ":" + LOCAL_REF, depth);
        return repository.exactRef(LOCAL_REF).getObjectId();
    }

    /** Fetches a commit, unless the cache has it. */
    void fetch(ObjectId commit, int depth) throws IOException {
        if (has(commit)) {
            return;
        }
        try {
            fetch("+" + commit.name() + ":" + LOCAL_REF, depth);
        } catch (IOException refused) {
            // Some servers give out only what a ref points at.
            try {
                fetch(ALL_HEADS, Constants.INFINITE_DEPTH);
                forgetHeads();
            } catch (IOException e) {
                throw refused;
            }
        }
        if (!has(commit)) {
            throw new IOException(origin + " has no commit " + commit.name());
        }
    }

    /** Fetches a branch, as far back as it must, and refuses a commit that is not on it. */
    void requireOn(String branch, ObjectId commit) throws IOException {
        Ref ref = ref(Constants.R_HEADS + branch);
        if (!isOn(fetch(ref, CommitLog.MAX_COMMITS + 1), commit)) {
            fetch("+" + ref.getName() + ":" + LOCAL_REF, Constants.INFINITE_DEPTH);
            if (!isOn(repository.exactRef(LOCAL_REF).getObjectId(), commit)) {
                throw FetchException.retrying(
                        FailureReason.GIT,
                        "the branch '" + branch + "' of " + origin + " has no commit " + commit.name());
            }
        }
    }

    /** The next fetch would offer each of them. */
    private void forgetHeads() throws IOException {
        for (Ref head : repository.getRefDatabase().getRefsByPrefix(HEADS)) {
            RefUpdate removal = repository.updateRef(head.getName());
            removal.setForceUpdate(true);
            removal.delete();
        }
    }

    private boolean isOn(ObjectId tip, ObjectId commit) throws IOException {
        try (RevWalk walk = new RevWalk(repository)) {
            return has(commit) && walk.isMergedInto(walk.parseCommit(commit), walk.parseCommit(tip));
        }
    }

    private boolean has(ObjectId id) throws IOException {
        return repository.getObjectDatabase().has(id);
    }

    private boolean fetchListed(Ref ref) throws IOException {
        if (!(listing instanceof BasePackFetchConnection connection) || connection.getRef(ref.getName()) == null) {
            return false;
        }
        try {
            connection.fetch(NullProgressMonitor.INSTANCE, List.of(ref), Set.of());
        } catch (TransportException e) {
            access.capabilities().forget();
            throw explain(e);
        } finally {
            endListing();
        }
        // The next fetch tells the server of this ref, and so gets only what is new.
        RefUpdate update = repository.updateRef(LOCAL_REF);
        update.setNewObjectId(ref.getObjectId());
        update.forceUpdate();
        return has(ref.getObjectId());
    }

    private void endListing() {
        if (listing != null) {
            listing.close();
            listing = null;
        }
    }

    private void fetch(String refSpec, int depth) throws IOException {
        endListing();
        try {
            connecting.set(true);
            transport().setDepth(depth);
            transport().fetch(NullProgressMonitor.INSTANCE, List.of(new RefSpec(refSpec)));
        } catch (TransportException e) {
            throw explain(e);
        } finally {
            connecting.set(false);
        }
    }

    private Transport transport() throws IOException {
        if (transport == null) {
            transport = access.open(repository, origin);
            access.closeWithAttempt(this::endListing);
            transport.setTagOpt(TagOpt.NO_TAGS);
            transport.setCheckFetchedObjects(false);
        }
        return transport;
    }

    private static IOException explain(TransportException error) {
        return new IOException(Texts.describe(error)
                .replace(
                        "Authentication is required but no CredentialsProvider has been registered",
                        "authentication required; check the credentials in spec.secretRef")
                .replace("Server key did not validate", "the server's key is not in 'known_hosts'"));
    }
}
