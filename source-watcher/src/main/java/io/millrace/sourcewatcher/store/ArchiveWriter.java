package io.millrace.sourcewatcher.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.resource.Artifact;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.attribute.FileTime;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;

/** Writes a tar.gz that depends only on the names, modes and content given: no owner, no time. */
public final class ArchiveWriter implements Closeable {
    private final TarArchiveOutputStream tar;
    private long bytes;
    private int entries;

    ArchiveWriter(OutputStream out) throws IOException {
        tar = new TarArchiveOutputStream(new GZIPOutputStream(out, 64 * 1024), UTF_8.name());
        tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
        tar.setAddPaxHeadersForNonAsciiNames(true);
    }

    public void folder(String path) throws IOException {
        begin(path + "/", 0750, 0);
        tar.closeArchiveEntry();
    }

    public void file(String path, boolean executable, long size, InputStream content) throws IOException {
        begin(path, executable ? 0700 : 0600, size);
        content.transferTo(tar);
        tar.closeArchiveEntry();
    }

    private void begin(String name, int mode, long size) throws IOException {
        bytes += size;
        if (bytes > Artifact.MAX_BYTES || ++entries > Artifact.MAX_FILES) {
            throw new IOException("the source holds more than the limit of " + (Artifact.MAX_BYTES >> 20) + " MiB or "
                    + Artifact.MAX_FILES + " files; leave some out with spec.ignore");
        }
        TarArchiveEntry entry = new TarArchiveEntry(name);
        entry.setMode(mode);
        entry.setSize(size);
        entry.setModTime(FileTime.fromMillis(0));
        entry.setIds(0, 0);
        entry.setNames("", "");
        tar.putArchiveEntry(entry);
    }

    @Override
    public void close() throws IOException {
        tar.close();
    }
}
