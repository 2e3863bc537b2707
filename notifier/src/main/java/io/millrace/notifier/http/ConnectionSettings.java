package io.millrace.notifier.http;

import static java.util.Objects.requireNonNullElse;

import io.vertx.core.buffer.Buffer;
import io.vertx.core.net.ClientSSLOptions;
import io.vertx.core.net.PemKeyCertOptions;
import io.vertx.core.net.PemTrustOptions;
import io.vertx.core.net.ProxyOptions;
import io.vertx.core.net.ProxyType;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** How a Provider is reached: whom to trust, whom to present as, and through which proxy. */
public record ConnectionSettings(Duration timeout, ClientSSLOptions tls, Optional<ProxyOptions> proxy) {
    /** Both maps are the data of a Secret, with Flux's keys, and may be empty. */
    public static ConnectionSettings of(Duration timeout, Map<String, String> certificates, Map<String, String> proxy)
            throws DeliveryException {
        return new ConnectionSettings(
                timeout, tls(certificates), proxy.isEmpty() ? Optional.empty() : Optional.of(proxy(proxy)));
    }

    private static ClientSSLOptions tls(Map<String, String> secret) throws DeliveryException {
        ClientSSLOptions tls = new ClientSSLOptions().setHostnameVerificationAlgorithm("HTTPS");
        pem(secret, "ca.crt", "caFile").ifPresent(ca -> tls.setTrustOptions(new PemTrustOptions().addCertValue(ca)));
        Optional<Buffer> certificate = pem(secret, "tls.crt", "certFile");
        Optional<Buffer> key = pem(secret, "tls.key", "keyFile");
        if (certificate.isPresent() != key.isPresent()) {
            throw new DeliveryException("its certificate Secret must have both tls.crt and tls.key, or neither");
        }
        certificate.ifPresent(chain -> tls.setKeyCertOptions(
                new PemKeyCertOptions().setCertValue(chain).setKeyValue(key.orElseThrow())));
        return tls;
    }

    private static Optional<Buffer> pem(Map<String, String> secret, String key, String olderKey) {
        return Optional.of(secret.getOrDefault(key, secret.getOrDefault(olderKey, "")))
                .filter(text -> !text.isBlank())
                .map(Buffer::buffer);
    }

    private static ProxyOptions proxy(Map<String, String> secret) throws DeliveryException {
        URI url = ProviderClient.parse(secret.getOrDefault("address", ""), "http|socks5h?")
                .orElseThrow(
                        () -> new DeliveryException("its proxy's address is missing, or is not an http or socks5 URL"));
        boolean http = url.getScheme().equalsIgnoreCase("http");
        String[] login = requireNonNullElse(url.getUserInfo(), "").split(":", 2);
        ProxyOptions proxy = new ProxyOptions()
                .setType(http ? ProxyType.HTTP : ProxyType.SOCKS5)
                .setHost(url.getHost())
                .setPort(url.getPort() >= 0 ? url.getPort() : http ? 80 : 1080);
        String username = secret.getOrDefault("username", login[0]).strip();
        return username.isEmpty()
                ? proxy
                : proxy.setUsername(username)
                        .setPassword(secret.getOrDefault("password", login.length > 1 ? login[1] : "")
                                .strip());
    }

    /** Leaves out the keys and the proxy's password. */
    @Override
    public String toString() {
        return "a route";
    }
}
