package io.millrace.reconciler.artifact;

import io.millrace.platform.text.Digests;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/** The digest of each file of an unpacked artifact, by which a later one shows what has changed without a file being read. */
public final class Contents {
    public static final Contents NONE = new Contents(Map.of(), "", Map.of());
    static final String FOLDER = "folder";

    /** A file or folder as an archive gave it. */
    record Entry(String path, String digest, long size) {}

    private final Map<String, String> digests;
    private final String names;
    private final Map<String, List<Entry>> pieces;

    /** {@code names} is a digest of the keys. */
    Contents(Map<String, String> digests, String names, Map<String, List<Entry>> pieces) {
        this.digests = digests;
        this.pieces = pieces;
        this.names = names;
    }

    /** Of files whose digests are known, by path. */
    public static Contents of(Map<String, String> digests) {
        return new Contents(digests, Digests.of(new TreeSet<>(digests.keySet()).toString()), Map.of());
    }

    /** Equal for two artifacts only if they have the same files and folders, whatever is in them. */
    public String names() {
        return names;
    }

    /** Empty if there is nothing at this path, which is relative to the artifact's root. */
    public String digestOf(String path) {
        return digests.getOrDefault(path, "");
    }

    /** What the archive's piece with this digest held; empty if it had no such piece. */
    List<Entry> piece(String digest) {
        return pieces.getOrDefault(digest, List.of());
    }

    Set<String> paths() {
        return digests.keySet();
    }
}
