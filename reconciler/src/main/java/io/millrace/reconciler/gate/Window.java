package io.millrace.reconciler.gate;

import com.cronutils.model.Cron;
import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import io.millrace.platform.resource.GateSpec;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneRules;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A time in which changes are allowed, or denied. */
sealed interface Window {
    /** When the span that holds this time ends; empty if none holds it, and {@link Instant#MAX} if it never does. */
    Optional<Instant> endOfSpanAt(Instant time);

    Optional<Instant> nextStart(Instant after);

    /** Reads a window.
     *
     * @throws IllegalArgumentException with the field and the cause */
    static Window of(GateSpec.Window spec) {
        ZoneId zone = zone(spec.timeZone());
        if (spec.cron() == null && spec.duration() == null && (spec.from() != null || spec.until() != null)) {
            Once once = new Once(
                    spec.from() == null ? Instant.MIN : time("from", spec.from(), zone),
                    spec.until() == null ? Instant.MAX : time("until", spec.until(), zone));
            if (!once.from().isBefore(once.until())) {
                throw new IllegalArgumentException("until is not after from");
            }
            return once;
        }
        if (spec.cron() == null || spec.duration() == null || spec.from() != null || spec.until() != null) {
            throw new IllegalArgumentException("it needs either cron and duration, or from and until");
        }
        Duration length = GateRules.duration("duration", spec.duration());
        if (length.isZero()) {
            throw new IllegalArgumentException("duration is zero");
        }
        try {
            Cron cron = new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.UNIX))
                    .parse(spec.cron().strip());
            Recurring window = new Recurring(ExecutionTime.forCron(cron.validate()), length, zone);
            if (window.nextStart(Instant.EPOCH).isEmpty()) {
                throw new IllegalArgumentException("no day fits it");
            }
            return window;
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("cron '" + spec.cron() + "': " + e.getMessage());
        }
    }

    private static ZoneId zone(@Nullable String name) {
        try {
            return name == null ? ZoneOffset.UTC : ZoneId.of(name.strip());
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("timeZone '" + name + "' is not a zone such as Europe/Berlin");
        }
    }

    /** A day alone is refused, since people disagree on whether an end includes it. */
    private static Instant time(String field, String text, ZoneId zone) {
        try {
            return ZonedDateTime.parse(text.strip().replace(' ', 'T'), DateTimeFormatter.ISO_DATE_TIME.withZone(zone))
                    .toInstant();
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(field + " '" + text + "' is not a time such as 2027-12-20T00:00:00Z");
        }
    }

    /** One span. */
    record Once(Instant from, Instant until) implements Window {
        @Override
        public Optional<Instant> endOfSpanAt(Instant time) {
            return Optional.of(until).filter(end -> !time.isBefore(from) && time.isBefore(end));
        }

        @Override
        public Optional<Instant> nextStart(Instant after) {
            return Optional.of(from).filter(after::isBefore);
        }
    }

    /**
     * Spans that start and end by the zone's wall clock, so that 48 hours from Saturday's midnight end at Monday's. A start
     * that the clock skips comes that much later, and one that it shows twice counts the first time.
     */
    record Recurring(ExecutionTime cron, Duration length, ZoneId zone) implements Window {
        @Override
        public Optional<Instant> endOfSpanAt(Instant time) {
            Optional<ZonedDateTime> start =
                    cron.lastExecution(wallClock(time).plus(slack(time)).plusMinutes(1));
            while (start.isPresent() && inZone(start.get()).toInstant().isAfter(time)) {
                start = cron.lastExecution(start.get());
            }
            return start.map(found -> inZone(found)
                            .toLocalDateTime()
                            .plus(length)
                            .atZone(zone)
                            .withLaterOffsetAtOverlap()
                            .toInstant())
                    .filter(time::isBefore);
        }

        @Override
        public Optional<Instant> nextStart(Instant after) {
            Optional<ZonedDateTime> start = cron.nextExecution(wallClock(after).minus(slack(after)));
            while (start.isPresent() && !inZone(start.get()).toInstant().isAfter(after)) {
                start = cron.nextExecution(start.get());
            }
            return start.map(found -> inZone(found).toInstant());
        }

        /** The cron library is given no zone, since it has its own ideas of the hours that are skipped or repeated. */
        private ZonedDateTime wallClock(Instant time) {
            return time.atZone(zone).truncatedTo(ChronoUnit.MINUTES).withZoneSameLocal(ZoneOffset.UTC);
        }

        private ZonedDateTime inZone(ZonedDateTime wallClock) {
            return wallClock.toLocalDateTime().atZone(zone);
        }

        /** How far the clock has just been set, forward or back. */
        private Duration slack(Instant time) {
            ZoneRules rules = zone.getRules();
            return Duration.ofSeconds(Math.abs(rules.getOffset(time).getTotalSeconds()
                    - rules.getOffset(time.minus(Duration.ofHours(3))).getTotalSeconds()));
        }
    }
}
