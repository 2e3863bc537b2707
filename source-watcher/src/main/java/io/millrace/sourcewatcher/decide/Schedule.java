package io.millrace.sourcewatcher.decide;

import io.millrace.platform.resource.Source;
import io.millrace.platform.text.Durations;
import java.time.Duration;
import java.time.Instant;

/** When a source is looked at next, and what this instance last did for it. It lives in memory only. */
public record Schedule(String uid, long generation, long storedGeneration, int failures, Instant next) {
    public static final Schedule NONE = new Schedule("", 0, 0, 0, Instant.EPOCH);

    private static final Duration MAX_BACKOFF = Duration.ofMinutes(5);

    public boolean isDue(Source source, Instant now) {
        boolean requested = source.openRequest().isPresent() && !source.suspended();
        return !uid.equals(source.uid()) || generation != source.generation() || requested || !now.isBefore(next);
    }

    /** Whether this instance has stored an artifact under the source's present spec. */
    public boolean storedUnder(Source source) {
        return uid.equals(source.uid()) && storedGeneration == source.generation();
    }

    public Schedule after(Source source, Fetched fetched, Instant now) {
        long stored = fetched instanceof Fetched.Stored || storedUnder(source) ? source.generation() : 0;
        boolean retry = (fetched instanceof Fetched.Failed failed && failed.retry())
                || (fetched instanceof Fetched.Suspended suspended
                        && suspended.restored().isEmpty()
                        && source.artifact().isPresent());
        if (retry) {
            // The first retry comes after a second.
            Duration wait = Durations.backoff(failures + 3, Durations.min(source.interval(), MAX_BACKOFF));
            return new Schedule(source.uid(), source.generation(), stored, failures + 1, now.plus(wait));
        }
        return new Schedule(
                source.uid(),
                source.generation(),
                stored,
                0,
                now.plus(fetched instanceof Fetched.Stored ? source.interval() : Durations.NEVER));
    }
}
