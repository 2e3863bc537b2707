package io.millrace.reconciler.artifact;

import io.millrace.platform.files.Folders;
import io.millrace.platform.files.PieceIndex;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds each source's latest artifact unpacked, once for all the units that use it. */
public final class ArtifactCache implements Artifacts {
    private static final Logger LOG = LoggerFactory.getLogger(ArtifactCache.class);

    private static final long MAX_PAUSE_NANOS = Duration.ofSeconds(10).toNanos();

    private final class EntryLease implements Lease {
        private final Entry entry;

        EntryLease(Entry entry) {
            this.entry = entry;
        }

        @Override
        public Path root() {
            return entry.folder;
        }

        @Override
        public Contents contents() {
            return entry.contents;
        }

        @Override
        public void close() {
            release(entry);
        }
    }

    /** A download that failed, and until when its URL is left alone. */
    private record Failure(String url, IOException cause, long untilNanos) {}

    private static final class Entry {
        final Path folder;
        final ReentrantLock filling = new ReentrantLock();
        boolean filled;
        /** What the folder holds. Until it is filled, that may be the source's artifact before. */
        Contents contents = Contents.NONE;

        int users;

        @Nullable
        Failure failure;

        /** The source's artifact before, where its folder could not be taken over. This entry is one of its users. */
        @Nullable
        Entry predecessor;

        Entry(Path folder) {
            this.folder = folder;
        }
    }

    private final Path root;
    private final Map<String, Entry> byDigest = new HashMap<>();
    private final Map<SubjectKey, String> latest = new HashMap<>();
    private long count;

    public ArtifactCache(Path root) throws IOException {
        this.root = Files.createDirectories(root).toAbsolutePath().normalize();
    }

    @Override
    public Lease lease(SubjectKey source, Artifact artifact) throws IOException, InterruptedException {
        Entry entry = acquire(source, identityOf(artifact));
        boolean leased = false;
        try {
            entry.filling.lockInterruptibly();
            try {
                if (!entry.filled) {
                    linkFromPredecessor(entry);
                    fill(entry, artifact, PieceIndex.KINDS.contains(source.kind()));
                }
            } finally {
                entry.filling.unlock();
            }
            leased = true;
            return new EntryLease(entry);
        } finally {
            if (!leased) {
                release(entry);
            }
        }
    }

    @Override
    public void forget(SubjectKey source) {
        synchronized (this) {
            latest.remove(source);
        }
        evict();
    }

    /** With the list of pieces, or one source's status could say what another's digest unpacks to. */
    private static String identityOf(Artifact artifact) {
        return artifact.digest() + " " + artifact.metadata().getOrDefault(Artifact.PIECES, "");
    }

    /** Hard links cost far less than a download, and no space. */
    private void linkFromPredecessor(Entry entry) throws InterruptedException {
        Entry old = entry.predecessor;
        if (old == null) {
            return;
        }
        old.filling.lockInterruptibly();
        Contents held = old.filled ? old.contents : Contents.NONE;
        old.filling.unlock();
        try {
            if (!held.paths().isEmpty()) {
                link(held, old.folder, entry.folder);
            }
            entry.contents = held;
        } catch (IOException | UnsupportedOperationException e) {
            LOG.debug("The artifact is unpacked afresh: {}", Texts.describe(e));
        } finally {
            entry.predecessor = null;
            release(old);
        }
    }

    private static void link(Contents contents, Path from, Path to) throws IOException {
        Files.createDirectory(to);
        // A folder sorts before what it holds.
        for (String path : new TreeSet<>(contents.paths())) {
            if (contents.digestOf(path).equals(Contents.FOLDER)) {
                Files.createDirectory(to.resolve(path));
            } else {
                Files.createLink(to.resolve(path), from.resolve(path));
            }
        }
    }

    private static void fill(Entry entry, Artifact artifact, boolean ours) throws IOException {
        long start = System.nanoTime();
        Failure last = entry.failure;
        if (last != null && last.url().equals(artifact.url()) && start < last.untilNanos()) {
            throw new IOException(last.cause());
        }
        Path folder = entry.folder;
        Path archive = folder.resolveSibling(folder.getFileName() + ".tar.gz");
        try {
            if (!ours || !update(entry, artifact, archive)) {
                Download.verified(artifact, archive);
                Contents former = entry.contents;
                entry.contents = Contents.NONE;
                entry.contents = Unpacker.unpack(archive, ours, folder, former);
            }
            entry.filled = true;
        } catch (IOException e) {
            if (Thread.currentThread().isInterrupted()) {
                // One cancelled run says nothing about the artifact.
                throw e;
            }
            // Otherwise each of the source's units would hold a worker, in turn, on an address that drops packets.
            long end = System.nanoTime();
            entry.failure = new Failure(artifact.url(), e, end + 2 * Math.min(end - start, MAX_PAUSE_NANOS / 2));
            throw e;
        } finally {
            Files.deleteIfExists(archive);
        }
    }

    /** Tries with only the pieces that are new. Whatever is wrong with them shows again in the whole archive. */
    private static boolean update(Entry entry, Artifact artifact, Path scratch) throws IOException {
        Contents former = entry.contents;
        Optional<PieceIndex> index = Download.newPieces(artifact, former, scratch);
        if (index.isEmpty()) {
            return false;
        }
        try {
            entry.contents = Contents.NONE;
            entry.contents = Unpacker.update(index.get(), scratch, entry.folder, former);
            return true;
        } catch (IOException e) {
            LOG.debug("The artifact is unpacked afresh: {}", Texts.describe(e));
            return false;
        }
    }

    private synchronized Entry acquire(SubjectKey source, String digest) {
        String before = latest.put(source, digest);
        Entry entry = byDigest.get(digest);
        if (entry == null) {
            entry = successorOf(before);
            byDigest.put(digest, entry);
        }
        entry.users++;

        return entry;
    }

    /** A folder that nobody needs any more is brought up to date, which costs less than unpacking afresh. */
    private Entry successorOf(@Nullable String digest) {
        Entry old = byDigest.get(digest);
        if (old == null || old.users > 0 || latest.containsValue(digest)) {
            Entry fresh = new Entry(root.resolve(Long.toString(++count)));
            if (old != null) {
                old.users++;
                fresh.predecessor = old;
            }
            return fresh;
        }
        byDigest.remove(digest);
        Entry next = new Entry(old.folder);
        next.contents = old.contents;
        next.predecessor = old.predecessor;
        return next;
    }

    private void release(Entry entry) {
        synchronized (this) {
            if (--entry.users > 0) {
                return;
            }
        }
        evict();
    }

    /** A large folder takes a while to delete, so that is done outside the lock. */
    private void evict() {
        for (Entry entry : takeUnwanted()) {
            try {
                Folders.delete(entry.folder);
            } catch (IOException e) {
                LOG.warn("Cannot remove an old artifact: {}", Texts.describe(e));
            }
            Optional.ofNullable(entry.predecessor).ifPresent(this::release);
        }
    }

    private synchronized List<Entry> takeUnwanted() {
        Set<String> wanted = new HashSet<>(latest.values());
        return byDigest.entrySet().stream()
                .filter(held -> held.getValue().users == 0 && !wanted.contains(held.getKey()))
                .map(Map.Entry::getKey)
                .toList()
                .stream()
                .map(byDigest::remove)
                .toList();
    }
}
