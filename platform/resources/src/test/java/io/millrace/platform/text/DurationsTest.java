package io.millrace.platform.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DurationsTest {
    @ParameterizedTest
    @CsvSource({"1h30m, 5400000", "1.5s, 1500", "250ms, 250", "0s, 0", "1m1ms, 60001"})
    void readsGoDurations(String text, long millis) {
        assertThat(Durations.parse(text)).contains(Duration.ofMillis(millis));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "10", "1d", "-1s", "1s ", "s", "1.s"})
    void refusesAnythingElse(String text) {
        assertThat(Durations.parse(text)).isEmpty();
    }

    @Test
    void anEnormousDurationDoesNotOverflow() {
        assertThat(Durations.parse("99999999999999999999h")).contains(Durations.NEVER);
    }

    @Test
    void writesAsGoDoesAndReadsItBack() {
        assertThat(Stream.of(600_000, 3_600_000, 1_500, 20).map(millis -> Durations.format(Duration.ofMillis(millis))))
                .containsExactly("10m0s", "1h0m0s", "1.5s", "20ms");
        new Random(1)
                .longs(1_000, 0, 200_000_000)
                .mapToObj(Duration::ofMillis)
                .forEach(duration ->
                        assertThat(Durations.parse(Durations.format(duration))).contains(duration));
    }

    @Test
    void backoffDoublesUpToItsCap() {
        assertThat(Stream.of(1, 2, 3, 1_000)
                        .map(failures -> Durations.backoff(failures, Duration.ofMinutes(1))
                                .toMillis()))
                .containsExactly(250L, 500L, 1_000L, 60_000L);
    }
}
