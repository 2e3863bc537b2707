package io.millrace.notifier.providers;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.notifier.http.DeliveryException;
import io.millrace.notifier.http.DeliveryResult;
import io.millrace.notifier.http.ProviderResponse;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;

/** Gets and keeps the installation tokens of GitHub Apps. */
final class GitHubApps {
    /** A token is good for an hour. */
    private static final Duration KEPT_FOR = Duration.ofMinutes(45);

    /** What stands in PKCS#8 between its own length and that of an RSA key. */
    private static final String RSA_HEADER = "020100300d06092a864886f70d01010105000482";

    private record Token(String text, Instant until) {}

    private final Map<String, Token> tokens = new ConcurrentHashMap<>();

    String token(Notification notification, String repositoryApi, String repository)
            throws DeliveryException, InterruptedException {
        if (notification.key("githubAppID").isEmpty()) {
            throw new DeliveryException("its Secret has neither a token nor a githubAppID");
        }
        tokens.values().removeIf(token -> token.until().isBefore(notification.now()));
        String key = Digests.of(repositoryApi + " " + repository + " " + new TreeMap<>(notification.secret()));
        Token token = tokens.get(key);
        if (token == null) {
            String api = notification.key("githubAppBaseURL").isEmpty()
                    ? repositoryApi
                    : notification.key("githubAppBaseURL").replaceFirst("/+$", "");
            String installation = notification.key("githubAppInstallationID").isEmpty()
                    ? ask(notification, "GET", api + "/repos/" + repository + "/installation", "/id")
                    : notification.key("githubAppInstallationID");
            token = new Token(
                    ask(notification, "POST", api + "/app/installations/" + installation + "/access_tokens", "/token"),
                    notification.now().plus(KEPT_FOR));
            tokens.put(key, token);
        }
        return token.text();
    }

    private static String ask(Notification notification, String method, String url, String pointer)
            throws DeliveryException, InterruptedException {
        ProviderResponse response =
                notification.send(method, Notification.url(url), GitHub.headers(jwt(notification)), "");
        DeliveryResult answer = GitHub.read(response);
        if (!(answer instanceof DeliveryResult.Accepted)) {
            throw new DeliveryException(answer);
        }
        return Optional.of(Json.text(response.json(), pointer))
                .filter(value -> !value.isEmpty())
                .orElseThrow(() -> new DeliveryException("GitHub gave the App no installation token"));
    }

    private static String jwt(Notification notification) throws DeliveryException {
        long now = notification.now().getEpochSecond();
        String claims = Json.object()
                .put("iat", now - 60)
                .put("exp", now + 300)
                .put("iss", notification.key("githubAppID"))
                .toString();
        String signed =
                encode("{\"alg\":\"RS256\",\"typ\":\"JWT\"}".getBytes(UTF_8)) + "." + encode(claims.getBytes(UTF_8));
        try {
            Signature signature = Signature.getInstance("SHA256withRSA");
            signature.initSign(privateKey(notification.key("githubAppPrivateKey")));
            signature.update(signed.getBytes(UTF_8));
            return signed + "." + encode(signature.sign());
        } catch (GeneralSecurityException | IllegalArgumentException e) {
            throw new DeliveryException("the githubAppPrivateKey in its Secret is not an RSA key in PEM");
        }
    }

    /** GitHub issues keys in PKCS#1, which the JDK reads only when wrapped as PKCS#8. */
    private static PrivateKey privateKey(String pem) throws GeneralSecurityException {
        byte[] der = Base64.getMimeDecoder().decode(pem.replaceAll("-----[A-Z ]+-----", ""));
        if (pem.contains("BEGIN RSA")) {
            HexFormat hex = HexFormat.of();
            der = hex.parseHex("3082" + hex.toHexDigits((short) (der.length + 22)) + RSA_HEADER
                    + hex.toHexDigits((short) der.length) + hex.formatHex(der));
        }
        return KeyFactory.getInstance("RSA").generatePrivate(new PKCS8EncodedKeySpec(der));
    }

    private static String encode(byte[] bytes) {
        return Base64.getUrlEncoder().withoutPadding().encodeToString(bytes);
    }
}
