package io.millrace.sourcewatcher.store;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.Pieces;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;
import java.util.zip.CheckedOutputStream;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;

/** Writes a tar.gz in {@link Pieces}. It depends only on the names, modes and content given: no owner, no time. */
final class ArchiveWriter {

    private static final int MAX_PIECE_BYTES = 1 << 20;
    private static final int BUFFER_BYTES = 16 << 10;

    private record TarMember(String path, Blob content) {}

    /** Writes one piece at a file's position. */
    interface Packer {
        void writeTo(RandomAccessFile file) throws IOException;
    }

    /** Takes the pieces in order. */
    interface Sink {
        /** Within one source, pieces with the same {@code key} have the same bytes, unless it is empty. */
        void accept(String key, Packer packer) throws IOException;
    }

    private final Sink sink;
    private final List<TarMember> waiting = new ArrayList<>();
    private long waitingBytes;

    ArchiveWriter(Sink sink) {
        this.sink = sink;
    }

    /** A folder's path ends in a slash. */
    void add(String path, Blob content) throws IOException {
        // One path in 64 starts a piece, so that a file which comes or goes moves no boundary but its own.
        boolean starts = (path.hashCode() * 0x9E3779B9) >>> 26 == 0;
        if (!waiting.isEmpty() && (starts || waitingBytes + content.size() > MAX_PIECE_BYTES)) {
            writePiece(false);
        }
        waiting.add(new TarMember(path, content));
        waitingBytes += content.size();
    }

    void finish() throws IOException {
        writePiece(true);
    }

    private void writePiece(boolean last) throws IOException {
        sink.accept(key(last), file -> pack(file, last));
        waiting.clear();
        waitingBytes = 0;
    }

    /** All that the piece is made of; empty if some content has no id. */
    private String key(boolean last) {
        StringBuilder key = new StringBuilder(last ? "last" : "more");
        for (TarMember entry : waiting) {
            if (entry.content().id().isEmpty()) {
                return "";
            }
            key.append('\0')
                    .append(entry.path())
                    .append('\0')
                    .append(entry.content().executable() ? 'x' : '-')
                    .append(entry.content().id());
        }
        return key.toString();
    }

    private void pack(RandomAccessFile file, boolean last) throws IOException {
        long start = file.getFilePointer();
        file.write(new byte[Pieces.HEADER_BYTES]);
        Deflater deflater = new Deflater(Deflater.DEFAULT_COMPRESSION, true);
        try {
            // None of these streams is closed, since that would close the file.
            DeflaterOutputStream packed =
                    new DeflaterOutputStream(new FileOutputStream(file.getFD()), deflater, BUFFER_BYTES);
            CRC32 checksum = new CRC32();
            OutputStream plain = new BufferedOutputStream(new CheckedOutputStream(packed, checksum), BUFFER_BYTES);
            writeEntries(plain, last);
            plain.flush();
            packed.finish();
            file.writeInt(Integer.reverseBytes((int) checksum.getValue()));
            file.writeInt(Integer.reverseBytes((int) deflater.getBytesRead()));
        } finally {
            deflater.end();
        }
        long end = file.getFilePointer();
        file.seek(start);
        file.write(Pieces.header(Math.toIntExact(end - start)));
        file.seek(end);
    }

    private void writeEntries(OutputStream out, boolean last) throws IOException {
        TarArchiveOutputStream tar = new TarArchiveOutputStream(out, TarConstants.DEFAULT_RCDSIZE, UTF_8.name());
        tar.setLongFileMode(TarArchiveOutputStream.LONGFILE_POSIX);
        tar.setAddPaxHeadersForNonAsciiNames(true);
        for (TarMember entry : waiting) {
            TarArchiveEntry header = new TarArchiveEntry(entry.path());
            header.setMode(header.isDirectory() ? 0750 : entry.content().executable() ? 0700 : 0600);
            header.setSize(entry.content().size());
            header.setModTime(FileTime.fromMillis(0));
            header.setIds(0, 0);
            header.setNames("", "");
            tar.putArchiveEntry(header);
            if (!header.isDirectory()) {
                try (InputStream in = entry.content().open()) {
                    in.transferTo(tar);
                }
            }
            tar.closeArchiveEntry();
        }
        if (last) {
            tar.finish();
        }
    }
}
