package io.millrace.platform.files;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds a program as a shell does. */
public final class SearchPath {
    private SearchPath() {}

    public static Optional<Path> locate(String nameOrPath, String searchPath) {
        Stream<Path> candidates = nameOrPath.contains("/")
                ? Stream.of(Path.of(nameOrPath))
                : Arrays.stream(searchPath.split(File.pathSeparator, -1))
                        .filter(folder -> !folder.isEmpty())
                        .map(folder -> Path.of(folder, nameOrPath));
        return candidates
                .filter(path -> Files.isRegularFile(path) && Files.isExecutable(path))
                .map(Path::toAbsolutePath)
                .findFirst();
    }
}
