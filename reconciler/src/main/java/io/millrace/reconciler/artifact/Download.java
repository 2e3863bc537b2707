package io.millrace.reconciler.artifact;

import io.millrace.platform.http.Deadline;
import io.millrace.platform.http.Http;
import io.millrace.platform.http.Network;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Durations;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import okhttp3.HttpUrl;
import okhttp3.Response;

/** Fetches an artifact's file, within a deadline and a size limit. */
final class Download {
    private static final Duration DEADLINE = Duration.ofMinutes(2);
    private static final Duration IDLE_TIMEOUT = Duration.ofSeconds(5);

    /** Its threads are daemons, and its connections close when they have been idle. */
    private static final Network NETWORK = new Network();

    private Download() {}

    static void verified(Artifact artifact, Path target) throws IOException {
        HttpUrl url = HttpUrl.parse(artifact.url());
        if (url == null) {
            throw new IOException("the artifact's URL is not an http or https URL");
        }
        try (Deadline deadline = NETWORK.deadline(DEADLINE)) {
            try {
                copy(NETWORK.direct(deadline).withIdleTimeout(IDLE_TIMEOUT), url, target);
            } catch (IOException e) {
                throw new IOException(
                        "failed to download " + artifact.url(),
                        deadline.left().isNegative()
                                ? new IOException("it took more than " + Durations.format(DEADLINE))
                                : e);
            }
        }
        String digest = Digests.of(target);
        if (!digest.equals(artifact.digest())) {
            throw new IOException("failed to verify " + artifact.url() + ": its digest is " + digest
                    + ", and status says " + artifact.digest());
        }
    }

    private static void copy(Http http, HttpUrl url, Path target) throws IOException {
        // The digest is that of the file as it is stored, so it must not be decoded on the way.
        try (Response response =
                http.sendWithoutFollowUp(Http.request(url, "").header("Accept-Encoding", "identity"))) {
            // Whoever wrote the URL may not be allowed to read what is there, so an error's body is not quoted.
            if (response.code() != 200) {
                throw new IOException("the answer was HTTP " + response.code());
            }
            Files.copy(Http.body(response, Artifact.MAX_BYTES), target, StandardCopyOption.REPLACE_EXISTING);
        }
    }
}
