package io.millrace.platform.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import okhttp3.HttpUrl;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ProxyVariablesTest {
    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            value = {
                "https://a.example.com | '' | true",
                "http://a.example.com | '' | false",
                "https://localhost | '' | false",
                "https://127.0.0.2 | '' | false",
                "https://a.example.com | * | false",
                "https://a.example.com | x, Example.com | false",
                "https://example.com | .example.com | true",
                "https://notexample.com | example.com | true",
                "https://a.svc.cluster.local. | .cluster.local. | false",
                "https://example.com:8443 | example.com:443 | true",
                "https://example.com | example.com:443 | false",
                "https://10.1.2.3 | 10.0.0.0/8 | false",
                "https://11.1.2.3 | 10.0.0.0/8 | true",
                "https://[fd00::1] | fd00::/8 | false"
            })
    void theVariablesAreReadAsGoReadsThem(String url, String exempt, boolean proxied) throws IOException {
        ProxyServer chosen = new ProxyVariables(Map.of("https_proxy", "127.0.0.1:3128", "NO_PROXY", exempt))
                .serverFor(HttpUrl.get(url));
        assertThat(!chosen.equals(ProxyServer.NONE)).isEqualTo(proxied);
    }

    @Test
    void aRequestSignsInToTheProxyAndOneThatCannotBeReadFailsOnlyItsOwn() throws IOException {
        List<String> seen = new CopyOnWriteArrayList<>();
        HttpServer proxy = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        proxy.createContext("/", exchange -> {
            seen.add(exchange.getRequestURI() + " "
                    + exchange.getRequestHeaders().getFirst("Proxy-Authorization"));
            exchange.sendResponseHeaders(204, -1);
            exchange.close();
        });
        proxy.start();
        try (Network network = new Network(Map.of(
                        "HTTP_PROXY",
                        "http://user:pass@127.0.0.1:" + proxy.getAddress().getPort(),
                        "HTTPS_PROXY",
                        "ftp://user:hunter2@127.0.0.1"));
                Deadline deadline = network.deadline(Duration.ofMinutes(1))) {
            Http http = network.http(deadline, Optional.empty(), Optional.empty());
            http.send(Http.request(HttpUrl.get("http://charts.invalid/index.yaml"), ""))
                    .close();
            assertThat(seen).containsExactly("http://charts.invalid/index.yaml Basic dXNlcjpwYXNz");
            assertThatThrownBy(() -> http.send(Http.request(HttpUrl.get("https://charts.invalid/"), "")))
                    .hasMessage("the proxy in HTTPS_PROXY");
        } finally {
            proxy.stop(0);
        }
    }
}
