package io.millrace.reconciler.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import io.millrace.platform.http.Network;
import io.millrace.sandbox.LocalServer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FetchesTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

    @Test
    void aRedirectIsFollowedOnlyWithinItsScheme(@TempDir Path folder) throws IOException {
        try (Network network = new Network();
                LocalServer server = LocalServer.http(0, exchange -> {
                    try (exchange) {
                        String scheme = exchange.getRequestURI().getQuery();
                        if (scheme == null) {
                            exchange.sendResponseHeaders(200, 0);
                            exchange.getResponseBody().write("found".getBytes(UTF_8));
                        } else {
                            exchange.getResponseHeaders()
                                    .add(
                                            "Location",
                                            scheme + "://"
                                                    + exchange.getRequestHeaders()
                                                            .getFirst("Host"));
                            exchange.sendResponseHeaders(302, -1);
                        }
                    }
                })) {
            assertThat(Fetches.file(network, server.url() + "/a.yaml?http", folder, TIMEOUT))
                    .hasContent("found");
            assertThatIOException()
                    .isThrownBy(() -> Fetches.file(network, server.url() + "/b.yaml?https", folder, TIMEOUT))
                    .withMessage("the answer was HTTP 302");
        }
    }
}
