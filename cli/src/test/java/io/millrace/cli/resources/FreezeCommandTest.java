package io.millrace.cli.resources;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.resource.LabelQuery;
import java.time.Duration;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FreezeCommandTest {
    private static final Instant NOW = Instant.parse("2026-01-06T10:00:00Z");

    @ParameterizedTest
    @CsvSource({
        "PT2H, , 2026-01-06T12:00:00Z",
        ", 18:00, 2026-01-06T18:00:00Z",
        ", 9am, 2026-01-07T09:00:00Z",
        ", 2026-02-01, 2026-02-01T00:00:00Z",
        ", 2026-01-06T14:00+01:00, 2026-01-06T13:00:00Z"
    })
    void aFreezeEndsInTheFuture(Duration length, String until, Instant end) {
        assertThat(FreezeCommand.end(length, until, NOW)).isEqualTo(end);
    }

    @ParameterizedTest
    @CsvSource({
        ", , either",
        "PT1H, 18:00, either",
        "PT0S, , not in the future",
        ", yesterday, not in the future",
        ", soon, not a time"
    })
    void anEndThatMakesNoSenseIsRefused(Duration length, String until, String why) {
        assertThatThrownBy(() -> FreezeCommand.end(length, until, NOW)).hasMessageContaining(why);
    }

    @Test
    void aSelectorIsTheSameInAnyOrder() {
        assertThat(Stream.of("tier=prod,a notin (x,y),!c,d!=e", "d!=e, !c, a notin (y,x), tier==prod"))
                .map(text -> LabelQuery.match(text).query())
                .containsOnly("tier=prod,a notin (x,y),!c,d notin (e)");
        assertThatThrownBy(() -> LabelQuery.match("a>1")).hasMessageContaining("a>1");
    }
}
