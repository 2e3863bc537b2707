package io.millrace.platform.http;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** The time that one operation has. When it is up, or its thread is interrupted, all that it waits for is cut. */
public final class Deadline implements AutoCloseable {
    private static final long CHECK_MILLIS = 100;

    private final Duration timeout;
    private final long start = System.nanoTime();
    private final Thread owner = Thread.currentThread();
    private final Set<Runnable> cuts = ConcurrentHashMap.newKeySet();
    private final Future<?> watch;
    private boolean interrupted;
    private boolean closed;

    Deadline(Duration timeout, ScheduledExecutorService timer) {
        this.timeout = timeout;
        watch = timer.scheduleWithFixedDelay(this::cutIfOver, CHECK_MILLIS, CHECK_MILLIS, TimeUnit.MILLISECONDS);
    }

    public Duration timeout() {
        return timeout;
    }

    /** Negative once the time is up. */
    public Duration left() {
        return timeout.minusNanos(System.nanoTime() - start);
    }

    public void check() throws IOException {
        if (isOver()) {
            throw new IOException("it was cut short");
        }
    }

    /** Runs {@code cut}, which must not block, when the operation ends for any reason. The result withdraws it. */
    public Runnable atEnd(Runnable cut) {
        cuts.add(cut);
        return () -> cuts.remove(cut);
    }

    private boolean isOver() {
        return left().isNegative() || owner.isInterrupted();
    }

    /** Sockets are cut, since an interrupt does not end a read. The interrupt is for any other wait. */
    private synchronized void cutIfOver() {
        if (closed || !isOver()) {
            return;
        }
        cut();
        if (left().isNegative()) {
            interrupted = true;
            owner.interrupt();
        }
    }

    private void cut() {
        for (Runnable cut : List.copyOf(cuts)) {
            if (cuts.remove(cut)) {
                cut.run();
            }
        }
    }

    /** The operation's thread calls it, and is rid of the deadline's own interrupt. */
    @Override
    public synchronized void close() {
        closed = true;
        watch.cancel(false);
        cut();
        if (interrupted) {
            Thread.interrupted();
        }
    }
}
