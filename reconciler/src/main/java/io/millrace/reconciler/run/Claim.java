package io.millrace.reconciler.run;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.decide.Statuses;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;

/** A run's sole right to write for a unit, held as the open run in the unit's ledger. */
public final class Claim<T extends Unit> {
    private static final int CLOSE_TRIES = 10;
    /** Well below the time that a consumer group takes to give a silent member's subjects away. */
    public static final Duration LEASE = Duration.ofSeconds(1);

    private final Recorder<T> recorder;
    private final T before;
    private final Attempt attempt;
    private T current;
    private long checkedAt = System.nanoTime();

    /** For a run that adds nothing to the inventory. */
    public Claim(Recorder<T> recorder, T unit, Attempt attempt) throws IOException, InterruptedException {
        this(recorder, unit, attempt, Statuses.claimed(unit, attempt, List.of(), List.of(), false, recorder.now()));
    }

    /**
     * Takes the claim with a status that holds {@code attempt} as the open run, on condition that the unit is as it was read.
     *
     * @throws NotYetException if the unit has changed since
     */
    Claim(Recorder<T> recorder, T unit, Attempt attempt, StatusEdit claimed) throws IOException, InterruptedException {
        this.recorder = recorder;
        this.before = unit;
        this.attempt = attempt;
        this.current = recorder.units().writeStatus(unit, claimed);
    }

    /**
     * Asks the API server whether the run may go on: false if the spec has changed.
     *
     * @throws NotYetException if another instance has taken the unit over
     */
    public synchronized boolean holds() throws ApiException, InterruptedException {
        checkedAt = System.nanoTime();
        current = recorder.units()
                .refresh(current)
                .filter(unit -> UnitLedger.of(unit).run().equals(attempt))
                .orElseThrow(() -> new NotYetException("run " + attempt.id(before) + " has lost its claim"));
        return current.generation() == attempt.generation();
    }

    /** As {@link #holds}, unless that was asked just now. An owner that was paused then starts no further write. */
    void renew() throws IOException, InterruptedException {
        if (System.nanoTime() - checkedAt > LEASE.toNanos()) {
            holds();
        }
    }

    /** Writes any status under the claim. {@code status} is given the unit as it then is. */
    public T write(Function<T, StatusEdit> status) throws IOException, InterruptedException {
        for (int tries = 1; ; tries++) {
            try {
                current = recorder.units().writeStatus(current, status.apply(current));
                return current;
            } catch (NotYetException e) {
                if (tries == CLOSE_TRIES) {
                    throw e;
                }
                holds();
            }
        }
    }
}
