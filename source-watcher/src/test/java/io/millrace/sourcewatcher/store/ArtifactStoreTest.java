package io.millrace.sourcewatcher.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.resource.Artifact;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.decide.FetchResult;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArtifactStoreTest {
    private static final SubjectKey SOURCE = new SubjectKey("GitRepository", "shop", "app");

    @TempDir
    Path folder;

    private ArtifactStore store;

    @BeforeEach
    void open() throws IOException {
        store = new ArtifactStore(folder.resolve("store"), "http://here");
    }

    @Test
    void anArchiveThatFailsHalfwayLeavesNothing() throws IOException {
        FileTree files = new FileTree();
        files.put("dir/short", new Blob(1, false, InputStream::nullInputStream));
        assertThatThrownBy(() -> store.put(SOURCE, "a.tar.gz", files)).isInstanceOf(IOException.class);
        files.put("huge", new Blob(Artifact.MAX_BYTES, false, InputStream::nullInputStream));
        assertThatThrownBy(() -> store.put(SOURCE, "a.tar.gz", files)).hasMessageContaining("more than the limit");

        assertThat(folder.resolve("store/gitrepository/shop/app")).isEmptyDirectory();
    }

    @Test
    void anArchiveIsTheSameWhateverCameBeforeAndFewFilesAreReadAgain() throws IOException {
        Random random = new Random(7);
        Map<String, String> texts = new TreeMap<>();
        IntStream.range(0, 1_500).forEach(number -> texts.put("apps/" + number / 3 + "/" + number % 3, "v" + number));
        Set<String> scripts = new HashSet<>();
        AtomicInteger reads = new AtomicInteger();
        store.put(SOURCE, "first.tar.gz", tree(texts, scripts, reads));

        for (int round = 0; round < 20; round++) {
            String path = List.copyOf(texts.keySet()).get(random.nextInt(texts.size()));
            switch (round % 4) {
                case 0 -> texts.put(path, "w" + round);
                case 1 -> texts.put(path + "-moved", texts.remove(path));
                case 2 -> scripts.add(path);
                default -> texts.remove(path);
            }
            reads.set(0);
            FetchResult.ArtifactFile made = store.put(SOURCE, "next.tar.gz", tree(texts, scripts, reads));

            assertThat(reads.get()).isLessThan(texts.size() / 4);
            assertThat(made.digest())
                    .isEqualTo(new ArtifactStore(folder.resolve("fresh"), "")
                            .put(SOURCE, "a.tar.gz", tree(texts, scripts, reads))
                            .digest());
        }
        reads.set(0);
        store.put(new SubjectKey("GitRepository", "other", "app"), "a.tar.gz", tree(texts, scripts, reads));
        assertThat(reads).as("another source shares nothing").hasValue(texts.size());
    }

    @Test
    void anArchiveOfManyPiecesReadsAsOne() throws Exception {
        Map<String, String> texts = new TreeMap<>(Map.of("é/" + "long".repeat(40), "x".repeat(3 << 20)));
        IntStream.range(0, 1_000).forEach(number -> texts.put("file-" + number, "v" + number));
        Path archive = store.file(store.put(SOURCE, "a.tar.gz", tree(texts, Set.of(), new AtomicInteger()))
                        .path())
                .orElseThrow();

        Process tar = new ProcessBuilder("tar", "-xzOf", archive.toString())
                .redirectErrorStream(true)
                .start();
        assertThat(tar.getInputStream().readAllBytes())
                .isEqualTo(String.join("", texts.values()).getBytes(UTF_8));
        assertThat(tar.waitFor()).isZero();
        try (Spool spool = new Spool(folder)) {
            Blob downloaded = spool.add(new ByteArrayInputStream(Files.readAllBytes(archive)), false);
            assertThat(Tarball.unpack(downloaded, Artifact.MAX_BYTES, spool, bytes -> {})
                            .paths())
                    .containsAll(texts.keySet());
        }
    }

    private static FileTree tree(Map<String, String> texts, Set<String> scripts, AtomicInteger reads)
            throws IOException {
        FileTree files = new FileTree();
        for (Map.Entry<String, String> file : texts.entrySet()) {
            Blob text = Blob.of(file.getValue());
            files.put(
                    file.getKey(), new Blob(text.digest("sha256"), text.size(), scripts.contains(file.getKey()), () -> {
                        reads.incrementAndGet();
                        return text.open();
                    }));
        }
        return files;
    }

    @Test
    void onlyArtifactsAreServed() throws IOException {
        String path = store.put(SOURCE, "a.tar.gz", new FileTree()).path();
        Files.writeString(folder.resolve("secret"), "x");
        Files.writeString(folder.resolve("store/gitrepository/shop/app/.partial-1"), "x");

        assertThat(store.file(path)).isPresent();
        assertThat(Stream.of(
                        "gitrepository/../../secret",
                        folder + "/secret",
                        "gitrepository/shop/app",
                        "gitrepository/shop/app/.partial-1"))
                .allMatch(other -> store.file(other).isEmpty());
    }

    @Test
    void aReplacedArtifactStaysForAMinute() throws IOException {
        FetchResult.ArtifactFile old = store.put(SOURCE, "a.tar.gz", new FileTree());
        FetchResult.ArtifactFile next = store.put(SOURCE, "b.tar.gz", new FileTree());
        Files.setLastModifiedTime(store.file(old.path()).orElseThrow(), FileTime.fromMillis(0));
        Optional<Artifact> current =
                Optional.of(new Artifact(next.path(), next.url(), "b", next.digest(), "", next.size(), Map.of()));

        store.collect(SOURCE, current, Instant.now());
        assertThat(store.file(old.path())).isPresent();
        store.collect(SOURCE, current, Instant.now().plusSeconds(61));
        assertThat(store.file(old.path())).isEmpty();
        assertThat(store.file(next.path())).isPresent();
    }
}
