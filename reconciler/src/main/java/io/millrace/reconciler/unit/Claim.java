package io.millrace.reconciler.unit;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.work.NotYetException;
import io.millrace.platform.work.Retry;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Function;

/** A run's sole right to write for a unit, held as the open run in the unit's ledger. */
final class Claim<T extends Unit> {
    private static final int CLOSE_TRIES = 10;
    /** Well below the time that a consumer group takes to give a silent member's subjects away. */
    private static final Duration LEASE = Duration.ofSeconds(1);

    private final ResourceCache<T> units;
    private final Clock clock;
    private final T before;
    private final Attempt attempt;
    private T current;
    private Instant checkedAt;

    /**
     * Takes the claim with a status that holds {@code attempt} as the open run, on condition that the unit is as it was read.
     *
     * @throws NotYetException if the unit has changed since
     */
    Claim(ResourceCache<T> units, Clock clock, T unit, Attempt attempt, StatusEdit claimed)
            throws IOException, InterruptedException {
        this.units = units;
        this.clock = clock;
        this.checkedAt = clock.instant();
        this.before = unit;
        this.attempt = attempt;
        this.current = units.writeStatus(unit, claimed);
    }

    /**
     * Asks the API server whether the run may go on: false if the spec has changed.
     *
     * @throws NotYetException if another instance has taken the unit over
     */
    synchronized boolean holds() throws ApiException, InterruptedException {
        Instant asked = clock.instant();
        current = units.refresh(current)
                .filter(unit -> UnitLedger.of(unit).run().equals(attempt))
                .orElseThrow(() -> new NotYetException("run " + attempt.id(before) + " has lost its claim"));
        // Only now, or a claim that was found lost would pass for renewed.
        checkedAt = asked;
        return current.generation() == attempt.generation();
    }

    /** As {@link #holds}, unless that was asked just now and the unit has not been seen to change. Its cost does not grow with the unit. */
    synchronized boolean renew() throws ApiException, InterruptedException {
        boolean fresh = Duration.between(checkedAt, clock.instant()).abs().compareTo(LEASE) <= 0
                && units.get(before.key())
                        .filter(seen -> seen.getMetadata()
                                .getResourceVersion()
                                .equals(current.getMetadata().getResourceVersion()))
                        .isPresent();
        return fresh ? current.generation() == attempt.generation() : holds();
    }

    /** Writes any status under the claim. {@code status} is given the unit as it then is. */
    synchronized T write(Function<T, StatusEdit> status) throws IOException, InterruptedException {
        current = Retry.upTo(
                CLOSE_TRIES,
                () -> units.writeStatus(current, status.apply(current)),
                NotYetException.class,
                changed -> {
                    holds();
                    return true;
                });
        return current;
    }
}
