package io.millrace.sourcewatcher.store;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlReader;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Files by their paths, in Git's order. A folder's path ends in a slash, and the root's is empty. */
public final class FileTree {
    /** More than an artifact may hold, since some may be ignored. */
    private static final int MAX_ENTRIES = 5 * Artifact.MAX_FILES;

    private static final int MAX_NAME_BYTES = 64 << 20;

    private static final int MAX_PATH_LENGTH = 2048;
    private static final Blob FOLDER = new Blob("folder", 0, false, InputStream::nullInputStream);

    private final NavigableMap<String, Blob> entries = new TreeMap<>();
    private int added;
    private long nameBytes;

    /** A path without empty and dot segments, and with each {@code ..} resolved. It must stay under the root. */
    public static String normal(String path) throws IOException {
        if (isNormal(path)) {
            return path;
        }
        Deque<String> segments = new ArrayDeque<>();
        for (String segment : path.split("/", -1)) {
            if (segment.contains("\0") || (segment.equals("..") && segments.pollLast() == null)) {
                throw new IOException("the path '" + Texts.oneLine(path) + "' points outside the source");
            }
            if (!List.of("", ".", "..").contains(segment)) {
                segments.add(segment);
            }
        }
        return String.join("/", segments);
    }

    /** Nearly every path is, and this costs far less than taking it apart. */
    private static boolean isNormal(String path) {
        char before = '/';
        for (int i = 0; i < path.length(); i++) {
            char letter = path.charAt(i);
            if (letter == 0 || (before == '/' && (letter == '/' || letter == '.'))) {
                return false;
            }
            before = letter;
        }
        return before != '/';
    }

    /** Adds or replaces a file, with the folders above it. */
    public void put(String path, Blob content) throws IOException {
        String name = normal(path);
        if (name.isEmpty() || entries.containsKey(name + "/")) {
            throw clash(name);
        }
        add(name, content);
    }

    public void putFolder(String path) throws IOException {
        add(prefix(path), FOLDER);
    }

    /** Lays another tree over a folder of this one. */
    public void putAll(String folder, FileTree other) throws IOException {
        putFolder(folder);
        for (Map.Entry<String, Blob> entry : other.entries.entrySet()) {
            if (isFolder(entry.getKey())) {
                putFolder(folder + "/" + entry.getKey());
            } else {
                put(folder + "/" + entry.getKey(), entry.getValue());
            }
        }
    }

    public Optional<Blob> file(String path) throws IOException {
        return Optional.ofNullable(entries.get(normal(path)));
    }

    /** What a folder holds, as a tree of its own; empty when there is no such folder. */
    public Optional<FileTree> folder(String path) throws IOException {
        String prefix = prefix(path);
        if (!prefix.isEmpty() && !entries.containsKey(prefix)) {
            return Optional.empty();
        }
        FileTree inside = new FileTree();
        entries.subMap(prefix, false, prefix + Character.MAX_VALUE, false)
                .forEach((name, content) -> inside.entries.put(name.substring(prefix.length()), content));
        return Optional.of(inside);
    }

    public boolean hasFolder(String path) throws IOException {
        return prefix(path).isEmpty() || entries.containsKey(prefix(path));
    }

    public List<String> paths() {
        return List.copyOf(entries.keySet());
    }

    public void removeIf(Predicate<String> path) {
        entries.keySet().removeIf(path);
    }

    public void exclude(IgnoreRules rules) {
        removeIf(path -> isFolder(path)
                ? rules.excludes(path.substring(0, path.length() - 1), true)
                : rules.excludes(path, false));
    }

    /** Leaves out what Flux does, by the tree's own {@code .sourceignore} files and then {@code spec.ignore}. */
    public void ignore(@Nullable String fromSpec) throws IOException {
        Map<String, String> files = new HashMap<>();

        long bytes = 0;
        for (Map.Entry<String, Blob> entry : entries.entrySet()) {
            String path = entry.getKey();
            if (path.endsWith(IgnoreRules.FILE_NAME) && ("/" + path).endsWith("/" + IgnoreRules.FILE_NAME)) {
                bytes += entry.getValue().size();
                if (bytes > 16 * IgnoreRules.MAX_BYTES) {
                    throw new IOException(
                            Limits.exceeded("the sum of the .sourceignore files", 16 * IgnoreRules.MAX_BYTES));
                }
                files.put(
                        path.substring(0, path.length() - IgnoreRules.FILE_NAME.length()),
                        YamlReader.decode(entry.getValue().bytes(path, IgnoreRules.MAX_BYTES)));
            }
        }
        exclude(IgnoreRules.withDefaults(files, requireNonNullElse(fromSpec, "")));
    }

    public long bytes() {
        return entries.values().stream().mapToLong(Blob::size).sum();
    }

    void requireRoom() throws IOException {
        Limits.requireRoom(bytes(), entries.size());
    }

    void writeTo(ArchiveWriter.Sink sink) throws IOException {
        ArchiveWriter archive = new ArchiveWriter(sink);
        for (Map.Entry<String, Blob> entry : entries.entrySet()) {
            archive.add(entry.getKey(), entry.getValue());
        }
        archive.finish();
    }

    private void add(String name, Blob content) throws IOException {
        if (name.length() > MAX_PATH_LENGTH) {
            throw new IOException("the path '" + Texts.cap(name, 100) + "' is longer than the limit of "
                    + MAX_PATH_LENGTH + " characters");
        }
        for (String at = name;
                !at.isEmpty() && (at.equals(name) || !entries.containsKey(at));
                at = at.substring(0, at.lastIndexOf('/', at.length() - 2) + 1)) {
            if (isFolder(at) && entries.containsKey(at.substring(0, at.length() - 1))) {
                throw clash(at);
            }
            // Git's trees can share subtrees, so a small repository can name billions of files.
            nameBytes += at.length();
            if (++added > MAX_ENTRIES || nameBytes > MAX_NAME_BYTES) {
                throw new IOException("the source has more than the limit of " + MAX_ENTRIES + " files or "
                        + (MAX_NAME_BYTES >> 20) + " MiB of paths");
            }
            entries.put(at, at.equals(name) ? content : FOLDER);
        }
    }

    private static String prefix(String folder) throws IOException {
        String name = normal(folder);
        return name.isEmpty() ? "" : name + "/";
    }

    private static boolean isFolder(String path) {
        return path.endsWith("/");
    }

    private static IOException clash(String path) {
        return new IOException("'" + path + "' is both a file and a folder");
    }
}
