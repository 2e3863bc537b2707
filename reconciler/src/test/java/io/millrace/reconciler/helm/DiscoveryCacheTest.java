package io.millrace.reconciler.helm;

import static org.assertj.core.api.Assertions.assertThat;

import io.vertx.core.buffer.Buffer;
import org.junit.jupiter.api.Test;

class DiscoveryCacheTest {
    private static final String JSON = "application/json";
    private static final DiscoveryCache.Question GROUPS = new DiscoveryCache.Question("/apis?timeout=32s", JSON);

    private final DiscoveryCache cache = new DiscoveryCache();

    @Test
    void anAnswerIsKeptUntilTheFirstWrite() {
        answer(GROUPS, 200, "{", "}");
        assertThat(cache.find(GROUPS)).contains(new DiscoveryCache.Answer(JSON, Buffer.buffer("{}")));
        assertThat(cache.find(new DiscoveryCache.Question(GROUPS.uri(), "text/plain")))
                .isEmpty();

        cache.noteWrite();
        answer(GROUPS, 200, "{}");
        assertThat(cache.find(GROUPS)).isEmpty();
    }

    @Test
    void objectsErrorsAndHugeAnswersAreNotKept() {
        DiscoveryCache.Question secrets = new DiscoveryCache.Question("/api/v1/secrets", JSON);
        answer(secrets, 200, "{}");
        answer(GROUPS, 503, "{}");
        answer(GROUPS, 200, "{", " ".repeat(DiscoveryCache.MAX_BYTES), "}");

        assertThat(cache.find(secrets)).isEmpty();
        assertThat(cache.find(GROUPS)).isEmpty();
    }

    private void answer(DiscoveryCache.Question question, int status, String... chunks) {
        DiscoveryCache.Recording recording = cache.record(question);
        for (String chunk : chunks) {
            recording.add(Buffer.buffer(chunk));
        }
        recording.end(status, JSON);
    }
}
