package io.millrace.sandbox;

import io.millrace.platform.files.Folders;
import io.millrace.platform.service.Refusal;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;

/** The folder that holds a stack's data, locked against a second stack. */
public final class DataFolder implements AutoCloseable {
    private static final String MARKER = ".millrace-stack";

    private final Path path;
    private final FileChannel lock;

    /**
     * Opens a folder, which is created if need be.
     *
     * @throws Refusal if another stack is using it
     */
    public DataFolder(Path folder) throws IOException {
        if (Files.exists(folder) && !Files.isDirectory(folder)) {
            throw new Refusal(folder + " is not a folder");
        }
        path = Files.createDirectories(
                        folder, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")))
                .toRealPath();
        lock = FileChannel.open(path.resolve(MARKER), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        if (lock.tryLock() == null) {
            lock.close();
            throw new Refusal(
                    path + " is already in use by a running stack; stop it, or choose another folder with --dir");
        }
    }

    public Path resolve(String name) {
        return path.resolve(name);
    }

    /** The file for a part's log. */
    public Path log(String part) throws IOException {
        return Files.createDirectories(path.resolve("logs")).resolve(part + ".log");
    }

    /** A random secret that is made once and then kept. */
    public String secret(String name) throws IOException {
        Path file = resolve(name);
        if (!Files.exists(file)) {
            byte[] random = new byte[24];
            new SecureRandom().nextBytes(random);
            Folders.writePrivate(file, HexFormat.of().formatHex(random));
        }
        return Files.readString(file).strip();
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
