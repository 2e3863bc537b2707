package io.millrace.reconciler.artifact;

import io.millrace.platform.files.GuardedInputStream;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Durations;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;

/** Fetches an artifact's file, within a deadline and a size limit. */
final class Download {
    private static final Duration DEADLINE = Duration.ofMinutes(2);
    private static final int SILENCE_MILLIS = 5_000;

    private Download() {}

    static void verified(Artifact artifact, Path target) throws IOException {
        HttpURLConnection connection = open(artifact.url());
        long deadline = System.nanoTime() + DEADLINE.toNanos();
        GuardedInputStream.Guard size = GuardedInputStream.limit(
                Artifact.MAX_BYTES, "it is larger than the limit of " + (Artifact.MAX_BYTES >> 20) + " MiB");
        try {
            if (connection.getResponseCode() != 200) {
                throw new IOException("the answer was HTTP " + connection.getResponseCode());
            }
            try (InputStream in = new GuardedInputStream(connection.getInputStream(), bytes -> {
                size.passed(bytes);
                if (System.nanoTime() > deadline) {
                    throw new IOException("it took more than " + Durations.format(DEADLINE));
                }
            })) {
                Files.copy(in, target, StandardCopyOption.REPLACE_EXISTING);
            }
        } catch (IOException e) {
            connection.disconnect();
            throw new IOException("failed to download " + artifact.url(), e);
        }
        String digest = Digests.of(target);
        if (!digest.equals(artifact.digest())) {
            throw new IOException("failed to verify " + artifact.url() + ": its digest is " + digest
                    + ", and status says " + artifact.digest());
        }
    }

    private static HttpURLConnection open(String url) throws IOException {
        try {
            if (url.matches("https?://.+")
                    && new URI(url).toURL().openConnection(Proxy.NO_PROXY) instanceof HttpURLConnection connection) {
                connection.setInstanceFollowRedirects(false);
                connection.setConnectTimeout(SILENCE_MILLIS);
                connection.setReadTimeout(SILENCE_MILLIS);
                return connection;
            }
        } catch (URISyntaxException | IllegalArgumentException e) {
            // Refused below, like any other text that is no URL.
        }
        throw new IOException("the artifact's URL is not an http or https URL");
    }
}
