package io.millrace.reconciler.artifact;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.resource.Artifact;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;

/** Unpacks a tar.gz of plain files and folders, and refuses anything else. */
final class Unpacker {
    /** Headers and padding take at most this much for each entry. */
    private static final long ENTRY_OVERHEAD = 4096;

    private Unpacker() {}

    static void unpack(Path archive, Path folder) throws IOException {
        Files.createDirectories(folder);
        String tooLarge = "the artifact unpacks to more than the limit of " + (Artifact.MAX_BYTES >> 20) + " MiB or "
                + Artifact.MAX_FILES + " files";
        try (InputStream file = Files.newInputStream(archive);
                TarArchiveInputStream tar = new TarArchiveInputStream(
                        new GuardedInputStream(
                                new GZIPInputStream(file, 64 * 1024),
                                GuardedInputStream.limit(
                                        Artifact.MAX_BYTES + Artifact.MAX_FILES * ENTRY_OVERHEAD, tooLarge)),
                        UTF_8.name())) {
            long bytes = 0;
            int entries = 0;
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                bytes += entry.getRealSize();
                if (bytes > Artifact.MAX_BYTES || ++entries > Artifact.MAX_FILES) {
                    throw new IOException(tooLarge);
                }
                Path target = inside(folder, entry);
                if (entry.isDirectory()) {
                    Files.createDirectories(target);
                } else {
                    Files.createDirectories(requireNonNull(target.getParent()));
                    Files.copy(tar, target, StandardCopyOption.REPLACE_EXISTING);
                }
            }
        }
    }

    private static Path inside(Path folder, TarArchiveEntry entry) throws IOException {
        String refusal = "the artifact's entry " + entry.getName();
        if (entry.isSymbolicLink()
                || entry.isLink()
                || entry.isFIFO()
                || entry.isBlockDevice()
                || entry.isCharacterDevice()) {
            throw new IOException(refusal + " is not a plain file or folder");
        }
        try {
            Path target = folder.resolve(entry.getName()).normalize();
            if (!target.startsWith(folder) || (target.equals(folder) && !entry.isDirectory())) {
                throw new IOException(refusal + " points outside it");
            }
            return target;
        } catch (InvalidPathException e) {
            throw new IOException(refusal + " cannot be a file here: " + e.getReason());
        }
    }
}
