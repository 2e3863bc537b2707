package io.millrace.platform.files;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.stream.Stream;

/** What the JDK's {@code Files} lacks. */
public final class Folders {
    private Folders() {}

    /** Removes a file or a folder with all that it holds, if it exists. Links are not followed. */
    public static void delete(Path path) throws IOException {
        if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) {
            for (Path child : list(path)) {
                delete(child);
            }
        }
        Files.deleteIfExists(path);
    }

    /** A folder's entries, sorted by name; none if it does not exist. */
    public static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.sorted().toList();
        } catch (NoSuchFileException e) {
            return List.of();
        }
    }

    /** Replaces a file in one step, and lets only its owner read it. */
    public static void writePrivate(Path file, String content) throws IOException {
        Path partial = Files.createTempFile(requireNonNull(file.toAbsolutePath().getParent()), ".partial-", "");
        Files.writeString(partial, content, StandardOpenOption.WRITE, StandardOpenOption.SYNC);
        Files.move(partial, file, StandardCopyOption.ATOMIC_MOVE);
    }
}
