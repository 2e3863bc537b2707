package io.millrace.reconciler.artifact;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.files.Folders;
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
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Holds each source's latest artifact unpacked, once for all the units that use it. */
public final class ArtifactCache implements Artifacts {
    private static final Logger LOG = LoggerFactory.getLogger(ArtifactCache.class);

    private static final long MAX_PAUSE_NANOS = Duration.ofSeconds(10).toNanos();

    /** The artifact of any other kind may be its publisher's own bytes. */
    private static final Set<String> PACKED_HERE = Set.of("GitRepository", "Bucket");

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
        Entry entry = acquire(source, artifact.digest());
        boolean leased = false;
        try {
            entry.filling.lockInterruptibly();
            try {
                if (!entry.filled) {
                    fill(entry, artifact, PACKED_HERE.contains(source.kind()));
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
    public synchronized void forget(SubjectKey source) {
        latest.remove(source);
        evict();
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
            Download.verified(artifact, archive);
            Contents former = entry.contents;
            entry.contents = Contents.NONE;
            entry.contents = Unpacker.unpack(archive, ours, folder, former);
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

    private synchronized Entry acquire(SubjectKey source, String digest) {
        String before = latest.put(source, digest);
        Entry entry = byDigest.get(digest);
        if (entry == null) {
            entry = successorOf(before);
            byDigest.put(digest, entry);
        }
        entry.users++;
        if (!digest.equals(before)) {
            evict();
        }
        return entry;
    }

    /** A folder that nobody needs any more is brought up to date, which costs less than unpacking afresh. */
    private Entry successorOf(@Nullable String digest) {
        Entry old = byDigest.get(digest);
        if (old == null || old.users > 0 || latest.containsValue(digest)) {
            return new Entry(root.resolve(Long.toString(++count)));
        }
        byDigest.remove(digest);
        Entry next = new Entry(old.folder);
        next.contents = old.contents;
        return next;
    }

    private synchronized void release(Entry entry) {
        if (--entry.users == 0) {
            evict();
        }
    }

    private void evict() {
        Set<String> wanted = new HashSet<>(latest.values());
        for (String digest : List.copyOf(byDigest.keySet())) {
            Entry entry = requireNonNull(byDigest.get(digest));
            if (entry.users == 0 && !wanted.contains(digest)) {
                byDigest.remove(digest);
                try {
                    Folders.delete(entry.folder);
                } catch (IOException e) {
                    LOG.warn("Cannot remove an old artifact: {}", Texts.describe(e));
                }
            }
        }
    }
}
