package io.millrace.audit.archive;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.audit.EventFilter;
import io.millrace.audit.History;
import io.millrace.audit.Past;
import io.millrace.events.Readiness;
import io.millrace.schemas.Event;
import io.millrace.schemas.LogSettings;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.PublicKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.json.JsonMapper;

class ArchiveTest {
    private final Past past = new Past()
            .push("a")
            .release("app", null, "one", Readiness.READY)
            .push("b")
            .release("app", "one", "two", Readiness.READY);

    @TempDir
    Path folder;

    private Path file;
    private Optional<PublicKey> key;

    @BeforeEach
    void export() throws IOException {
        key = Optional.of(SigningKeys.publicKey(SigningKeys.generate(folder.resolve("key"))));
        file = export("all.zip", EventFilter.ALL);
    }

    @Test
    void anArchiveGivesBackItsEventsOrThoseOfItsFilter() throws IOException {
        assertThat(read(file)).isEqualTo(past.events);
        assertThat(mismatches(past)).isEmpty();
        assertThat(read(export("git.zip", new EventFilter(List.of("git"), List.of(), Instant.MIN, Instant.MAX))))
                .map(Event::type)
                .containsExactly("RevisionChanged", "RevisionChanged");
        assertThatThrownBy(() -> export("all.zip", EventFilter.ALL)).hasMessageContaining("never overwritten");
    }

    @Test
    void anAlteredRemovedRepeatedOrMovedRecordIsNamedAndIsNotRead() throws IOException {
        List<byte[]> frames = new ArrayList<>();
        try (Archive archive = new Archive(file, key)) {
            archive.records(record -> frames.add(Frames.write(record)));
        }
        Collections.swap(frames, 0, 1);
        rewrite(frames);
        assertThat(mismatches(past)).containsExactly("archive reordered null null-null");

        frames.set(
                2,
                new String(frames.get(2), StandardCharsets.ISO_8859_1)
                        .replace("one", "six")
                        .getBytes(StandardCharsets.ISO_8859_1));
        frames.subList(6, 8).clear();
        frames.add(frames.get(4));
        rewrite(frames);
        assertThat(mismatches(past))
                .containsExactlyInAnyOrder(
                        "archive altered applies 1-1", "archive removed applies 3-4", "archive added readiness 0-0");
        assertThatThrownBy(() -> read(file)).hasMessageContaining("was altered");
    }

    @Test
    void theLogMayGrowButNotChange() throws IOException {
        past.push("c");
        assertThat(mismatches(past)).isEmpty();
        past.events.set(0, new Past().push("f").events.get(0));
        past.events.remove(9);
        assertThat(mismatches(past)).containsExactly("log altered revisions 0-0", "log removed readiness 1-1");
    }

    @Test
    void aForgedManifestOrAnotherKeyIsRefused() throws IOException {
        Optional<PublicKey> other = Optional.of(SigningKeys.publicKey(SigningKeys.generate(folder.resolve("other"))));
        assertThatThrownBy(() -> new Archive(file, other)).hasMessageContaining("signature");
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            Files.writeString(
                    zip.getPath(ArchiveManifest.NAME),
                    Files.readString(zip.getPath(ArchiveManifest.NAME)).replace("millrace", "elsewise"));
        }
        assertThatThrownBy(() -> new Archive(file, key)).hasMessageContaining("signature");
    }

    @Test
    void damageAnywhereIsAnErrorAndNeverAnotherHistory() throws IOException {
        byte[] whole = Files.readAllBytes(file);
        Random random = new Random(7);
        int refused = 0;
        for (int round = 0; round < 100; round++) {
            byte[] damaged = Arrays.copyOf(whole, round % 10 == 0 ? random.nextInt(1, whole.length) : whole.length);
            damaged[random.nextInt(damaged.length)] ^= 0x10;
            try {
                assertThat(read(Files.write(folder.resolve(round + ".zip"), damaged)))
                        .isEqualTo(past.events);
            } catch (IOException e) {
                assertThat(e).hasMessageContaining(round + ".zip");
                refused++;
            }
        }
        assertThat(refused).isGreaterThan(50);
    }

    @Test
    void theManifestKeepsTheFieldNamesThatStoredArchivesHave() throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(file)) {
            assertThat(JsonMapper.shared()
                            .readTree(Files.readAllBytes(zip.getPath(ArchiveManifest.NAME)))
                            .propertyNames())
                    .contains("format", "exported", "prefix", "scope", "records", "gaps", "schemas", "sha256");
        }
    }

    @Test
    void aKeyIsReadAsAnEditorSavesItAndIsNotTakenForItsOtherHalf() throws IOException {
        Path shared = folder.resolve("key.pub");
        Files.writeString(
                shared, "The audit key\r\n" + Files.readString(shared).replace("\n", "\r\n"), StandardCharsets.UTF_16);
        assertThat(key).contains(SigningKeys.publicKey(shared));
        assertThatThrownBy(() -> SigningKeys.privateKey(shared))
                .hasMessageContaining("is not an unencrypted Ed25519 private key");
    }

    private Path export(String name, EventFilter filter) throws IOException {
        Export.write(
                past,
                LogSettings.of("unused", "http://127.0.0.1:1"),
                filter,
                SigningKeys.privateKey(folder.resolve("key")),
                Past.START,
                folder.resolve(name));
        return folder.resolve(name);
    }

    private List<Event> read(Path path) throws IOException {
        List<Event> events = new ArrayList<>();
        try (Archive archive = new Archive(path, key)) {
            archive.read(events::add);
        }
        return events;
    }

    private void rewrite(List<byte[]> frames) throws IOException {
        try (FileSystem zip = FileSystems.newFileSystem(file);
                OutputStream out = Files.newOutputStream(zip.getPath(ArchiveManifest.RECORDS))) {
            for (byte[] frame : frames) {
                out.write(frame);
            }
        }
    }

    private List<String> mismatches(History log) throws IOException {
        try (Archive archive = new Archive(file, key)) {
            return Stream.concat(Verification.ofArchive(archive).stream(), Verification.ofLog(archive, log).stream())
                    .map(found -> found.in() + " " + found.problem() + " " + found.topic() + " " + found.from() + "-"
                            + found.to())
                    .toList();
        }
    }
}
