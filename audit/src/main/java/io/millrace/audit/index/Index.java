package io.millrace.audit.index;

import static java.util.Objects.requireNonNull;

import io.millrace.audit.History;
import io.millrace.audit.RecentIds;
import io.millrace.audit.history.SubjectFold;
import io.millrace.audit.history.Timelines;
import io.millrace.schemas.LogSettings;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongConsumer;
import java.util.zip.ZipException;
import tools.jackson.core.JacksonException;

/** Answers scans from the chunks that they need, and reads only what is new in the log. It is for one thread at a time. */
public final class Index implements Timelines {
    private static final Instant EARLIEST = Instant.ofEpochMilli(Long.MIN_VALUE);
    private static final Instant LATEST = Instant.ofEpochMilli(Long.MAX_VALUE - 1);

    private final Path file;
    private final Database database;

    /** Opens the file, or makes it. Only its owner can read the folder. */
    public Index(Path file) throws IndexException {
        this.file = file.toAbsolutePath();
        try {
            Files.createDirectories(
                    requireNonNull(this.file.getParent()),
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            if (!Files.exists(this.file)) {
                Files.newByteChannel(
                                this.file,
                                Set.of(StandardOpenOption.CREATE, StandardOpenOption.WRITE),
                                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))
                        .close();
            }
            this.database = new Database(this.file);
        } catch (SQLException | IOException e) {
            throw new IndexException(e);
        }
    }

    /** The file of a log's index, in a folder that may hold those of others. */
    public static Path fileFor(Path folder, LogSettings log) {
        return folder.resolve(log.prefix() + "-" + Long.toHexString(RecentIds.hash(log.bootstrapServers())) + ".db");
    }

    /** The next use builds it anew. */
    public static void discard(Path file) throws IOException {
        for (String suffix : List.of("", "-wal", "-shm")) {
            Files.deleteIfExists(Path.of(file + suffix));
        }
    }

    /**
     * Reads what is new, or everything if the log has been replaced or has lost records. It waits for another process that does the same.
     *
     * @param remaining is told now and then, during a long read, how many records are left
     * @return whether anything has changed
     */
    public boolean update(History history, LongConsumer remaining) throws IOException {
        try (FileChannel lock = lock()) {
            lock.lock();
            if (database.isCurrent()) {
                Update update = new Update(database, remaining);
                if (update.run(history)) {
                    return update.hasGrown();
                }
            }
            database.reset();
            return new Update(database, remaining).run(history);
        } catch (SQLException | ZipException | JacksonException e) {
            throw new IndexException(e);
        } finally {
            end();
        }
    }

    @Override
    public List<SubjectFold> scan(Scope scope, Visitor visitor) throws IOException {
        List<SubjectFold> folds = new ArrayList<>();
        long until = millis(scope.until());
        try {
            for (Map.Entry<Long, Long> subject : subjects(scope).entrySet()) {
                long from = Math.min(until + 1, Math.max(millis(scope.from()), subject.getValue()));
                folds.add(scan(subject.getKey(), from, until, scope, visitor));
            }
            return folds;
        } catch (SQLException | IOException | JacksonException e) {
            throw new IndexException(e);
        } finally {
            end();
        }
    }

    @Override
    public Extent extent() throws IOException {
        try {
            return Progress.in(database).coverage.extent();
        } catch (SQLException | JacksonException e) {
            throw new IndexException(e);
        } finally {
            end();
        }
    }

    /** Each with the time from which it matters. */
    private Map<Long, Long> subjects(Scope scope) throws SQLException, IOException {
        Map<Long, Long> subjects = new TreeMap<>();
        Database.Rows add = row -> {
            if (scope.subjects().test(SubjectKey.parse(row.getString(2)))) {
                subjects.merge(row.getLong(1), row.getLong(3), Math::min);
            }
            return true;
        };
        if (scope.terms().isEmpty()) {
            database.query("SELECT id, name, ? FROM subjects", add, Long.MIN_VALUE);
        }
        for (String term : scope.terms()) {
            database.query(
                    "SELECT id, name, time FROM terms JOIN subjects ON id = subject WHERE term >= ?1 AND term < ?1 || char(1114111)",
                    add,
                    term);
        }
        return subjects;
    }

    /** Starts at the first chunk that reaches {@code from}, or else at the last. All before it are in its snapshot. */
    private SubjectFold scan(long subject, long from, long until, Scope scope, Visitor visitor)
            throws SQLException, IOException {
        record Start(long number, long latest, Chunk chunk) {}
        List<Start> starts = new ArrayList<>();
        Database.Rows first =
                row -> starts.add(new Start(row.getLong(1), row.getLong(2), Chunk.unpack(row.getBytes(3))));
        database.query(
                "SELECT number, latest, data FROM chunks WHERE subject = ? AND latest >= ? ORDER BY latest, number LIMIT 1",
                first,
                subject,
                from);
        if (starts.isEmpty()) {
            database.query(
                    "SELECT number, latest, data FROM chunks WHERE subject = ? ORDER BY latest DESC, number DESC LIMIT 1",
                    first,
                    subject);
        }
        Start start = starts.get(0);
        SubjectFold fold = start.chunk().fold();
        if (offer(start.chunk(), scope, fold, visitor)) {
            database.query(
                    "SELECT data FROM chunks WHERE subject = ? AND latest >= ? AND number > ? AND earliest <= ? ORDER BY latest, number",
                    row -> offer(Chunk.unpack(row.getBytes(1)), scope, fold, visitor),
                    subject,
                    start.latest(),
                    start.number(),
                    until);
        }
        return fold;
    }

    private static boolean offer(Chunk chunk, Scope scope, SubjectFold fold, Visitor visitor) {
        long until = millis(scope.until());
        for (Chunk.Item item : chunk.items()) {
            if (item.time() <= until && !scope.offer(item.event(), fold, visitor)) {
                return false;
            }
        }
        return true;
    }

    private static long millis(Instant time) {
        return (time.isBefore(EARLIEST) ? EARLIEST : time.isAfter(LATEST) ? LATEST : time).toEpochMilli();
    }

    private FileChannel lock() throws IndexException {
        try {
            return FileChannel.open(Path.of(file + ".lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
        } catch (IOException e) {
            throw new IndexException(e);
        }
    }

    /** Drops what was not committed, and lets the next read see what others have written. */
    private void end() throws IndexException {
        try {
            database.rollback();
        } catch (SQLException e) {
            throw new IndexException(e);
        }
    }

    @Override
    public void close() throws IOException {
        try {
            database.close();
        } catch (SQLException e) {
            throw new IndexException(e);
        }
    }
}
