package io.millrace.sourcewatcher.fetch;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RedactionTest {
    private final Redaction redaction = new Redaction();

    @Test
    void aPasswordIsHiddenInBothItsFormsAndItsUserIsNot() {
        String header = redaction.basic("user", "hunter2");
        assertThat(redaction.apply("user hunter2 " + header)).isEqualTo("user *** Basic ***");
    }

    @Test
    void aUserWithNoPasswordIsAToken() {
        redaction.basic("ghp_token", "");
        assertThat(redaction.apply("bad ghp_token")).isEqualTo("bad ***");
    }

    @Test
    void aValueThatHoldsAnotherIsHiddenWhole() {
        Stream.of("abc", "abcdef\n", " ").forEach(redaction::hide);
        assertThat(redaction.apply("x abcdef y")).isEqualTo("x *** y");
    }

    @Test
    void aUrlLosesItsUserAndItsQuery() {
        assertThat(redaction.apply("GET https://a:b@r.invalid/blob?signature=c failed"))
                .isEqualTo("GET https://r.invalid/blob failed");
    }
}
