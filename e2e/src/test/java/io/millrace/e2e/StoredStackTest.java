package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.ObjectChanged;
import io.millrace.events.RevisionChanged;
import io.millrace.events.RunFinished;
import io.millrace.platform.files.Folders;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.AlertInbox;
import io.millrace.sandbox.LocalServer;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** A data folder, its log and an archive, as a release wrote them. Every later release must read each of them whole. */
@OwnStack
class StoredStackTest {
    static final Path SAMPLES = Launched.ROOT.resolve("e2e/src/test/stored");

    static List<Path> samples() throws IOException {
        return Folders.list(SAMPLES);
    }

    @ParameterizedTest
    @MethodSource("samples")
    void theStackGoesOnWhereItStopped(Path sample, @TempDir Path folder) throws Exception {
        unzip(sample.resolve("stack.zip"), folder.resolve("stack"));
        Files.copy(sample.resolve("audit.zip"), folder.resolve("audit.zip"));
        Files.copy(sample.resolve("key.pub"), folder.resolve("key.pub"));
        List<String> stored = Files.readAllLines(sample.resolve("events.txt"));
        List<String> units = Files.readAllLines(sample.resolve("units.txt"));

        try (UpStack stack = new UpStack(folder);
                LocalServer webhook = LocalServer.http(0, new AlertInbox())) {
            stack.apply("{apiVersion: v1, kind: Secret, metadata: {name: hook}, stringData: {address: '" + webhook.url()
                    + "'}}");
            eventually(() -> {
                List<Event> events = stack.events();
                assertThat(events).map(StoredStackTest::name).containsAll(stored);
                List<Event> fresh = events.stream()
                        .filter(event -> !stored.contains(name(event)))
                        .toList();
                assertThat(fresh)
                        .as("each ledger is read: its run numbers go on, and the log needs no baseline")
                        .noneMatch(event ->
                                event.payload() instanceof ObjectChanged || event.payload() instanceof RevisionChanged)
                        .filteredOn(event -> event.payload() instanceof RunFinished)
                        .map(event -> event.key().name() + " " + ((RunFinished) event.payload()).getOutcome())
                        .containsOnly("app UNCHANGED", "chart UNCHANGED", "bad FAILED");
                // An alert that is too old by now may be abandoned, which takes the changelog just the same.
                assertThat(fresh)
                        .as("the outbox is read")
                        .filteredOn(event -> event.topic() == Topic.DELIVERIES)
                        .anyMatch(end -> stored.contains("RunFinished " + end.causedBy()));
            });

            eventually(() -> assertThat(units(stack, "")).isEqualTo(units));
            assertThat(units(stack, "--archive audit.zip --public-key key.pub"))
                    .isEqualTo(units)
                    .hasSize(3);
            stack.shell("\"$0\" audit verify --archive audit.zip --public-key key.pub --live");
        }
    }

    static String name(Event event) {
        return event.type() + " " + event.id();
    }

    static List<String> units(UpStack stack, String flags) throws Exception {
        return stack.shell("\"$0\" audit at now -o json " + flags)
                .lines()
                .map(line -> RandomHistory.describe(Json.parse(line)))
                .toList();
    }

    private static void unzip(Path archive, Path folder) throws IOException {
        try (ZipInputStream zip = new ZipInputStream(Files.newInputStream(archive))) {
            for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
                Path file = folder.resolve(entry.getName());
                Files.createDirectories(file.getParent());
                Files.copy(zip, file);
            }
        }
    }
}
