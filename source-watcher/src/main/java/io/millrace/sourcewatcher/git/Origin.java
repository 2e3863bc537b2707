package io.millrace.sourcewatcher.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.LocalRef;
import io.millrace.platform.text.Certificates;
import io.millrace.platform.text.Texts;
import io.millrace.sourcewatcher.decide.Fetched;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URL;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/** Where a repository is and how to get in. Credentials are taken out of the URL, so the URL is safe to show. */
final class Origin {
    private static final String AUTHENTICATION_FAILED = "AuthenticationFailed";
    private static final List<String> UNSUPPORTED_KEYS = List.of("bearerToken", "githubAppID", "tls.crt", "tls.key");

    /** The spec or its Secret gives no usable origin. */
    static final class Invalid extends Exception {
        private static final long serialVersionUID = 1L;

        private final String reason;

        Invalid(String reason, String message) {
            super(message);
            this.reason = reason;
        }

        /** A Secret can be mended without a new spec, so only a bad URL is final. */
        Fetched.Failed failure() {
            return new Fetched.Failed(reason, Texts.describe(this), reason.equals(AUTHENTICATION_FAILED));
        }
    }

    private final URI url;
    private final String username;
    private final String password;
    private final TrustManager @Nullable [] trust;

    private Origin(URI url, String username, String password, TrustManager @Nullable [] trust) {
        this.url = url;
        this.username = username;
        this.password = password;
        this.trust = trust;
    }

    static Origin of(GitRepository source, GitFetcher.Secrets secrets) throws Invalid, InterruptedException {
        URI given = parse(source.getSpec().url());
        // JGit refuses a URL with no path, which git takes.
        String path = given.getRawPath().isEmpty() ? "/" : given.getRawPath();
        URI url = URI.create(given.getScheme() + "://" + given.getRawAuthority().replaceFirst("^.*@", "") + path);
        String[] userInfo = (requireNonNullElse(given.getUserInfo(), "")
                        + (String.valueOf(given.getUserInfo()).contains(":") ? "" : ":"))
                .split(":", 2);
        LocalRef secretRef = source.getSpec().secretRef();
        if (secretRef == null) {
            return new Origin(url, userInfo[0], userInfo[1], null);
        }
        String name = "secret '" + source.key().namespace() + "/" + secretRef.name() + "'";
        Map<String, String> secret;
        try {
            secret = secrets.read(source.key().namespace(), secretRef.name())
                    .orElseThrow(() -> new IOException("not found"));
        } catch (IOException e) {
            throw new Invalid(AUTHENTICATION_FAILED, "failed to get " + name + ": " + Texts.describe(e));
        }
        for (String key : UNSUPPORTED_KEYS) {
            if (secret.containsKey(key)) {
                throw new Invalid(AUTHENTICATION_FAILED, "Millrace does not implement the key " + key + " of " + name);
            }
        }
        String authority = secret.getOrDefault("ca.crt", secret.get("caFile"));
        try {
            return new Origin(
                    url,
                    secret.getOrDefault("username", userInfo[0]),
                    secret.getOrDefault("password", userInfo[1]),
                    authority == null ? null : Certificates.trustManagers(authority));
        } catch (GeneralSecurityException | IOException e) {
            throw new Invalid(AUTHENTICATION_FAILED, "the ca.crt of " + name + " holds no readable PEM certificate");
        }
    }

    private static URI parse(String text) throws Invalid {
        try {
            URI url = new URI(text);
            if (url.getRawAuthority() == null
                    || url.getRawQuery() != null
                    || url.getRawFragment() != null
                    || url.getRawPath().contains("@")) {
                throw new Invalid(
                        "URLInvalid",
                        "spec.url must have a host and no query or fragment, and special characters in it must be percent-encoded");
            }
            return url.parseServerAuthority();
        } catch (URISyntaxException e) {
            // The exception's own message would repeat any password in the URL.
            throw new Invalid("URLInvalid", "spec.url is not a URL: " + e.getReason());
        }
    }

    URI url() {
        return url;
    }

    TrustManager @Nullable [] trust() {
        return trust;
    }

    /** The Authorization header for a request; empty for any scheme, host or port but the origin's own. */
    Optional<String> authorization(URL request) {
        boolean own = request.getProtocol().equals(url.getScheme())
                && request.getHost().equalsIgnoreCase(url.getHost())
                && request.getPort() == url.getPort();
        return own && !(username + password).isEmpty() ? Optional.of("Basic " + basic()) : Optional.empty();
    }

    /** Hides the credentials, which a server may echo in its error. */
    String mask(String text) {
        return (username + password).isEmpty()
                ? text
                : text.replace(basic(), "***").replace(password.isEmpty() ? username : password, "***");
    }

    private String basic() {
        return Base64.getEncoder().encodeToString((username + ":" + password).getBytes(UTF_8));
    }
}
