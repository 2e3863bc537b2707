package io.millrace.platform.text;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.concurrent.ExecutionException;
import org.junit.jupiter.api.Test;

class TextsTest {
    @Test
    void aCutFallsBetweenCharactersAndWithinTheLimit() {
        String text = "aé€🚀".repeat(10);
        for (int limit = 4; limit < 100; limit++) {
            String capped = Texts.cap(text, limit);

            assertThat(capped.getBytes(UTF_8).length).isBetween(limit - 3, limit);
            assertThat(new String(capped.getBytes(UTF_8), UTF_8))
                    .isEqualTo(capped)
                    .endsWith("...");
        }
        assertThat(Texts.cap(text, 100)).isEqualTo(text);
    }

    @Test
    void textCannotForgeALineOrSteerATerminal() {
        assertThat(Texts.oneLine("a\r\nb\u001b[2Jc\u009bd")).isEqualTo("a b [2Jc d");
    }

    @Test
    void anErrorIsDescribedWithItsCausesOnce() {
        assertThat(Texts.describe(new IOException("cannot fetch", new ExecutionException(new IOException("refused")))))
                .isEqualTo("cannot fetch: refused");
    }
}
