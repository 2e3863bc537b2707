package io.millrace.sourcewatcher.git;

import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.resource.Artifact;
import io.millrace.sourcewatcher.store.Limits;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.ByteBuffer;
import java.util.concurrent.atomic.AtomicLong;

/** Bounds what Git servers send in one attempt. JGit writes a pack to disk, and keeps all else in memory. */
final class TransferLimits {
    private static final int MAX_REFS_BYTES = 64 << 20;
    private static final int MAX_OBJECTS = 2_000_000;
    private static final int HEADER_BYTES = 12;

    private final AtomicLong inMemory = new AtomicLong();

    InputStream fromServer(InputStream all) {
        return new GuardedInputStream(all, bytes -> {
            if (inMemory.addAndGet(bytes) > MAX_REFS_BYTES) {
                throw new IOException(Limits.exceeded("the list of refs", MAX_REFS_BYTES));
            }
        });
    }

    /** The part of what came {@link #fromServer} that is a pack. */
    InputStream toDisk(InputStream pack) throws IOException {
        byte[] header = pack.readNBytes(HEADER_BYTES);
        // JGit makes room for as many objects as the header announces.
        if (header.length == HEADER_BYTES
                && Integer.compareUnsigned(ByteBuffer.wrap(header).getInt(8), MAX_OBJECTS) > 0) {
            throw new IOException("the repository has more than the limit of " + MAX_OBJECTS + " objects");
        }
        InputStream whole = new SequenceInputStream(new ByteArrayInputStream(header), pack);
        return new GuardedInputStream(
                Limits.upTo(Artifact.MAX_BYTES, "the repository", whole), bytes -> inMemory.addAndGet(-bytes));
    }
}
