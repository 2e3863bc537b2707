package io.millrace.platform.files;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The {@link Pieces} of one archive, in order. Its text is served at the archive's URL with {@link #SUFFIX}, and status
 * has that text's digest. So a reader can fetch and verify only the pieces that it lacks.
 *
 * @param digest that of the whole archive
 */
public record PieceIndex(String digest, List<Piece> pieces) {
    public static final String SUFFIX = ".pieces";

    /** The kinds of source whose artifacts are kept as pieces. That of any other may be its publisher's own bytes. */
    public static final Set<String> KINDS = Set.of("GitRepository", "Bucket");

    /** Room for a line for each file that an artifact may hold. */
    public static final int MAX_BYTES = 20 << 20;

    private static final Pattern LINE = Pattern.compile("(sha256:[0-9a-f]{64}) ([0-9]{1,10}) ([0-9]{1,10})");

    /** {@code checksum} is a CRC-32, by which a store notices damage at little cost. */
    public record Piece(String digest, long length, long checksum) {}

    public static PieceIndex parse(String text) throws IOException {
        List<String> lines = text.lines().toList();
        if (lines.size() < 2) {
            throw new IOException("the list of pieces is empty");
        }
        List<Piece> pieces = new ArrayList<>();
        for (String line : lines.subList(1, lines.size())) {
            Matcher parts = LINE.matcher(line);
            if (!parts.matches()) {
                throw new IOException("line " + (pieces.size() + 2) + " of the list of pieces is not valid");
            }
            pieces.add(new Piece(parts.group(1), Long.parseLong(parts.group(2)), Long.parseLong(parts.group(3))));
        }
        return new PieceIndex(lines.get(0), pieces);
    }

    public String text() {
        return pieces.stream()
                .map(piece -> piece.digest() + " " + piece.length() + " " + piece.checksum() + "\n")
                .collect(joining("", digest + "\n", ""));
    }

    /** The length of the whole archive. */
    public long size() {
        return pieces.stream().mapToLong(Piece::length).sum();
    }
}
