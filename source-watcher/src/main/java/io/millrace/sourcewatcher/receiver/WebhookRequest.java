package io.millrace.sourcewatcher.receiver;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.resource.Receiver;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlReader;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** One webhook request. {@code header} gives an empty string for a header that is absent. */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and too large to copy.
record WebhookRequest(UnaryOperator<String> header, byte[] body) {
    /** Why the Receiver turns the call away; empty when it takes it. Secrets are compared in constant time. */
    Optional<String> refusal(Receiver.Spec spec, String token) {
        String hub = header.apply("X-Hub-Signature-256").isEmpty()
                ? header.apply("X-Hub-Signature")
                : header.apply("X-Hub-Signature-256");
        boolean genuine = switch (spec.type()) {
            case "generic" -> true;
            case "generic-hmac" -> isSigned(header.apply("X-Signature"), token);
            case "github", "bitbucket" -> isSigned(hub, token);
            case "nexus" -> isSigned("sha1=" + header.apply("X-Nexus-Webhook-Signature"), token);
            case "gitlab" -> same(header.apply("X-Gitlab-Token"), token);
            case "harbor" -> same(header.apply("Authorization"), token);
            case "dockerhub", "quay", "acr" -> json().isPresent();
            default -> false;
        };
        if (!genuine) {
            return Optional.of("it is not a valid " + spec.type() + " call; check the token");
        }
        return Optional.ofNullable(
                        Map.of("github", "X-GitHub-Event", "gitlab", "X-Gitlab-Event", "bitbucket", "X-Event-Key")
                                .get(spec.type()))
                .map(header)
                .filter(event ->
                        !spec.events().isEmpty() && spec.events().stream().noneMatch(event::equalsIgnoreCase))
                .map(event -> "the event '" + Texts.cap(event, 100) + "' is not in spec.events");
    }

    /** What a filter sees as {@code req}: the body if it is said to be JSON, else nothing. Empty if that is untrue. */
    Optional<JsonNode> request() {
        return header.apply("Content-Type").matches("(?i)(.*,)?\\s*application/json\\s*([;,].*)?")
                ? json()
                : Optional.of(Json.object());
    }

    private Optional<JsonNode> json() {
        try {
            return Optional.of(Json.parseBounded(YamlReader.decode(body))).filter(JsonNode::isObject);
        } catch (JacksonException | ParseLimit.Exceeded e) {
            return Optional.empty();
        }
    }

    private boolean isSigned(String signature, String token) {
        String[] parts = signature.split("=", 2);
        if (parts.length < 2 || !parts[0].matches("sha(1|256|512)")) {
            return false;
        }
        try {
            Mac mac = Mac.getInstance("Hmac" + parts[0].toUpperCase(Locale.ROOT));
            mac.init(new SecretKeySpec(token.getBytes(UTF_8), mac.getAlgorithm()));
            return same(parts[1].toLowerCase(Locale.ROOT), HexFormat.of().formatHex(mac.doFinal(body)));
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JVM has these HMACs", e);
        }
    }

    /** The time that it takes depends only on the length of what was given. */
    private static boolean same(String given, String expected) {
        return MessageDigest.isEqual(given.getBytes(UTF_8), expected.getBytes(UTF_8));
    }
}
