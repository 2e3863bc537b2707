package io.millrace.ui;

import io.millrace.audit.History;
import io.millrace.audit.Replay;
import io.millrace.audit.history.Board;
import io.millrace.audit.history.Timelines;
import io.millrace.audit.index.Index;
import io.millrace.audit.index.IndexException;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** The board at any time, from an index that it keeps up with the log for as long as someone is looking. */
public final class Boards implements AutoCloseable {
    private static final Duration PAUSE = Duration.ofMillis(500);
    private static final Duration AUDIENCE = Duration.ofSeconds(30);

    /** An update that takes longer than this leaves the page behind. */
    private static final Duration FRESH = Duration.ofSeconds(5);

    /** Opens the history anew. */
    public interface Opener {
        History open() throws IOException;
    }

    /** Reads a board. */
    interface Reader<R> {
        R read(Board board, Timelines.Extent extent) throws IOException;
    }

    private final Opener opener;
    private final Path file;
    private final AtomicLong version = new AtomicLong(System.currentTimeMillis());
    private final Thread updater;
    private volatile Instant asked = Instant.now();
    private volatile Instant updated = Instant.EPOCH;
    private volatile @Nullable String trouble;
    private volatile boolean usable;
    private volatile boolean archived;

    /** {@code file} is the index. */
    public Boards(Opener opener, Path file) {
        this.opener = opener;
        this.file = file;
        this.updater = new Thread(this::keepUp, "ui-log");
        updater.setDaemon(true);
        updater.start();
    }

    /** Changes whenever history has. To ask for it is to look at the page. */
    long version() {
        asked = Instant.now();
        return version.get();
    }

    /** Why the board may be stale; empty while it is not. */
    Optional<String> problem() {
        return Optional.ofNullable(trouble)
                .or(() -> archived || Instant.now().isBefore(updated.plus(FRESH))
                        ? Optional.empty()
                        : Optional.of("Reading the log"));
    }

    boolean isArchive() {
        return archived;
    }

    /** Empty until the log has been read once. One at a time, which bounds the memory. */
    synchronized <R> Optional<R> read(Instant time, Reader<R> reader) throws IOException {
        if (!usable) {
            return Optional.empty();
        }
        try (Index index = new Index(file)) {
            return Optional.of(reader.read(new Board(index, time), index.extent()));
        } catch (IndexException e) {
            discard();
            throw e;
        }
    }

    private void keepUp() {
        try {
            while (true) {
                if (Instant.now().isBefore(asked.plus(AUDIENCE)) && !(archived && usable)) {
                    update();
                }
                Thread.sleep(PAUSE.toMillis());
            }
        } catch (InterruptedException | InterruptException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void update() {
        try (Index index = new Index(file);
                History history = opener.open()) {
            boolean changed = index.update(
                    history,
                    left -> trouble = String.format(Locale.ROOT, "Reading the log, with %,d records to go", left));
            archived = !(history instanceof Replay);
            if (changed || !usable) {
                usable = true;
                version.incrementAndGet();
            }
            updated = Instant.now();
            trouble = null;
        } catch (IOException | KafkaException e) {
            trouble = Texts.describe(e);
            if (e instanceof IndexException) {
                discard();
            }
        }
    }

    private void discard() {
        usable = false;
        try {
            Index.discard(file);
        } catch (IOException e) {
            trouble = "the index " + file + " cannot be used: " + Texts.describe(e);
        }
    }

    @Override
    public void close() {
        updater.interrupt();
        try {
            updater.join(FRESH.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
