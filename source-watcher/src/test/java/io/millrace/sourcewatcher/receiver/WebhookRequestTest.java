package io.millrace.sourcewatcher.receiver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.Receiver;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class WebhookRequestTest {
    /** GitHub's documentation gives this token, body and SHA-256 signature as a test vector. */
    private static final String TOKEN = "It's a Secret to Everybody";

    private static final String BODY = "Hello, World!";
    private static final String SHA256 = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17";
    private static final String SHA1 = "01dc10d0c83e72ed246219cdd91669667fe2ca59";

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            quoteCharacter = '"',
            value = {
                "generic-hmac | X-Signature | " + SHA256,
                "generic-hmac | X-Signature | sha1=" + SHA1,
                "github | X-Hub-Signature-256 | " + SHA256,
                "github | X-Hub-Signature | sha1=" + SHA1,
                "bitbucket | X-Hub-Signature | " + SHA256,
                "nexus | X-Nexus-Webhook-Signature | " + SHA1,
                "gitlab | X-Gitlab-Token | " + TOKEN,
                "harbor | Authorization | " + TOKEN
            })
    void eachTypeTakesOnlyItsOwnProof(String type, String header, String proof) {
        assertThat(refusal(type, "", BODY, Map.of(header, proof))).isEmpty();
        for (String wrong : List.of("", "sha256=", "md5=00", proof + "0", proof.substring(0, proof.length() - 1))) {
            assertThat(refusal(type, "", BODY, Map.of(header, wrong))).as(wrong).isPresent();
        }
        assertThat(refusal(type, "", BODY + " ", Map.of(header, proof)).isPresent())
                .isEqualTo(!proof.equals(TOKEN));
    }

    @ParameterizedTest
    @CsvSource({"github, X-GitHub-Event", "gitlab, X-Gitlab-Event", "bitbucket, X-Event-Key"})
    void onlyTheListedEventsPass(String type, String header) {
        assertThat(Stream.of("PUSH", "ping", "")
                        .map(event -> refusal(
                                        type,
                                        "push",
                                        BODY,
                                        Map.of("X-Hub-Signature", SHA256, "X-Gitlab-Token", TOKEN, header, event))
                                .isEmpty()))
                .containsExactly(true, false, false);
    }

    @Test
    void genericTakesAnythingAndDockerHubAnyJsonObject() {
        assertThat(refusal("generic", "push", "", Map.of())).isEmpty();
        assertThat(Stream.of("\uFEFF{\"push_data\": {}}\r\n", BODY, "", "[".repeat(100_000))
                        .map(body -> refusal("dockerhub", "", body, Map.of()).isEmpty()))
                .containsExactly(true, false, false, false);
    }

    @Test
    void aBurstIsFollowedByASteadyRate() {
        TokenBucket bucket = new TokenBucket();
        Instant now = Instant.parse("2026-01-06T10:00:00Z");

        assertThat(Stream.of(0, 0, 1, 3_600)
                        .map(second -> IntStream.range(0, 500)
                                .filter(i -> bucket.take(now.plusSeconds(second)))
                                .count()))
                .containsExactly(100L, 0L, 20L, 100L);
    }

    private static Optional<String> refusal(String type, String event, String body, Map<String, String> headers) {
        Receiver.Spec spec = new Receiver.Spec(
                type, List.of(), event.isEmpty() ? List.of() : List.of(event), null, null, null, null, Map.of());
        return new WebhookRequest(name -> headers.getOrDefault(name, ""), body.getBytes(UTF_8)).refusal(spec, TOKEN);
    }
}
