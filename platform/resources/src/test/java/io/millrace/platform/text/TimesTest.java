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
        "2026-01-06T10:00:00, 2026-01-06T10:00:00Z",
        "2026-01-06 14:00, 2026-01-06T14:00:00Z",
        "2026-01-06 14:00:05 UTC, 2026-01-06T14:00:05Z",
        "2026-01-06\u00a0 9:05 +0100, 2026-01-06T08:05:00Z",
        "2026-01-06 14:00 UTC+2, 2026-01-06T12:00:00Z",
        "2026-07-06 14:00 Europe/Berlin, 2026-07-06T12:00:00Z",
        "2026-01-06 2:00 PM, 2026-01-06T14:00:00Z",
        "2026-01-06 2pm, 2026-01-06T14:00:00Z",
        "12 am, 2026-01-10T00:00:00Z",
        "13:00 am,",
        "2026-07-06 14:00 europe/berlin, 2026-07-06T12:00:00Z",
        "11:30, 2026-01-10T11:30:00Z",
        "14:00, 2026-01-09T14:00:00Z",
        "Yesterday, 2026-01-09T00:00:00Z",
        "yesterday at 14:00, 2026-01-09T14:00:00Z",
        "today, 2026-01-10T00:00:00Z",
        "2h ago, 2026-01-10T10:00:00Z",
        "1.5h, 2026-01-10T10:30:00Z",
        "1 day 2 hours ago, 2026-01-09T10:00:00Z",
        "an hour ago, 2026-01-10T11:00:00Z",
        "2026-01-06 14:00 CST,",
        "2026-01-06 25:00,",
        "3 months ago,",
        "UTC,",
        "01/02/2026,",
        "2026-02-30,",
        "2,",
        "'',"
    })
    void aTimeIsExactOrIsRefused(String text, Instant time) {
        assertThat(Times.parse(text, Instant.parse("2026-01-10T12:00:00Z"))).isEqualTo(Optional.ofNullable(time));
    }

    @ParameterizedTest
    @CsvSource({
        "2026-01-06 14:00:05, 14:00:05.999",
        "2026-01-06 14:00:05 UTC, 14:00:05.999",
        "2026-01-06T14:00:05Z, 14:00:05",
        "2026-01-06 14:00, 14:00:00"
    })
    void aTimeCopiedFromThePageCoversItsSecond(String text, String time) {
        assertThat(Times.parseEnd(text, Instant.EPOCH)).contains(Instant.parse("2026-01-06T" + time + "Z"));
    }
}
