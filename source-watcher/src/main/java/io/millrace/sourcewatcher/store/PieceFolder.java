package io.millrace.sourcewatcher.store;

import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.files.PieceIndex;
import io.millrace.platform.text.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;

/** The pieces of one source's archives, each in a file that is named by its digest. Revisions share them. */
record PieceFolder(Path path) {
    static final int BUFFER_BYTES = 64 << 10;

    static PieceFolder in(Path sourceFolder) {
        return new PieceFolder(sourceFolder.resolve(PieceIndex.SUFFIX));
    }

    /** Replaces a file of the same name, which may be damaged. */
    PieceIndex.Piece add(ArchiveWriter.Packer packer) throws IOException {
        Path partial = Files.createTempFile(Files.createDirectories(path), ".partial-", "");
        try {
            MessageDigest digest = Digests.sha256();
            CRC32 checksum = new CRC32();
            try (RandomAccessFile file = new RandomAccessFile(partial.toFile(), "rw")) {
                packer.writeTo(file);
            }
            try (InputStream in = new CheckedInputStream(Files.newInputStream(partial), checksum)) {
                in.transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
            }
            PieceIndex.Piece piece =
                    new PieceIndex.Piece(Digests.finish(digest), Files.size(partial), checksum.getValue());
            Files.move(partial, fileOf(piece), StandardCopyOption.ATOMIC_MOVE);
            return piece;
        } finally {
            Files.deleteIfExists(partial);
        }
    }

    boolean has(PieceIndex.Piece piece) {
        return fileOf(piece).toFile().length() == piece.length();
    }

    /** A piece that turns out to be damaged is removed, so that no later archive is made of it. */
    InputStream open(PieceIndex.Piece piece) throws IOException {
        CRC32 checksum = new CRC32();
        AtomicLong left = new AtomicLong(piece.length());
        // The check comes before the last bytes are handed on.
        return new GuardedInputStream(new CheckedInputStream(Files.newInputStream(fileOf(piece)), checksum), bytes -> {
            if (left.addAndGet(-bytes) <= 0 && checksum.getValue() != piece.checksum()) {
                Files.deleteIfExists(fileOf(piece));
                throw new IOException("the stored piece " + piece.digest() + " is damaged");
            }
        });
    }

    /** The archive from the byte at {@code start} on. One piece is open at a time. */
    InputStream open(PieceIndex index, long start) throws IOException {
        Deque<PieceIndex.Piece> rest = new ArrayDeque<>(index.pieces());
        long skipped = 0;
        while (!rest.isEmpty() && skipped + rest.getFirst().length() <= start) {
            skipped += rest.removeFirst().length();
        }
        InputStream joined = new Joined(rest);
        try {
            joined.skipNBytes(start - skipped);
        } catch (IOException e) {
            joined.close();
            throw e;
        }
        return joined;
    }

    Path fileOf(PieceIndex.Piece piece) {
        return path.resolve(piece.digest().substring("sha256:".length()));
    }

    private final class Joined extends InputStream {
        private final Deque<PieceIndex.Piece> rest;
        private InputStream current = nullInputStream();

        Joined(Deque<PieceIndex.Piece> rest) {
            this.rest = rest;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
        }

        @Override
        public int read(byte[] buffer, int offset, int length) throws IOException {
            int count = current.read(buffer, offset, length);
            while (count < 0 && !rest.isEmpty()) {
                current.close();
                PieceIndex.Piece next = rest.removeFirst();
                if (!has(next)) {
                    throw new IOException("the stored piece " + next.digest() + " is missing or cut short");
                }
                current = open(next);
                count = current.read(buffer, offset, length);
            }
            return count;
        }

        /** On JDK 17, a gzip reader ends after any member if nothing more is available. */
        @Override
        public int available() throws IOException {
            return rest.isEmpty() ? current.available() : 1;
        }

        @Override
        public void close() throws IOException {
            current.close();
        }
    }
}
