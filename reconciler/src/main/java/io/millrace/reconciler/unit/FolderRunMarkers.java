package io.millrace.reconciler.unit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.Folders;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.io.Closeable;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.core.JacksonException;

/** Keeps each marker in a file. None is synced: the kernel outlives the process, and a lost machine is no unit's fault. */
public final class FolderRunMarkers implements RunMarkers, Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(FolderRunMarkers.class);
    private static final String SUFFIX = ".json";
    private static final int MAX_INSTANCES = 100;

    /** An older marker is of a unit that has gone, or moved to another instance. */
    private static final Duration MAX_AGE = Duration.ofDays(2);

    private final Path folder;
    private final Closeable lock;

    private FolderRunMarkers(Path folder, Closeable lock) {
        this.folder = folder;
        this.lock = lock;
    }

    /** In the work path or, with none, in the temporary folder, which in a pod outlasts a restart of the container. */
    public static FolderRunMarkers open(@Nullable Path workPath) throws IOException {
        return workPath == null
                ? firstFreeIn(Path.of(System.getProperty("java.io.tmpdir")))
                : new FolderRunMarkers(Files.createDirectories(workPath.resolve("runs")), () -> {});
    }

    /** Takes the first folder of this user's that no living instance has, so that a restarted one finds its own again. */
    static FolderRunMarkers firstFreeIn(Path temporary) throws IOException {
        Path fresh = Files.createTempDirectory(temporary, "millrace-");
        try {
            for (int number = 0; number < MAX_INSTANCES; number++) {
                Path folder = temporary.resolve("millrace-runs-" + number);
                if (isOurs(folder, fresh)) {
                    FileChannel lock = FileChannel.open(
                            folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                    if (tryLock(lock)) {
                        return new FolderRunMarkers(folder, lock);
                    }
                    lock.close();
                }
            }
        } finally {
            Files.delete(fresh);
        }
        throw new IOException("each folder for run markers in " + temporary + " is taken; set --work-path");
    }

    private static boolean tryLock(FileChannel file) throws IOException {
        try {
            return file.tryLock() != null;
        } catch (OverlappingFileLockException e) {
            return false;
        }
    }

    /** Makes the folder if need be. {@code fresh} is one that this user has just made. */
    private static boolean isOurs(Path folder, Path fresh) throws IOException {
        try {
            Files.createDirectory(folder, PosixFilePermissions.asFileAttribute(Files.getPosixFilePermissions(fresh)));
            return true;
        } catch (FileAlreadyExistsException e) {
            return Files.isDirectory(folder, LinkOption.NOFOLLOW_LINKS)
                    && Files.getOwner(folder, LinkOption.NOFOLLOW_LINKS).equals(Files.getOwner(fresh));
        }
    }

    @Override
    public List<Marker> all() {
        List<Marker> markers = new ArrayList<>();
        try {
            for (Path file : Folders.list(folder)) {
                if (file.toString().endsWith(SUFFIX)) {
                    read(file).ifPresent(markers::add);
                }
            }
        } catch (IOException e) {
            LOG.warn("Cannot read which units were running at a crash: {}", Texts.describe(e));
        }
        return markers;
    }

    private static Optional<Marker> read(Path file) throws IOException {
        try {
            if (Files.getLastModifiedTime(file).toInstant().plus(MAX_AGE).isAfter(Instant.now())) {
                return Optional.of(Json.parse(Files.readString(file), Marker.class));
            }
        } catch (JacksonException | CharacterCodingException e) {
            LOG.debug("{} was only partly written", file);
        }
        Files.delete(file);
        return Optional.empty();
    }

    /** A full disk must not stop a run. */
    @Override
    public void put(Marker marker) {
        // Unlike a channel, a stream also writes for a thread that has been interrupted.
        try (OutputStream out =
                new FileOutputStream(folder.resolve(marker.uid() + SUFFIX).toFile())) {
            out.write(Json.write(marker).getBytes(UTF_8));
        } catch (IOException e) {
            LOG.warn("Cannot note that the unit is running: {}", Texts.describe(e));
        }
    }

    @Override
    public void remove(String uid) {
        try {
            Files.deleteIfExists(folder.resolve(uid + SUFFIX));
        } catch (IOException e) {
            LOG.warn("Cannot note that the run has ended: {}", Texts.describe(e));
        }
    }

    @Override
    public void close() throws IOException {
        lock.close();
    }
}
