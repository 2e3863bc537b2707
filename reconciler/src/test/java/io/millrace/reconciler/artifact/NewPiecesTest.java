package io.millrace.reconciler.artifact;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.files.Folders;
import io.millrace.platform.files.PieceIndex;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Digests;
import io.millrace.sandbox.LocalServer;
import io.millrace.schemas.SubjectKey;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A later artifact of a large source costs only its new pieces, and is verified all the same. */
class NewPiecesTest {
    private static final SubjectKey SOURCE = new SubjectKey("GitRepository", "shop", "app");
    private static final Map<String, String> LARGE = Map.of("noise", noise());

    @TempDir
    Path folder;

    @AutoClose
    LocalServer server;

    private final AtomicLong sent = new AtomicLong();
    private volatile byte[] archive;
    private volatile String index;
    private volatile boolean ranges = true;
    private ArtifactCache cache;

    @BeforeEach
    void serveAndUnpackTheFirst() throws Exception {
        cache = new ArtifactCache(folder);
        server = LocalServer.http(0, exchange -> {
            String range = ranges ? exchange.getRequestHeaders().getFirst("Range") : null;
            byte[] body =
                    exchange.getRequestURI().getPath().endsWith(PieceIndex.SUFFIX) ? index.getBytes(UTF_8) : archive;
            if (range != null) {
                String[] parts = range.split("[=-]", -1);
                body = Arrays.copyOfRange(body, Integer.parseInt(parts[1]), Integer.parseInt(parts[2]) + 1);
            }
            sent.addAndGet(body.length);
            try (exchange) {
                exchange.sendResponseHeaders(range == null ? 200 : 206, body.length);
                exchange.getResponseBody().write(body);
            }
        });
        filesOf(SOURCE, offer(List.of(Map.of("a", "1"), LARGE, Map.of("z/gone", "1"))));
        sent.set(0);
    }

    @Test
    void onlyNewPiecesAreFetched() throws Exception {
        Artifact next = offer(List.of(Map.of("a", "2"), Map.of("b", "3"), LARGE, Map.of("z/new", "4")));

        assertThat(filesOf(SOURCE, next)).isEqualTo(Map.of("a", "2", "b", "3", "noise", noise(), "z/new", "4"));
        assertThat(sent).hasValueLessThan(2_000);
    }

    @Test
    void aFolderThatIsInUseStaysAsItIsAndStillSparesTheDownload() throws Exception {
        try (Artifacts.Lease held = cache.lease(SOURCE, offer(List.of(Map.of("a", "2"), LARGE)))) {
            assertThat(filesOf(SOURCE, offer(List.of(Map.of("a", "3"), LARGE))))
                    .isEqualTo(Map.of("a", "3", "noise", noise()));
            assertThat(held.root().resolve("a")).hasContent("2");
        }
        assertThat(sent).hasValueLessThan(2_000);
        assertThat(Folders.list(folder)).hasSize(1);
    }

    @Test
    void neitherAPieceNorAListThatStatusDoesNotVouchForIsUsed() throws Exception {
        Artifact promised = offer(List.of(Map.of("a", "2"), LARGE));
        String honest = index;
        offer(List.of(Map.of("a", "3"), LARGE));
        index = index.replaceFirst(".*", promised.digest());
        assertThatThrownBy(() -> filesOf(SOURCE, promised)).hasMessageContaining("status says " + promised.digest());

        index = honest;
        Artifact moved = new Artifact(
                "", server.url() + "/b.tar.gz", "r", promised.digest(), "", promised.size(), promised.metadata());
        assertThatThrownBy(() -> filesOf(SOURCE, moved)).hasMessageContaining("status says " + promised.digest());
    }

    @Test
    void oneSourcesListDoesNotSayWhatAnothersDigestHolds() throws Exception {
        Artifact honest = offer(List.of(Map.of("a", "honest"), LARGE));
        offer(List.of(Map.of("a", "other"), LARGE));
        index = index.replaceFirst(".*", honest.digest());
        filesOf(
                SOURCE,
                new Artifact(
                        "",
                        honest.url(),
                        "r",
                        honest.digest(),
                        "",
                        honest.size(),
                        Map.of(Artifact.PIECES, Digests.of(index))));

        assertThat(filesOf(
                        new SubjectKey("GitRepository", "bank", "app"), offer(List.of(Map.of("a", "honest"), LARGE))))
                .containsEntry("a", "honest");
    }

    @Test
    void theWholeArchiveServesWhereThePiecesDoNot() throws Exception {
        assertThat(filesOf(SOURCE, offer(List.of(Map.of("a/now-a-folder", "2"), LARGE))))
                .containsOnlyKeys("a/now-a-folder", "noise");
        ranges = false;
        assertThat(filesOf(SOURCE, offer(List.of(Map.of("b", "3"), LARGE)))).containsOnlyKeys("b", "noise");
    }

    private Map<String, String> filesOf(SubjectKey source, Artifact artifact) throws Exception {
        try (Artifacts.Lease lease = cache.lease(source, artifact)) {
            return UnpackerTest.filesIn(lease.root());
        }
    }

    private Artifact offer(List<Map<String, String>> contents) throws IOException {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        List<PieceIndex.Piece> pieces = new ArrayList<>();
        for (Map<String, String> files : contents) {
            byte[] piece = UnpackerTest.piece(files);
            all.write(piece);
            pieces.add(new PieceIndex.Piece(digest(piece), piece.length, 0));
        }
        archive = all.toByteArray();
        index = new PieceIndex(digest(archive), pieces).text();
        return new Artifact(
                "",
                server.url() + "/a.tar.gz",
                "r",
                digest(archive),
                "",
                (long) archive.length,
                Map.of(Artifact.PIECES, Digests.of(index)));
    }

    private static String digest(byte[] bytes) {
        MessageDigest digest = Digests.sha256();
        digest.update(bytes);
        return Digests.finish(digest);
    }

    private static String noise() {
        byte[] noise = new byte[300_000];
        new Random(1).nextBytes(noise);
        return Base64.getEncoder().encodeToString(noise);
    }
}
