package io.millrace.sourcewatcher.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.resource.Artifact;
import java.io.IOException;
import java.io.InputStream;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/** Reads a tar.gz from a stranger. As in Flux, symbolic links are left out. */
public final class Tarball {
    /** The library holds an entry's extended headers in memory. */
    private static final int MAX_HEADER_BYTES = 256 * 1024;

    private Tarball() {}

    /** {@code progress} hears of every read, and may end the work. */
    public static FileTree unpack(Blob archive, long maxBytes, Spool spool, GuardedInputStream.Guard progress)
            throws IOException {
        AtomicLong bucket = new AtomicLong(MAX_HEADER_BYTES);
        GuardedInputStream.Guard headers = bytes -> {
            progress.passed(bytes);
            if (bucket.addAndGet(-bytes) < 0) {
                throw new IOException("the archive has a header of more than " + (MAX_HEADER_BYTES >> 10) + " KiB");
            }
        };
        FileTree tree = new FileTree();
        try (InputStream packed = archive.open();
                TarArchiveInputStream tar = new TarArchiveInputStream(
                        new GuardedInputStream(new GZIPInputStream(packed, 64 * 1024), headers), UTF_8.name())) {
            long bytes = 0;
            int entries = 0;
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                if (entry.getRealSize() > maxBytes - bytes || ++entries > Artifact.MAX_FILES) {
                    throw new IOException("the archive unpacks to more than the limit of " + (maxBytes >> 20)
                            + " MiB or " + Artifact.MAX_FILES + " files");
                }
                bytes += entry.getRealSize();
                bucket.set(entry.getRealSize() + MAX_HEADER_BYTES);
                add(tree, entry, tar, spool);
                bucket.set(MAX_HEADER_BYTES);
            }
        }
        return tree;
    }

    private static void add(FileTree tree, TarArchiveEntry entry, InputStream content, Spool spool) throws IOException {
        String name = entry.getName();
        if (name.startsWith("/") || ("/" + name + "/").contains("/../")) {
            throw new IOException("the archive's entry '" + name + "' points outside it");
        }
        if (entry.isLink() || entry.isFIFO() || entry.isBlockDevice() || entry.isCharacterDevice()) {
            throw new IOException("the archive's entry '" + name + "' is not a plain file or folder");
        }
        if (entry.isDirectory()) {
            tree.putFolder(name);
        } else if (!entry.isSymbolicLink()) {
            tree.put(name, spool.add(content, (entry.getMode() & 0111) != 0));
        }
    }
}
