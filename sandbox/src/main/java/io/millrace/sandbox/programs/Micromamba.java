package io.millrace.sandbox.programs;

import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A build of micromamba in its makers' release, for a machine that has no conda installer. */
record Micromamba(URI url, String digest) {
    private static final String RELEASE =
            "https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-";

    static Micromamba forThisMachine() throws IOException {
        String machine = System.getProperty("os.name") + " " + System.getProperty("os.arch");
        return switch (machine) {
            case "Linux amd64" ->
                new Micromamba(
                        URI.create(RELEASE + "linux-64"),
                        "sha256:366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3");
            case "Linux aarch64" ->
                new Micromamba(
                        URI.create(RELEASE + "linux-aarch64"),
                        "sha256:9f93b974adcb4d166996af969b6cd371287d1a3e52733704727884d9b74cb7a7");
            default ->
                throw new IOException(
                        "no micromamba is pinned for " + machine + "; put micromamba or conda on the PATH");
        };
    }

    /** Leaves nothing at {@code target} unless the checksum is right. */
    void download(Path target) throws IOException, InterruptedException {
        Path partial = target.resolveSibling(target.getFileName() + ".partial");
        HttpClient http = HttpClient.newBuilder()
                .followRedirects(HttpClient.Redirect.NORMAL)
                .connectTimeout(Duration.ofSeconds(30))
                .build();
        try {
            Files.deleteIfExists(partial);
            int status = http.sendAsync(HttpRequest.newBuilder(url).build(), HttpResponse.BodyHandlers.ofFile(partial))
                    .get(10, TimeUnit.MINUTES)
                    .statusCode();
            if (status != 200) {
                throw new IOException("the answer was HTTP " + status);
            }
            String actual = Digests.of(partial);
            if (!actual.equals(digest)) {
                throw new IOException("its checksum is " + actual + ", not " + digest);
            }
            Files.setPosixFilePermissions(partial, PosixFilePermissions.fromString("rwxr-xr-x"));
            Files.move(partial, target, StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException | ExecutionException | TimeoutException e) {
            throw new IOException(
                    "cannot fetch " + url + ": " + Texts.describe(e) + ". Put micromamba or conda on the PATH instead");
        } finally {
            Files.deleteIfExists(partial);
        }
    }
}
