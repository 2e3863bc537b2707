package io.millrace.notifier.http;

import static java.util.stream.Collectors.toMap;

import io.millrace.platform.http.ProxyServer;
import io.millrace.platform.http.Tls;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;

/** How a Provider is reached: whom to trust, whom to present as, and through which proxy. */
public record ConnectionSettings(Duration timeout, Map<String, String> certificates, ProxyServer proxy) {
    /** Both maps are the data of a Secret, with Flux's keys, and may be empty. */
    public static ConnectionSettings of(Duration timeout, Map<String, String> certificates, Map<String, String> proxy)
            throws DeliveryException {
        Map<String, String> pem = stripped(certificates);
        if (has(pem, "tls.crt", "certFile") != has(pem, "tls.key", "keyFile")) {
            throw new DeliveryException("its certificate Secret must have both tls.crt and tls.key, or neither");
        }
        try {
            return new ConnectionSettings(
                    timeout, pem, proxy.isEmpty() ? ProxyServer.NONE : ProxyServer.of(stripped(proxy)));
        } catch (IOException e) {
            throw new DeliveryException("its proxy's address is missing, or is not an http or socks5 URL");
        }
    }

    Optional<Tls> tls() throws DeliveryException {
        try {
            return Tls.of(certificates, Tls.SystemRoots.REPLACED);
        } catch (IOException | GeneralSecurityException e) {
            throw new DeliveryException("no answer: its certificate Secret does not hold valid PEM");
        }
    }

    private static boolean has(Map<String, String> secret, String key, String olderKey) {
        return !(secret.getOrDefault(key, "") + secret.getOrDefault(olderKey, "")).isEmpty();
    }

    private static Map<String, String> stripped(Map<String, String> secret) {
        return secret.entrySet().stream()
                .collect(toMap(Map.Entry::getKey, entry -> entry.getValue().strip()));
    }

    /** Leaves out the keys and the proxy's password. */
    @Override
    public String toString() {
        return "connection settings";
    }
}
