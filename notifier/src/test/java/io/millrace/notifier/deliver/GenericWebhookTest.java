package io.millrace.notifier.deliver;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpServer;
import io.millrace.events.SourceFailed;
import io.millrace.events.Subject;
import io.millrace.notifier.decide.Notices;
import io.millrace.platform.resource.Provider;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GenericWebhookTest {
    private static final Event EVENT = Event.of(
            "u.1",
            Instant.EPOCH,
            "prod",
            new Subject("v1", "GitRepository", "shop", "app", "u", Map.of(), Map.of(), false),
            null,
            new SourceFailed("R", "m", false));

    private HttpServer server;

    /** Answers with the status that the path names, or never. */
    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            exchange.sendResponseHeaders(
                    Integer.parseInt(exchange.getRequestURI().getPath().substring(1)), -1);
            exchange.close();
        });
        server.createContext("/never", exchange -> {});
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    @ParameterizedTest
    @CsvSource({"204, Accepted", "503, Later", "429, Later", "302, Final", "404, Final"})
    void theStatusSaysWhetherToTryAgain(String status, String kind) throws InterruptedException {
        Answer answer = post(url(status), "", "1m");

        assertThat(answer.getClass().getSimpleName() + " " + answer.text()).isEqualTo(kind + " HTTP " + status);
    }

    @Test
    void aFaultIsNamedWithoutTheAddressOrAHeader() throws InterruptedException {
        assertThat(post("hooks/hunter2", "", "1m"))
                .isEqualTo(new Answer.Later("the Provider's address is missing, or is not an http or https URL"));
        assertThat(post(url("200"), "X-Key: \"hunter2\\r\\nX-Forged: 1\"", "1m"))
                .isEqualTo(new Answer.Later(
                        "the headers in the Provider's Secret are not a YAML map of valid HTTP headers"));
        assertThat(post(url("never"), "", "200ms")).isEqualTo(new Answer.Later("no answer within 200ms"));
        server.stop(0);
        assertThat(post(url("200"), "", "1m")).isEqualTo(new Answer.Later("no answer: cannot connect"));
    }

    private String url(String path) {
        return "http://127.0.0.1:" + server.getAddress().getPort() + "/" + path;
    }

    private static Answer post(String address, String headers, String timeout) throws InterruptedException {
        Provider provider =
                Json.parse("{\"spec\": {\"type\": \"generic\", \"timeout\": \"" + timeout + "\"}}", Provider.class);
        return new GenericWebhook("test")
                .post(
                        provider,
                        Map.of("address", address, "headers", headers),
                        EVENT,
                        Notices.of(EVENT).orElseThrow());
    }
}
