package io.millrace.platform.cluster;

import io.fabric8.kubernetes.client.vertx5.Vertx5HttpClientFactory;
import io.vertx.core.Vertx;
import io.vertx.core.http.PoolOptions;
import io.vertx.core.http.WebSocketClientOptions;
import io.vertx.ext.web.client.WebClientOptions;
import java.util.Comparator;
import java.util.stream.Stream;
import javax.net.ssl.SSLSocketFactory;

/** Makes the HTTP clients for API servers. */
final class ClientFactory extends Vertx5HttpClientFactory {

    ClientFactory(Vertx vertx) {
        super(vertx);
    }

    /** Offers the JVM's cipher suites with ChaCha20 first. Only the full compiler uses the processor's AES, and without that AES takes four times as long. */
    @Override
    protected void additionalConfig(WebClientOptions http, WebSocketClientOptions sockets, PoolOptions pool) {
        Stream.of(((SSLSocketFactory) SSLSocketFactory.getDefault()).getDefaultCipherSuites())
                .sorted(Comparator.comparing(suite -> !suite.contains("CHACHA20")))
                .forEach(suite -> {
                    http.addEnabledCipherSuite(suite);
                    sockets.addEnabledCipherSuite(suite);
                });
    }
}
