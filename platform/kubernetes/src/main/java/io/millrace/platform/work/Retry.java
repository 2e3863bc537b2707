package io.millrace.platform.work;

import java.io.IOException;
import java.time.Duration;

/** Repeats what a race may spoil, and waits for what takes a moment. */
public final class Retry {
    private static final Duration POLL = Duration.ofMillis(50);

    /** Work that may be done more than once. */
    public interface Task<R, E extends Exception> {
        R call() throws E, IOException, InterruptedException;
    }

    /** Says whether to try again after an error, and does what the next try needs. */
    public interface Recovery<X extends Exception> {
        boolean recovers(X error) throws IOException, InterruptedException;
    }

    private Retry() {}

    /** Does the task up to {@code times} times, for as long as it ends in an error of this type that can be recovered from. */
    public static <R, E extends Exception, X extends Exception> R upTo(
            int times, Task<R, E> task, Class<X> type, Recovery<X> recovery)
            throws E, IOException, InterruptedException {
        for (int tries = 1; ; tries++) {
            try {
                return task.call();
            } catch (Exception e) {
                if (tries == times || !type.isInstance(e) || !recovery.recovers(type.cast(e))) {
                    throw e;
                }
            }
        }
    }

    /** Asks until the condition holds, and returns false if it still does not after {@code patience}. */
    public static <E extends Exception> boolean until(Duration patience, Task<Boolean, E> condition)
            throws E, IOException, InterruptedException {
        long deadline = System.nanoTime() + patience.toNanos();
        while (!condition.call()) {
            if (System.nanoTime() - deadline > 0) {
                return false;
            }
            Thread.sleep(POLL.toMillis());
        }
        return true;
    }
}
