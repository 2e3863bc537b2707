package io.millrace.platform.text;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.OffsetDateTime;
import java.time.ZoneOffset;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a time as RFC 3339, as a date, which means its start in UTC, or as how long ago. */
public final class Times {
    private static final Pattern DAYS = Pattern.compile("([0-9]{1,5})([dw])(.*)");

    private Times() {}

    public static Optional<Instant> parse(String written, Instant now) {
        String text = written.strip();
        Matcher days = DAYS.matcher(text);
        if (text.equals("now")) {
            return Optional.of(now);
        }
        if (days.matches()) {
            Instant then = now.minus(Duration.ofDays(
                    Long.parseLong(days.group(1)) * (days.group(2).equals("w") ? 7 : 1)));
            return days.group(3).isEmpty()
                    ? Optional.of(then)
                    : Durations.parse(days.group(3)).map(then::minus);
        }
        try {
            return Durations.parse(text)
                    .map(now::minus)
                    .or(() -> Optional.of(
                            text.length() == "2026-01-06".length()
                                    ? LocalDate.parse(text)
                                            .atStartOfDay(ZoneOffset.UTC)
                                            .toInstant()
                                    : OffsetDateTime.parse(text.replace(' ', 'T'))
                                            .toInstant()));
        } catch (DateTimeException e) {
            return Optional.empty();
        }
    }
}
