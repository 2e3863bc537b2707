package io.millrace.cli.audit;

import io.millrace.audit.Gap;
import io.millrace.audit.PlainJson;
import io.millrace.audit.Replay;
import io.millrace.audit.archive.Archive;
import io.millrace.audit.archive.ArchiveManifest;
import io.millrace.audit.archive.Export;
import io.millrace.audit.archive.SigningKeys;
import io.millrace.audit.archive.Verification;
import io.millrace.platform.service.LogOptions;
import io.millrace.platform.service.Logging;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.schemas.LogSettings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code millrace audit export}, {@code verify} and {@code keygen}. */
final class ArchiveCommands {
    private ArchiveCommands() {}

    @Command(
            name = "export",
            footer = {"%nExample:", "  millrace audit export q1.zip --signing-key audit.key"},
            sortOptions = false,
            description = "Write the log to a signed archive, which needs no Kafka and no registry to be read.")
    static final class ExportCommand implements Callable<Integer> {
        @Parameters(paramLabel = "FILE", description = "The archive to make.")
        private Path file = Path.of("");

        @Option(
                names = "--signing-key",
                required = true,
                paramLabel = "FILE",
                description = "An Ed25519 private key in PEM.")
        private Path key = Path.of("");

        @Mixin
        private FilterOptions filter = new FilterOptions();

        @Mixin
        private OutputOptions output = new OutputOptions();

        @Mixin
        private LogOptions log = new LogOptions();

        @Override
        public Integer call() throws IOException {
            Logging.to(System.err, Logging.Format.TEXT, Logging.Level.WARN);
            LogSettings settings = log.settings(System.getenv(), false);
            try (Replay replay = new Replay(settings, () -> {})) {
                ArchiveManifest manifest = Export.write(
                        replay, settings, filter.filter(), SigningKeys.privateKey(key), Instant.now(), file);
                Gap.describe(manifest.gaps()).forEach(OutputOptions::note);
                output.print(
                        List.of(Json.object()
                                .put("archive", file.toString())
                                .put("records", manifest.records())
                                .put("gaps", manifest.gaps().size())
                                .put("bytes", Files.size(file))),
                        "archive",
                        "records",
                        "gaps",
                        "bytes");
            }
            return 0;
        }
    }

    @Command(
            name = "verify",
            footer = {"%nExample:", "  millrace audit verify --archive q1.zip --public-key audit.key.pub --live"},
            sortOptions = false,
            description =
                    "Find records that were altered or removed since an archive was signed. Exits with 1 if there are any.")
    static final class VerifyCommand implements Callable<Integer> {
        @Option(names = "--live", description = "Check the log in Kafka against the archive, too.")
        private boolean live;

        @Option(
                names = "--allow-expired",
                description =
                        "Report records that are gone from the start of a partition, as after retention, and do not fail for them.")
        private boolean allowExpired;

        @Mixin
        private OutputOptions output = new OutputOptions();

        @Mixin
        private HistoryOptions history = new HistoryOptions();

        @Override
        public Integer call() throws IOException {
            Logging.to(System.err, Logging.Format.TEXT, Logging.Level.WARN);
            try (Archive archive = history.archive()
                    .filter(any -> history.hasPublicKey())
                    .orElseThrow(() -> new Refusal("verify needs --archive and --public-key"))) {
                ArchiveManifest manifest = archive.manifest();
                List<Verification.Mismatch> mismatches = new ArrayList<>(Verification.ofArchive(archive));
                if (live) {
                    LogSettings settings = history.settings();
                    if (!settings.prefix().equals(manifest.prefix())) {
                        throw new Refusal(
                                "the archive is of the log " + manifest.prefix() + "; set --topic-prefix to that");
                    }
                    try (Replay replay = new Replay(settings, () -> {})) {
                        mismatches.addAll(Verification.ofLog(archive, replay));
                    }
                }
                Gap.describe(manifest.gaps()).forEach(gap -> OutputOptions.note("at the export, " + gap));
                if (mismatches.isEmpty()) {
                    OutputOptions.note("the signature is valid, and all " + manifest.records()
                            + " records are as they were at " + PlainJson.time(manifest.exported())
                            + (live ? ", in the archive and in the log" : ", in the archive; --live checks the log"));
                } else {
                    output.print(mismatches, "in", "problem", "topic", "partition", "from", "to");
                }
                return mismatches.stream().allMatch(mismatch -> allowExpired && mismatch.isExpiry()) ? 0 : 1;
            }
        }
    }

    @Command(
            name = "keygen",
            footer = {"%nExample:", "  millrace audit keygen audit.key"},
            description = "Make a key pair for signing archives: FILE, and FILE.pub.")
    static final class KeygenCommand implements Callable<Integer> {
        @Parameters(paramLabel = "FILE", description = "Where to write the private key.")
        private Path file = Path.of("");

        @Override
        public Integer call() throws IOException {
            OutputOptions.note(
                    "wrote the private key to " + file + " and the public key to " + SigningKeys.generate(file));
            return 0;
        }
    }
}
