package io.millrace.schemas.serde;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.SSLContext;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.security.ssl.DefaultSslEngineFactory;

/** Credentials and TLS for the registry, from Confluent's settings. */
final class RegistrySecurity {
    private static final String PREFIX = "schema.registry.";

    private RegistrySecurity() {}

    static Optional<String> authorization(Map<String, ?> settings, URI url) {
        Object token = settings.get("bearer.auth.token");
        if (token != null) {
            return Optional.of("Bearer " + token);
        }
        Object source = settings.get("basic.auth.credentials.source");
        if (source != null && !source.equals("USER_INFO") && !source.equals("URL")) {
            throw new ConfigException("basic.auth.credentials.source must be USER_INFO or URL");
        }
        Object userInfo = "URL".equals(source) ? null : settings.get("basic.auth.user.info");
        return Optional.ofNullable(userInfo == null ? url.getUserInfo() : userInfo.toString())
                .map(info -> "Basic " + Base64.getEncoder().encodeToString(info.getBytes(UTF_8)));
    }

    /** Reads {@code schema.registry.ssl.*} as Kafka reads its own {@code ssl.*}, so JKS, PKCS12 and PEM all work. */
    static Optional<SSLContext> tls(Map<String, ?> settings) {
        Map<String, Object> ssl = new HashMap<>();
        settings.forEach((name, value) -> {
            if (name.startsWith(PREFIX + "ssl.")) {
                ssl.put(name.substring(PREFIX.length()), value);
            }
        });
        if (ssl.isEmpty()) {
            return Optional.empty();
        }
        try (DefaultSslEngineFactory factory = new DefaultSslEngineFactory()) {
            factory.configure(new AbstractConfig(new ConfigDef().withClientSslSupport(), ssl, false).values());
            return Optional.of(factory.sslContext());
        }
    }
}
