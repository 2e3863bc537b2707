package io.millrace.reconciler.artifact;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Digests;
import io.millrace.sandbox.LocalServer;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ArtifactCacheTest {
    private static final SubjectKey SOURCE = new SubjectKey("GitRepository", "shop", "app");

    @TempDir
    Path folder;

    @AutoClose
    LocalServer server;

    private final AtomicInteger downloads = new AtomicInteger();
    private ArtifactCache cache;

    @BeforeEach
    void serve() throws IOException {
        cache = new ArtifactCache(folder.resolve("cache"));
        server = LocalServer.http(0, exchange -> {
            downloads.incrementAndGet();
            exchange.sendResponseHeaders(200, 0);
            Files.copy(folder.resolve("served"), exchange.getResponseBody());
            exchange.close();
        });
    }

    @Test
    void anArtifactIsFetchedOnceAndStaysWhileItIsInUse() throws Exception {
        Artifact first = offer(new TarArchiveEntry("dir/a"));
        cache.lease(SOURCE, first).close();
        Path root;
        try (ArtifactCache.Lease lease = cache.lease(SOURCE, first)) {
            root = lease.root();
            cache.lease(SOURCE, offer(new TarArchiveEntry("b"))).close();
            assertThat(root.resolve("dir/a")).exists();
        }

        assertThat(root).doesNotExist();
        assertThat(downloads).hasValue(2);
    }

    @Test
    void aFileWithAnotherDigestIsNotUnpacked() throws Exception {
        Artifact promised = offer(new TarArchiveEntry("a"));
        offer(new TarArchiveEntry("forged"));

        assertThatThrownBy(() -> cache.lease(SOURCE, promised))
                .hasMessageContaining("status says " + promised.digest());
        assertThat(folder.resolve("cache")).isEmptyDirectory();
    }

    @Test
    void anEntryThatLeavesTheFolderOrIsALinkIsRefused() {
        assertThatThrownBy(() -> cache.lease(SOURCE, offer(new TarArchiveEntry("../../escaped"))))
                .hasMessageContaining("points outside");
        assertThatThrownBy(() -> cache.lease(SOURCE, offer(new TarArchiveEntry("link", TarArchiveEntry.LF_SYMLINK))))
                .hasMessageContaining("not a plain file");
        assertThat(folder.resolve("escaped")).doesNotExist();
    }

    @Test
    void anAddressThatStaysSilentIsNotWaitedForByEachUnit() throws IOException {
        try (LocalServer silent = LocalServer.http(0, exchange -> downloads.incrementAndGet())) {
            Artifact artifact = new Artifact("", silent.url(), "r", "sha256:0", "", null, Map.of());

            for (int unit = 0; unit < 3; unit++) {
                assertThatThrownBy(() -> cache.lease(SOURCE, artifact)).hasMessageContaining("failed to download");
            }
            assertThat(downloads).hasValue(1);
        }
    }

    private Artifact offer(TarArchiveEntry entry) throws IOException {
        Path file = folder.resolve("served");
        try (TarArchiveOutputStream tar =
                new TarArchiveOutputStream(new GZIPOutputStream(Files.newOutputStream(file)))) {
            tar.putArchiveEntry(entry);
            tar.closeArchiveEntry();
        }
        return new Artifact("", server.url(), "r", Digests.of(file), "", null, Map.of());
    }
}
