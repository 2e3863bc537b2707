package io.millrace.platform.http;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import okhttp3.OkHttpClient;
import org.jspecify.annotations.Nullable;

/** Whom a client trusts, and the certificate that it shows. */
public final class Tls {
    private static final char[] NO_PASSWORD = {};

    private final SSLContext context = SSLContext.getInstance("TLS");
    private final X509TrustManager trust;

    private Tls(Map<String, String> secret, X509TrustManager trust) throws IOException, GeneralSecurityException {
        this.trust = trust;
        KeyStore identity = emptyStore();
        String certificate = value(secret, "tls.crt", "certFile");
        String key = value(secret, "tls.key", "keyFile");
        if (!certificate.isEmpty() || !key.isEmpty()) {
            identity.setKeyEntry(
                    "client",
                    PemReader.privateKey(key, "tls.key"),
                    NO_PASSWORD,
                    PemReader.certificates(certificate, "tls.crt").toArray(Certificate[]::new));
        }
        KeyManagerFactory keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
        keys.init(identity, NO_PASSWORD);
        context.init(keys.getKeyManagers(), new TrustManager[] {trust}, null);
    }

    /** What a Secret's {@code ca.crt} does to the system's certificate authorities. */
    public enum SystemRoots {
        KEPT,
        REPLACED
    }

    /** Empty when the Secret says nothing of TLS. */
    public static Optional<Tls> of(Map<String, String> secret, SystemRoots roots)
            throws IOException, GeneralSecurityException {
        if (Stream.of("ca.crt", "caFile", "tls.crt", "certFile", "tls.key", "keyFile")
                .allMatch(key -> secret.getOrDefault(key, "").isEmpty())) {
            return Optional.empty();
        }
        List<Certificate> authorities = new ArrayList<>();
        String own = value(secret, "ca.crt", "caFile");
        if (own.isEmpty() || roots == SystemRoots.KEPT) {
            authorities.addAll(List.of(trusting(null).getAcceptedIssuers()));
        }
        if (!own.isEmpty()) {
            authorities.addAll(PemReader.certificates(own, "ca.crt"));
        }
        KeyStore store = emptyStore();
        for (Certificate authority : authorities) {
            store.setCertificateEntry("ca-" + store.size(), authority);
        }
        return Optional.of(new Tls(secret, trusting(store)));
    }

    /** For a registry that the spec calls insecure. */
    public static Tls trustingAnyone() throws IOException, GeneralSecurityException {
        return new Tls(Map.of(), new Anyone());
    }

    void applyTo(OkHttpClient.Builder client) {
        client.sslSocketFactory(context.getSocketFactory(), trust);
        if (trust instanceof Anyone) {
            client.hostnameVerifier((host, session) -> true);
        }
    }

    private static String value(Map<String, String> secret, String key, String olderKey) {
        return secret.getOrDefault(key, "").isEmpty()
                ? secret.getOrDefault(olderKey, "")
                : secret.getOrDefault(key, "");
    }

    private static X509TrustManager trusting(@Nullable KeyStore store) throws GeneralSecurityException {
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return (X509TrustManager) factory.getTrustManagers()[0];
    }

    /** It stays in memory, and PKCS#12 would spend milliseconds on encrypting the key. */
    private static KeyStore emptyStore() throws IOException, GeneralSecurityException {
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        return store;
    }

    private static final class Anyone implements X509TrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) {}

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) {}

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
