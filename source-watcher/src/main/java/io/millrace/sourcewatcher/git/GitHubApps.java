package io.millrace.sourcewatcher.git;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.sourcewatcher.fetch.Redaction;
import io.millrace.sourcewatcher.net.Http;
import io.millrace.sourcewatcher.net.PemReader;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.Signature;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import okhttp3.HttpUrl;
import okhttp3.RequestBody;
import okhttp3.Response;
import tools.jackson.databind.JsonNode;

/** Trades a GitHub App's key for an installation token, and keeps the token while it lasts. */
final class GitHubApps {
    static final String ID = "githubAppID";

    /** A token must outlast the fetch that starts with it. */
    private static final Duration MARGIN = Duration.ofMinutes(10);

    private record Token(String value, Instant staleAt) {}

    private final Clock clock;
    /** By the digest of the whole Secret, so that only the holder of a key gets its token. */
    private final Map<String, Token> tokens = new ConcurrentHashMap<>();

    GitHubApps(Clock clock) {
        this.clock = clock;
    }

    String token(Map<String, String> secret, Http http, Redaction redaction) throws IOException {
        String key = Digests.of(Json.write(new TreeMap<>(secret)));
        tokens.values().removeIf(token -> token.staleAt().isBefore(clock.instant()));
        Token token = tokens.get(key);
        if (token == null) {
            HttpUrl api = HttpUrl.get(secret.getOrDefault("githubAppBaseURL", "https://api.github.com")
                    .strip());
            String authorization = redaction.bearer(assertion(secret));
            HttpUrl url =
                    under(api, "app/installations", installation(secret, http, api, authorization), "access_tokens");
            JsonNode answer =
                    Http.json(http.send(Http.request(url, authorization).post(RequestBody.EMPTY)));
            token = new Token(
                    Json.text(answer, "/token"),
                    Instant.parse(Json.text(answer, "/expires_at")).minus(MARGIN));
            tokens.put(key, token);
        }
        return token.value();
    }

    private static String installation(Map<String, String> secret, Http http, HttpUrl api, String authorization)
            throws IOException {
        String id = secret.getOrDefault("githubAppInstallationID", "").strip();
        String owner = secret.getOrDefault("githubAppInstallationOwner", "").strip();
        if (id.isEmpty() == owner.isEmpty()) {
            throw new IOException("the Secret needs one of 'githubAppInstallationID' and 'githubAppInstallationOwner'");
        }
        if (owner.isEmpty()) {
            return id;
        }
        Response found = http.send(Http.request(under(api, "orgs", owner, "installation"), authorization));
        if (!found.isSuccessful()) {
            found.close();
            found = http.send(Http.request(under(api, "users", owner, "installation"), authorization));
        }
        return Json.text(Http.json(found), "/id");
    }

    /** A JWT that is dated back a little, since clocks differ. */
    private String assertion(Map<String, String> secret) throws IOException {
        long now = clock.instant().getEpochSecond();
        Base64.Encoder base64 = Base64.getUrlEncoder().withoutPadding();
        String signed = Stream.of(
                        Json.object().put("alg", "RS256").put("typ", "JWT"),
                        Json.object()
                                .put("iat", now - 60)
                                .put("exp", now + 120)
                                .put("iss", secret.getOrDefault(ID, "").strip()))
                .map(part -> base64.encodeToString(part.toString().getBytes(UTF_8)))
                .collect(joining("."));
        try {
            Signature signature = Signature.getInstance("SHA256withRSA");
            signature.initSign(
                    PemReader.privateKey(secret.getOrDefault("githubAppPrivateKey", ""), "githubAppPrivateKey"));
            signature.update(signed.getBytes(UTF_8));
            return signed + "." + base64.encodeToString(signature.sign());
        } catch (GeneralSecurityException e) {
            throw new IOException("githubAppPrivateKey is not an RSA key");
        }
    }

    private static HttpUrl under(HttpUrl api, String collection, String name, String part) {
        return api.newBuilder()
                .addPathSegments(collection)
                .addPathSegment(name)
                .addPathSegment(part)
                .build();
    }
}
