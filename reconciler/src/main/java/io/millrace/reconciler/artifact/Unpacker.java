package io.millrace.reconciler.artifact;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.Folders;
import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.files.PieceIndex;
import io.millrace.platform.files.Pieces;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Digests;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.security.DigestInputStream;
import java.security.DigestOutputStream;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.io.input.BoundedInputStream;

/** Unpacks a tar.gz of plain files and folders, and refuses anything else. */
final class Unpacker {
    /** Headers and padding take at most this much for each entry. */
    private static final long ENTRY_OVERHEAD = 4096;

    /** A larger file is written whether or not it has changed, since it would have to be held to know. */
    private static final int MAX_HELD_BYTES = 1 << 20;

    private static final int BUFFER_BYTES = 32 << 10;
    private static final String TOO_LARGE = "the artifact unpacks to more than the limit of "
            + (Artifact.MAX_BYTES >> 20) + " MiB or " + Artifact.MAX_FILES + " files";

    private final Path folder;
    private final Contents former;
    private final Map<String, String> digests = new HashMap<>();
    private final MessageDigest names = Digests.sha256();
    private final MessageDigest content = Digests.sha256();
    private final Map<String, List<Contents.Entry>> pieces = new HashMap<>();
    private final GuardedInputStream.Guard inflated =
            GuardedInputStream.limit(Artifact.MAX_BYTES + Artifact.MAX_FILES * ENTRY_OVERHEAD, TOO_LARGE);
    private long bytes;
    private int entries;

    private Unpacker(Path folder, Contents former) {
        this.folder = folder;
        this.former = former;
    }

    /**
     * Makes a folder that holds {@code former} hold the archive, and writes only what differs. Its pieces are heeded only
     * if it is {@code ours}: a publisher could cut them so that we would find files that tar does not.
     */
    static Contents unpack(Path archive, boolean ours, Path folder, Contents former) throws IOException {
        if (!former.paths().isEmpty()) {
            try {
                return new Unpacker(folder, former).unpack(archive, ours);
            } catch (IOException e) {
                // A file may have become a folder, or the other way round. Any other fault shows again below.
            }
        }
        Folders.delete(folder);
        Files.createDirectories(folder);
        return new Unpacker(folder, Contents.NONE).unpack(archive, ours);
    }

    /**
     * Brings a folder that holds {@code former} up to date from the pieces that it lacks, which follow each other in a file.
     * Each is verified against the index before it is inflated. After a failure, the folder may hold anything.
     */
    static Contents update(PieceIndex index, Path newPieces, Path folder, Contents former) throws IOException {
        Unpacker unpacker = new Unpacker(folder, former);
        try (FileChannel file = FileChannel.open(newPieces)) {
            long start = 0;
            for (PieceIndex.Piece piece : index.pieces()) {
                if (former.piece(piece.digest()).isEmpty()) {
                    if (!unpacker.digestOf(file, start, piece.length()).equals(piece.digest())) {
                        throw new IOException("a piece's digest is not " + piece.digest());
                    }
                    unpacker.pieces.put(piece.digest(), unpacker.addEntries(slice(file, start, piece.length())));
                    start += piece.length();
                } else if (!unpacker.keep(piece.digest())) {
                    throw new IOException("the files of the piece " + piece.digest() + " have been replaced");
                }
            }
        }
        return unpacker.finish();
    }

    private Contents unpack(Path archive, boolean ours) throws IOException {
        try (FileChannel file = FileChannel.open(archive)) {
            long size = file.size();
            long start = 0;
            int count = 0;
            do {
                if (count++ > Artifact.MAX_FILES) {
                    throw new IOException(TOO_LARGE);
                }
                OptionalInt length = ours
                        ? Pieces.length(slice(file, start, Pieces.HEADER_BYTES).readAllBytes())
                        : OptionalInt.empty();
                long end = length.isPresent() ? Math.min(size, start + length.getAsInt()) : size;
                if (length.isPresent()) {
                    addPiece(file, start, end - start);
                } else {
                    addEntries(slice(file, start, end - start));
                }
                start = end;
            } while (start < size);
        }
        return finish();
    }

    private Contents finish() throws IOException {
        for (String path : former.paths()) {
            if (!digests.containsKey(path)) {
                Folders.delete(folder.resolve(path));
            }
        }
        return new Contents(digests, Digests.finish(names), pieces);
    }

    /** A piece that the folder already holds is not inflated. */
    private void addPiece(FileChannel file, long start, long length) throws IOException {
        String digest = digestOf(file, start, length);
        if (!keep(digest)) {
            pieces.put(digest, addEntries(slice(file, start, length)));
        }
    }

    private String digestOf(FileChannel file, long start, long length) throws IOException {
        new DigestInputStream(slice(file, start, length), content).transferTo(OutputStream.nullOutputStream());
        return Digests.finish(content);
    }

    /** False unless the folder holds all that this piece gives. */
    private boolean keep(String digest) throws IOException {
        List<Contents.Entry> known = former.piece(digest);
        if (known.isEmpty() || !known.stream().allMatch(entry -> entry.digest().equals(onDisk(entry.path())))) {
            return false;
        }
        for (Contents.Entry entry : known) {
            count(entry.size());
            if (entry.digest().equals(Contents.FOLDER)) {
                addFolder(entry.path());
            } else {
                addFolder(parentOf(entry.path()));
                note(entry.path(), entry.digest());
            }
        }
        pieces.put(digest, known);
        return true;
    }

    private List<Contents.Entry> addEntries(InputStream packed) throws IOException {
        List<Contents.Entry> added = new ArrayList<>();
        try (TarArchiveInputStream tar = new TarArchiveInputStream(
                new BufferedInputStream(
                        new GuardedInputStream(new GZIPInputStream(packed, BUFFER_BYTES), inflated), BUFFER_BYTES),
                UTF_8.name())) {
            for (TarArchiveEntry entry = tar.getNextEntry(); entry != null; entry = tar.getNextEntry()) {
                count(entry.getRealSize());
                Path target = inside(folder, entry);
                String path = target.equals(folder)
                        ? ""
                        : target.toString().substring(folder.toString().length() + 1);
                if (entry.isDirectory()) {
                    addFolder(path);
                } else {
                    addFolder(parentOf(path));
                    addFile(path, tar, entry.getRealSize());
                }
                added.add(new Contents.Entry(path, onDisk(path), entry.getRealSize()));
            }
        }
        return List.copyOf(added);
    }

    private static InputStream slice(FileChannel file, long start, long length) throws IOException {
        return BoundedInputStream.builder()
                .setInputStream(Channels.newInputStream(file.position(start)))
                .setMaxCount(length)
                .setPropagateClose(false)
                .get();
    }

    private void count(long size) throws IOException {
        bytes += size;
        if (bytes > Artifact.MAX_BYTES || ++entries > Artifact.MAX_FILES) {
            throw new IOException(TOO_LARGE);
        }
    }

    private String onDisk(String path) {
        String written = digests.get(path);
        return written == null ? former.digestOf(path) : written;
    }

    private void addFolder(String path) throws IOException {
        if (!path.isEmpty() && !Contents.FOLDER.equals(digests.get(path))) {
            addFolder(parentOf(path));
            if (!former.digestOf(path).equals(Contents.FOLDER)) {
                Files.createDirectory(folder.resolve(path));
            }
            note(path, Contents.FOLDER);
        }
    }

    private void addFile(String path, InputStream in, long size) throws IOException {
        if (size > MAX_HELD_BYTES) {
            try (OutputStream out = new DigestOutputStream(Files.newOutputStream(vacate(path)), content)) {
                in.transferTo(out);
            }
            note(path, Digests.finish(content));
            return;
        }
        byte[] held = in.readNBytes((int) size);
        content.update(held);
        String digest = Digests.finish(content);
        String onDisk = onDisk(path);
        if (!digest.equals(onDisk)) {
            Files.write(vacate(path), held);
        }
        // The old text is the one that renders hold.
        note(path, digest.equals(onDisk) ? onDisk : digest);
    }

    /** A file is replaced and never overwritten, since an earlier artifact's folder may have a link to it. */
    private Path vacate(String path) throws IOException {
        Path file = folder.resolve(path);
        if (!List.of("", Contents.FOLDER).contains(onDisk(path))) {
            Files.delete(file);
        }
        return file;
    }

    private void note(String path, String digest) {
        digests.put(path, digest);
        names.update((path + (digest.equals(Contents.FOLDER) ? "/\0" : "\0")).getBytes(UTF_8));
    }

    private static String parentOf(String path) {
        return path.substring(0, Math.max(0, path.lastIndexOf('/')));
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
