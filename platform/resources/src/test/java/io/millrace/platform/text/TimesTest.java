package io.millrace.platform.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TimesTest {
    @ParameterizedTest
    @CsvSource({
        "2026-01-06T11:00:00+01:00, 2026-01-06T10:00:00Z",
        "2026-01-06 10:00:00.5z, 2026-01-06T10:00:00.500Z",
        "2026-01-06, 2026-01-06T00:00:00Z",
        "2h, 2026-01-10T10:00:00Z",
        "1d1h30m, 2026-01-09T10:30:00Z",
        "1w, 2026-01-03T12:00:00Z",
        "now, 2026-01-10T12:00:00Z",
        "2026-01-06T10:00:00,",
        "01/02/2026,",
        "2026-02-30,",
        "2,",
        "'',"
    })
    void aTimeIsExactOrIsRefused(String text, Instant time) {
        assertThat(Times.parse(text, Instant.parse("2026-01-10T12:00:00Z"))).isEqualTo(Optional.ofNullable(time));
    }
}
