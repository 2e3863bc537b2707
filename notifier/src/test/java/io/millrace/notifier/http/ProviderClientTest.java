package io.millrace.notifier.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import io.millrace.platform.service.Reactor;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProviderClientTest {
    @AutoClose
    private static final Reactor REACTOR = new Reactor();

    private final List<String> calls = new CopyOnWriteArrayList<>();
    private HttpServer server;

    @BeforeEach
    void start() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/", exchange -> {
            calls.add(exchange.getRequestURI() + " "
                    + exchange.getRequestHeaders().getFirst("Host") + " "
                    + new String(exchange.getRequestBody().readAllBytes(), UTF_8));
            exchange.getResponseHeaders().add("Location", "/elsewhere");
            exchange.sendResponseHeaders(307, 0);
            try (exchange) {
                exchange.getResponseBody().write(new byte[1 << 20]);
            }
        });
        server.createContext("/never", exchange -> {});
        server.start();
    }

    @AfterEach
    void stop() {
        server.stop(0);
    }

    /** These are literals, which are neither looked up nor dialled. */
    @ParameterizedTest
    @CsvSource({
        "169.254.169.254, true",
        "169.254.0.1, true",
        "fe80::1, true",
        "::ffff:169.254.169.254, true",
        "::169.254.169.254, true",
        "64:ff9b::a9fe:a9fe, true",
        "fd00:ec2::254, true",
        "fd20:ce::254, true",
        "100.100.100.200, true",
        "168.63.129.16, true",
        "192.0.0.192, true",
        "127.0.0.1, false",
        "::1, false",
        "10.96.0.1, false",
        "169.255.0.1, false",
        "fd00::1, false",
        "a9fe::1, false"
    })
    void theRuleCoversLinkLocalAndMetadataAddresses(String literal, boolean covered) throws IOException {
        assertThat(LinkLocal.covers(InetAddress.getByName(literal))).isEqualTo(covered);
    }

    @Test
    void aNameOrAProxyThatResolvesToAForbiddenAddressIsNotDialled() {
        assertThatThrownBy(() -> send("localhost", "/", InetAddress::isLoopbackAddress, Map.of(), 60_000))
                .isInstanceOfSatisfying(
                        DeliveryException.class,
                        unsent -> assertThat(unsent.answer()).isInstanceOf(DeliveryResult.Permanent.class));
        assertThatThrownBy(() -> send(
                        "127.0.0.2",
                        "/",
                        address -> address.getHostAddress().equals("127.0.0.1"),
                        Map.of("address", "http://127.0.0.1:" + port()),
                        60_000))
                .hasMessageContaining("link-local");
        assertThat(calls).isEmpty();
    }

    @Test
    void aRedirectIsNotFollowedAndAHugeAnswerIsNotKept() throws Exception {
        ProviderResponse response = send("localhost", "/a%2Fb?c=d", address -> false, Map.of(), 60_000);
        assertThat(calls).containsExactly("/a%2Fb?c=d localhost:" + port() + " blå");
        assertThat(response.status()).isEqualTo(307);
        assertThat(response.body().length()).isLessThan(200_000);
    }

    @Test
    void aProxyIsAskedForTheWholeAddress() throws Exception {
        send("localhost", "/hook", address -> false, Map.of("address", "http://127.0.0.1:" + port()), 60_000);
        assertThat(calls).singleElement().asString().startsWith("http://localhost:" + port() + "/hook ");
    }

    @Test
    void aFaultIsNamedWithoutTheAddress() {
        assertThatThrownBy(() -> send("127.0.0.1", "/never", address -> false, Map.of(), 200))
                .hasMessage("no answer within 200ms");
        server.stop(0);
        assertThatThrownBy(() -> send("127.0.0.1", "/", address -> false, Map.of(), 60_000))
                .hasMessage("no answer: cannot connect");
    }

    private int port() {
        return server.getAddress().getPort();
    }

    private ProviderResponse send(
            String host, String path, Predicate<InetAddress> forbidden, Map<String, String> proxy, int millis)
            throws DeliveryException, InterruptedException {
        try (ProviderClient transport = new ProviderClient(REACTOR.vertx(), 1, forbidden, Clock.systemUTC())) {
            return transport.send(
                    new ProviderClient.Request(
                            "POST", URI.create("http://" + host + ":" + port() + path), Map.of(), "blå"),
                    ConnectionSettings.of(Duration.ofMillis(millis), Map.of(), proxy));
        }
    }
}
