package io.millrace.platform.text;

import static java.util.Objects.requireNonNullElse;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a time as people type it. One that names no zone is in UTC, as all that Millrace prints is. */
public final class Times {
    public static final String EXAMPLES =
            "2026-01-06 14:00, 2026-01-06T14:00:00+01:00, 14:00, yesterday, 2h ago or now";

    private static final Pattern CLOCK = Pattern.compile(
            "(?i)(?<day>[0-9]{4}-[0-9]{2}-[0-9]{2}|today|yesterday)?(?:(?:^|T|,? (?:at )?)(?<hour>[0-9]{1,2})(?<rest>:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]{1,9})?)?|(?= ?[ap]m))(?: ?(?<half>[ap])m)?)?"
                    + "(?: ?(?<zone>Z|(?:UTC|GMT)?[+-][0-9:]{1,5}(?: UTC)?|UTC|GMT|(?<= )[A-Z]+/[\\w/+-]+))?");
    private static final Pattern AS_ON_THE_PAGE = Pattern.compile("\\h*[0-9-]{10}\\h+[0-9:]{8}(\\h+UTC)?\\h*");
    private static final Pattern AMOUNT = Pattern.compile("\\G ?([0-9]{1,6}(?:\\.[0-9]{1,6})?|an?(?= )) ?([a-z]+)");
    private static final Map<String, Duration> UNITS = Map.of(
            "ms", Duration.ofMillis(1),
            "s|secs?|seconds?", Duration.ofSeconds(1),
            "m|mins?|minutes?", Duration.ofMinutes(1),
            "h|hrs?|hours?", Duration.ofHours(1),
            "d|days?", Duration.ofDays(1),
            "w|weeks?", Duration.ofDays(7));

    private Times() {}

    /** A day alone means its start. A time of day alone means the last time that the clock showed it. */
    public static Optional<Instant> parse(String written, Instant now) {
        String text = written.replaceAll("\\h+", " ").strip();
        try {
            return text.equalsIgnoreCase("now")
                    ? Optional.of(now)
                    : ago(text.toLowerCase(Locale.ROOT).replaceFirst(" ago$", ""))
                            .map(now::minus)
                            .or(() -> onTheClock(text, now));
        } catch (DateTimeException e) {
            return Optional.empty();
        }
    }

    /** As {@link #parse}, for a time up to which to look. One in the page's form, which cuts it to the second, covers all of that second. */
    public static Optional<Instant> parseEnd(String written, Instant now) {
        return parse(written, now).map(time -> AS_ON_THE_PAGE.matcher(written).matches() ? time.plusMillis(999) : time);
    }

    private static Optional<Duration> ago(String text) {
        Matcher amount = AMOUNT.matcher(text);
        Duration sum = Duration.ZERO;
        while (amount.find()) {
            Duration unit = UNITS.entrySet().stream()
                    .filter(known -> amount.group(2).matches(known.getKey()))
                    .map(Map.Entry::getValue)
                    .findFirst()
                    .orElse(null);
            if (unit == null) {
                break;
            }
            sum = sum.plusMillis(Math.round(
                    unit.toMillis() * (amount.group(1).startsWith("a") ? 1 : Double.parseDouble(amount.group(1)))));
            if (amount.end() == text.length()) {
                return Optional.of(sum);
            }
        }
        return Optional.empty();
    }

    private static Optional<Instant> onTheClock(String text, Instant now) {
        Matcher parts = CLOCK.matcher(text);
        if (!parts.matches() || (parts.group("day") == null && parts.group("hour") == null)) {
            return Optional.empty();
        }
        String named = requireNonNullElse(parts.group("zone"), "Z");
        ZoneId zone = ZoneId.of(
                named.contains("/")
                        ? ZoneId.getAvailableZoneIds().stream()
                                .filter(named::equalsIgnoreCase)
                                .findFirst()
                                .orElse(named)
                        : named.toUpperCase(Locale.ROOT).replace(" UTC", ""));
        LocalDate today = LocalDate.ofInstant(now, zone);
        String day = requireNonNullElse(parts.group("day"), "today").toLowerCase(Locale.ROOT);
        LocalDate date =
                day.equals("today") ? today : day.equals("yesterday") ? today.minusDays(1) : LocalDate.parse(day);
        ZonedDateTime time =
                ZonedDateTime.of(date, parts.group("hour") == null ? LocalTime.MIDNIGHT : timeOfDay(parts), zone);
        return Optional.of(
                (parts.group("day") == null && time.toInstant().isAfter(now) ? time.minusDays(1) : time).toInstant());
    }

    private static LocalTime timeOfDay(Matcher parts) {
        int hour = Integer.parseInt(parts.group("hour"));
        String half = parts.group("half");
        if (hour > 12 && "a".equalsIgnoreCase(half)) {
            throw new DateTimeException(hour + " is no hour of the morning");
        }
        String rest = parts.group("rest");
        return LocalTime.parse("00" + (rest.isEmpty() ? ":00" : rest.replace(',', '.')))
                .withHour(half == null || hour > 12 ? hour : hour % 12 + (half.equalsIgnoreCase("p") ? 12 : 0));
    }
}
