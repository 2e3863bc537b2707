package io.millrace.sourcewatcher.store;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.files.PieceIndex;
import io.millrace.platform.text.Digests;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** An archive that is stored as the list of its pieces. {@code indexDigest} is that of the list's file. */
record PiecedArchive(Path indexFile, PieceIndex index, String indexDigest) {
    /** Empty if the list is gone or damaged, for then the archive has to be made again. */
    static Optional<PiecedArchive> read(Path indexFile) {
        try {
            String text = Files.readString(indexFile);
            return Optional.of(new PiecedArchive(indexFile, PieceIndex.parse(text), Digests.of(text)));
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    PieceFolder folder() {
        return PieceFolder.in(requireNonNull(indexFile.getParent()));
    }

    Blob content() {
        return new Blob(index.size(), false, () -> folder().open(index, 0));
    }

    boolean hasAllPieces() {
        return index.pieces().stream().allMatch(folder()::has);
    }

    /** Reads it all. */
    boolean isIntact() throws IOException {
        try {
            return content().digest("sha256").equals(index.digest());
        } catch (IOException e) {
            if (hasAllPieces()) {
                throw e;
            }
            return false;
        }
    }
}
