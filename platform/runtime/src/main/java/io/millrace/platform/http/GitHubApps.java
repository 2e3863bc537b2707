package io.millrace.platform.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.Signature;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import okhttp3.HttpUrl;
import tools.jackson.databind.JsonNode;

/** Trades a GitHub App's key for an installation token, and keeps the token while it lasts. */
public final class GitHubApps {
    public static final String APP_ID = "githubAppID";
    public static final String INSTALLATION_ID = "githubAppInstallationID";
    public static final String INSTALLATION_OWNER = "githubAppInstallationOwner";
    private static final String BASE_URL = "githubAppBaseURL";
    private static final String PRIVATE_KEY = "githubAppPrivateKey";

    private static final Duration USUAL_LIFETIME = Duration.ofHours(1);

    /** A token must outlast the work that starts with it. */
    private static final Duration MARGIN = Duration.ofMinutes(10);

    /** Makes one call, with no body, under the caller's own TLS, proxy and error rules. It throws unless GitHub accepts it. */
    public interface GitHubApi {
        JsonNode call(String method, HttpUrl url, String jwt) throws IOException, InterruptedException;
    }

    private record InstallationToken(String value, Instant staleAt) {}

    /** By a digest that covers the whole Secret, so that only the holder of a key gets its token. */
    private final Map<String, InstallationToken> tokens = new ConcurrentHashMap<>();

    /**
     * The token of the App in a Secret.
     *
     * @param defaultUrl where the API is, unless the Secret says
     * @param repository {@code owner/name}, whose installation is looked up; if empty, that of the Secret's owner is
     */
    public String token(Map<String, String> secret, String defaultUrl, String repository, GitHubApi api, Instant now)
            throws IOException, InterruptedException {
        tokens.values().removeIf(token -> token.staleAt().isBefore(now));
        String key = Digests.of(Json.write(List.of(defaultUrl, repository, new TreeMap<>(secret))));
        InstallationToken token = tokens.get(key);
        if (token == null) {
            HttpUrl base = HttpUrl.parse(value(secret, BASE_URL).isEmpty() ? defaultUrl : value(secret, BASE_URL));
            if (base == null) {
                throw new IOException(BASE_URL + " is not an http or https URL");
            }
            String jwt = jwt(secret, now);
            String installation = value(secret, INSTALLATION_ID).isEmpty()
                    ? required(installation(base, repository, value(secret, INSTALLATION_OWNER), api, jwt), "/id")
                    : value(secret, INSTALLATION_ID);
            JsonNode answer = api.call("POST", under(base, "app/installations", installation, "access_tokens"), jwt);
            token = new InstallationToken(
                    required(answer, "/token"), expiry(answer, now).minus(MARGIN));
            tokens.put(key, token);
        }
        return token.value();
    }

    private static JsonNode installation(HttpUrl base, String repository, String owner, GitHubApi api, String jwt)
            throws IOException, InterruptedException {
        if (!repository.isEmpty()) {
            return api.call(
                    "GET",
                    base.newBuilder()
                            .addEncodedPathSegments("repos/" + repository + "/installation")
                            .build(),
                    jwt);
        }
        try {
            return api.call("GET", under(base, "orgs", owner, "installation"), jwt);
        } catch (IOException noSuchOrganization) {
            return api.call("GET", under(base, "users", owner, "installation"), jwt);
        }
    }

    /** It is dated back a little, since clocks differ. */
    private static String jwt(Map<String, String> secret, Instant now) throws IOException {
        Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
        String signed = Stream.of(
                        Json.object().put("alg", "RS256").put("typ", "JWT"),
                        Json.object()
                                .put("iat", now.getEpochSecond() - 60)
                                .put("exp", now.getEpochSecond() + 300)
                                .put("iss", value(secret, APP_ID)))
                .map(part -> base64.encodeToString(part.toString().getBytes(UTF_8)))
                .collect(joining("."));
        try {
            Signature signature = Signature.getInstance("SHA256withRSA");
            signature.initSign(PemReader.privateKey(value(secret, PRIVATE_KEY), PRIVATE_KEY));
            signature.update(signed.getBytes(UTF_8));
            return signed + "." + base64.encodeToString(signature.sign());
        } catch (GeneralSecurityException e) {
            throw new IOException(PRIVATE_KEY + " is not an RSA key");
        }
    }

    private static Instant expiry(JsonNode answer, Instant now) {
        try {
            return Instant.parse(Json.text(answer, "/expires_at"));
        } catch (DateTimeParseException e) {
            return now.plus(USUAL_LIFETIME);
        }
    }

    private static String required(JsonNode answer, String pointer) throws IOException {
        String value = Json.text(answer, pointer);
        if (value.isEmpty()) {
            throw new IOException("GitHub gave the App no installation token");
        }
        return value;
    }

    private static String value(Map<String, String> secret, String key) {
        return secret.getOrDefault(key, "").strip();
    }

    private static HttpUrl under(HttpUrl base, String collection, String name, String part) {
        return base.newBuilder()
                .addPathSegments(collection)
                .addPathSegment(name)
                .addPathSegment(part)
                .build();
    }
}
