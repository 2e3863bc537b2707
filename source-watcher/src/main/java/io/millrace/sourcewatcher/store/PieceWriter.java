package io.millrace.sourcewatcher.store;

import io.millrace.platform.files.PieceIndex;
import io.millrace.platform.text.Digests;
import java.io.IOException;
import java.io.InputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Stores an archive as pieces. It packs only those that the source's last archive lacks. */
final class PieceWriter implements ArchiveWriter.Sink {
    /** One piece of an archive, and the archive's digest up to its end, which is never updated again. */
    record Written(String key, PieceIndex.Piece piece, MessageDigest soFar) {
        /** About the bytes of memory that it takes. */
        int weight() {
            return key.length() + 1024;
        }
    }

    private final PieceFolder folder;
    private final List<Written> former;
    private final Map<String, PieceIndex.Piece> byKey = new HashMap<>();
    private final List<Written> written = new ArrayList<>();
    private final byte[] buffer = new byte[PieceFolder.BUFFER_BYTES];
    private MessageDigest soFar = Digests.sha256();
    private boolean diverged;

    /** {@code former} is what was {@link #written} for an earlier archive, or nothing. The result is the same. */
    PieceWriter(PieceFolder folder, List<Written> former) {
        this.folder = folder;
        this.former = former;
        former.stream().filter(old -> !old.key().isEmpty()).forEach(old -> byKey.put(old.key(), old.piece()));
    }

    @Override
    public void accept(String key, ArchiveWriter.Packer packer) throws IOException {
        PieceIndex.Piece known = byKey.get(key);
        if (known != null && folder.has(known)) {
            try {
                append(key, known);
                return;
            } catch (IOException e) {
                // A piece that is damaged has been removed by the reading.
                if (folder.has(known)) {
                    throw e;
                }
            }
        }
        // Where one piece is lost others may be damaged, which shows only when they are read.
        diverged |= known != null;
        append(key, folder.add(packer));
    }

    private void append(String key, PieceIndex.Piece piece) throws IOException {
        int position = written.size();
        diverged |= position >= former.size() || !former.get(position).piece().equals(piece);
        // SHA-256 can be taken up where the archives still agree, but must then read all the rest.
        soFar = diverged ? including(piece) : former.get(position).soFar();
        written.add(new Written(key, piece, soFar));
    }

    List<Written> written() {
        return written;
    }

    PieceIndex index() {
        return new PieceIndex(
                Digests.finish(copy(soFar)),
                written.stream().map(Written::piece).toList());
    }

    private MessageDigest including(PieceIndex.Piece piece) throws IOException {
        MessageDigest digest = copy(soFar);
        try (InputStream in = folder.open(piece)) {
            for (int count = in.read(buffer); count >= 0; count = in.read(buffer)) {
                digest.update(buffer, 0, count);
            }
        }
        return digest;
    }

    private static MessageDigest copy(MessageDigest digest) {
        try {
            return (MessageDigest) digest.clone();
        } catch (CloneNotSupportedException e) {
            throw new IllegalStateException("the JDK's SHA-256 can be cloned", e);
        }
    }
}
