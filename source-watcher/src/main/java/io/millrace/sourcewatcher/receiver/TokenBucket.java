package io.millrace.sourcewatcher.receiver;

import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** A token bucket: a burst of calls, and then a steady rate. */
final class TokenBucket {
    static final int BURST = 100;
    static final int PER_SECOND = 20;

    private double left = BURST;
    private Instant last = Instant.EPOCH;

    synchronized boolean take(Instant now) {
        left = Math.min(BURST, left + Math.max(0, Duration.between(last, now).toMillis()) * (PER_SECOND / 1000.0));
        last = now.truncatedTo(ChronoUnit.MILLIS);
        if (left < 1) {
            return false;
        }
        left--;
        return true;
    }
}
