package io.millrace.cli.audit;

import io.millrace.audit.CausalOrder;
import io.millrace.audit.History;
import io.millrace.audit.PlainJson;
import io.millrace.audit.ReadAhead;
import io.millrace.audit.Replay;
import io.millrace.audit.archive.Archive;
import io.millrace.audit.archive.SigningKeys;
import io.millrace.audit.history.ReplayedTimelines;
import io.millrace.audit.history.Timelines;
import io.millrace.audit.index.Index;
import io.millrace.audit.index.IndexException;
import io.millrace.platform.service.LogOptions;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Threads;
import io.millrace.sandbox.programs.ProgramCache;
import io.millrace.schemas.LogSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say where history is read from: an archive, or else Kafka. */
public final class HistoryOptions {
    private static final int WARM_UP_SUBJECTS = 300;

    @Option(names = "--archive", paramLabel = "FILE", description = "Read this archive, and not Kafka.")
    private @Nullable Path archive;

    @Option(names = "--public-key", paramLabel = "FILE", description = "Require that this key signed the archive.")
    private @Nullable Path publicKey;

    @Option(
            names = "--index",
            paramLabel = "DIR|off",
            description = "Where the local index of the log is kept (default: index in MILLRACE_CACHE_DIR).")
    private @Nullable String index;

    @Mixin
    private LogOptions log = new LogOptions();

    private Instant nextNote = Instant.MIN;

    /** Empty when history comes from Kafka. */
    Optional<Archive> archive() throws IOException {
        if (archive == null && publicKey != null) {
            throw new Refusal("--public-key needs --archive: only an archive is signed");
        }
        return archive == null
                ? Optional.empty()
                : Optional.of(new Archive(
                        archive, publicKey == null ? Optional.empty() : Optional.of(SigningKeys.publicKey(publicKey))));
    }

    public History open() throws IOException {
        Optional<Archive> file = archive();
        return file.isPresent() ? file.get() : new Replay(settings(), () -> {});
    }

    LogSettings settings() {
        return log.settings(System.getenv(), false);
    }

    boolean hasPublicKey() {
        return publicKey != null;
    }

    /** Where the index of the log in Kafka is; empty if none is to be kept. */
    Optional<Path> indexFile() {
        if (archive != null || publicKey != null || "off".equals(index)) {
            return Optional.empty();
        }
        return Optional.of(Index.fileFor(
                index == null
                        ? new ProgramCache(System.getenv(), line -> {}).folder().resolve("index")
                        : Path.of(index),
                settings()));
    }

    /** Replays the whole history in causal order, and then says what it lacks. */
    void read(CausalOrder ordered) throws IOException {
        try (History history = openAndTell()) {
            ReadAhead.read(history, ordered);
        }
        ordered.omissions().forEach(OutputOptions::note);
    }

    /** A question. It throws an {@link IllegalArgumentException} with the reason if history holds nothing that it names. */
    interface Question<R> {
        R ask(Timelines timelines) throws IOException;
    }

    /** Answers from the index, or by a replay where there is none to be had. {@code earliest} is the first time that the question is about. */
    <R> R ask(Instant earliest, Question<R> question) throws IOException {
        Path file = indexFile().orElse(null);
        if (file != null) {
            Threads.start("warm-up", () -> warmUp(file));
            try (History history = open();
                    Index local = new Index(file)) {
                local.update(history, left -> tellOfIndexing(file, left));
                return answer(local, earliest, question);
            } catch (IndexException e) {
                OutputOptions.note(
                        "the index " + file + " cannot be used, so the whole log is read: " + Texts.describe(e));
                if (Files.isWritable(file)) {
                    Index.discard(file);
                }
            }
        }
        try (Timelines replayed = new ReplayedTimelines(openAndTell())) {
            return answer(replayed, earliest, question);
        }
    }

    /** Most of a question's time is the loading of code. This loads what reads the index, while the main thread loads Kafka's client. */
    private static void warmUp(Path file) {
        try (Index local = new Index(file)) {
            AtomicInteger seen = new AtomicInteger();
            PlainJson.tree(local.at(key -> seen.incrementAndGet() <= WARM_UP_SUBJECTS, Instant.MAX)
                    .units());
        } catch (IOException e) {
            // The main thread meets the same fault, or has yet to make the tables.
        }
    }

    private static <R> R answer(Timelines timelines, Instant earliest, Question<R> question) throws IOException {
        try {
            return question.ask(timelines);
        } catch (IllegalArgumentException e) {
            throw new Refusal(Texts.describe(e));
        } finally {
            Timelines.Extent extent = timelines.extent();
            extent.omissions().forEach(OutputOptions::note);
            if (earliest.isBefore(Instant.MAX) && earliest.isAfter(Instant.now().plusSeconds(1))) {
                OutputOptions.note(PlainJson.time(earliest) + " has not come yet; a time with no zone is in UTC");
            }
            if (extent.first() != null && earliest.isBefore(extent.first())) {
                OutputOptions.note("the log begins at " + PlainJson.time(extent.first()) + ", so nothing is known of "
                        + PlainJson.time(earliest));
            }
        }
    }

    private void tellOfIndexing(Path file, long left) {
        if (Instant.now().isAfter(nextNote)) {
            OutputOptions.note(String.format(Locale.ROOT, "indexing the log in %s: %,d records to go", file, left));
            nextNote = Instant.now().plusSeconds(10);
        }
    }

    private History openAndTell() throws IOException {
        History history = open();
        if (history instanceof Archive file && !file.manifest().scope().isEmpty()) {
            OutputOptions.note("the archive holds only what was exported with "
                    + file.manifest().scope());
        }
        return history;
    }
}
