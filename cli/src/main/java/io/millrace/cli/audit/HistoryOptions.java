package io.millrace.cli.audit;

import io.millrace.audit.CausalOrder;
import io.millrace.audit.History;
import io.millrace.audit.ReadAhead;
import io.millrace.audit.Replay;
import io.millrace.audit.archive.Archive;
import io.millrace.audit.archive.SigningKeys;
import io.millrace.audit.history.Query;
import io.millrace.platform.service.LogOptions;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.LogSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that say where history is read from: an archive, or else Kafka. */
public final class HistoryOptions {
    @Option(names = "--archive", paramLabel = "FILE", description = "Read this archive, and not Kafka.")
    private @Nullable Path archive;

    @Option(names = "--public-key", paramLabel = "FILE", description = "Require that this key signed the archive.")
    private @Nullable Path publicKey;

    @Mixin
    private LogOptions log = new LogOptions();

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

    /** Replays the whole history in causal order, and then says what it lacks. */
    void read(CausalOrder ordered) throws IOException {
        try (History history = open()) {
            ReadAhead.read(history, ordered);
            if (history instanceof Archive file && !file.manifest().scope().isEmpty()) {
                OutputOptions.note("the archive holds only what was exported with "
                        + file.manifest().scope());
            }
        }
        ordered.omissions().forEach(OutputOptions::note);
    }

    <R> List<R> ask(Query<R> query) throws IOException {
        read(new CausalOrder(query));
        try {
            return query.answer();
        } catch (IllegalArgumentException e) {
            throw new Refusal(Texts.describe(e));
        }
    }
}
