package io.millrace.platform.text;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as Go writes them, such as {@code 1h30m} and {@code 250ms}. */
public final class Durations {
    /** What the CRDs accept. */
    public static final String PATTERN = "^([0-9]+(\\.[0-9]+)?(ms|s|m|h))+$";

    /** Longer than anything runs, and short enough for arithmetic in nanoseconds. */
    public static final Duration NEVER = Duration.ofDays(36_500);

    private static final Pattern PART = Pattern.compile("([0-9]{1,20}(?:\\.[0-9]{1,20})?)(ms|s|m|h)");

    private Durations() {}

    /** Reads a duration; empty when the text is not one. */
    public static Optional<Duration> parse(String text) {
        Matcher part = PART.matcher(text);
        BigDecimal millis = BigDecimal.ZERO;
        int at = 0;
        do {
            if (!part.region(at, text.length()).lookingAt()) {
                return Optional.empty();
            }
            long unit = switch (part.group(2)) {
                case "ms" -> 1;
                case "s" -> 1_000;
                case "m" -> 60_000;
                default -> 3_600_000;
            };
            millis = millis.add(new BigDecimal(part.group(1)).multiply(BigDecimal.valueOf(unit)));
            at = part.end();
        } while (at < text.length());
        return Optional.of(Duration.ofMillis(
                millis.min(BigDecimal.valueOf(NEVER.toMillis())).longValue()));
    }

    public static String format(Duration duration) {
        long millis = Math.max(0, duration.toMillis());
        if (millis < 1_000) {
            return millis == 0 ? "0s" : millis + "ms";
        }
        String seconds =
                BigDecimal.valueOf(millis % 60_000, 3).stripTrailingZeros().toPlainString() + "s";
        long minutes = millis / 60_000;
        return (minutes >= 60 ? minutes / 60 + "h" : "") + (minutes > 0 ? minutes % 60 + "m" : "") + seconds;
    }

    public static Duration min(Duration a, Duration b) {
        return a.compareTo(b) <= 0 ? a : b;
    }

    public static Duration max(Duration a, Duration b) {
        return a.compareTo(b) >= 0 ? a : b;
    }

    /** The wait after a number of failures in a row: a quarter of a second, doubling up to {@code cap}. */
    public static Duration backoff(int failures, Duration cap) {
        return min(Duration.ofMillis(250L << Math.max(0, Math.min(failures - 1, 30))), cap);
    }
}
