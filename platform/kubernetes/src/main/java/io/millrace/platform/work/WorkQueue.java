package io.millrace.platform.work;

import static java.util.Objects.requireNonNull;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.MDC;

/**
 * Runs a handler for keys that are due: one at a time per key, with repeated triggers coalesced. A handler that
 * throws is run again after a growing wait.
 */
public final class WorkQueue<K> implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(WorkQueue.class);
    private static final Duration MAX_BACKOFF = Duration.ofSeconds(5);
    private static final Duration GRACE = Duration.ofSeconds(2);

    /** Does what is due for one key. */
    public interface Handler<K> {
        /** Returns how soon to look again without a trigger; empty for never. */
        Optional<Duration> handle(K key, Duration queued) throws IOException, InterruptedException;
    }

    private static final class Slot<K> {
        final K key;
        String cluster = Shares.HOME;

        boolean due;
        long dueAt;
        int failures;
        boolean cancelled;

        @Nullable
        Thread worker;

        @Nullable
        Future<?> timer;

        Slot(K key) {
            this.key = key;
        }
    }

    private final Handler<K> handler;
    private final Map<K, Slot<K>> slots = new HashMap<>();
    private final Shares<Slot<K>> shares;
    private final Map<Thread, Shares.Turn<Slot<K>>> current = new ConcurrentHashMap<>();
    private final ExecutorService workers;
    private final ScheduledThreadPoolExecutor timers;
    private final io.micrometer.core.instrument.Timer durations;
    private final Counter errors;
    private volatile Function<K, String> clusters = key -> Shares.HOME;
    private boolean closed;

    public WorkQueue(String name, int workerCount, MeterRegistry meters, Handler<K> handler) {
        this.handler = handler;
        shares = new Shares<>(workerCount);
        workers = Executors.newCachedThreadPool(Threads.named(name));
        timers = new ScheduledThreadPoolExecutor(1, Threads.named(name + "-timer"));
        timers.setRemoveOnCancelPolicy(true);
        durations = meters.timer("millrace.work");
        errors = meters.counter("millrace.work.errors");
        meters.gauge("millrace.work.waiting", this, WorkQueue::waiting);
    }

    /** Gives each cluster its {@link Shares share} of the workers. The function must not block, and gives "" for the home cluster. */
    public void shareAmong(Function<K, String> clusterOf) {
        clusters = clusterOf;
    }

    private synchronized int waiting() {
        return shares.waiting();
    }

    /** Marks a key as due. If its handler is running, it runs once more afterwards. */
    public void add(K key) {
        // Asked outside the lock, since it reads caches whose listeners call this method.
        add(key, clusters.apply(key));
    }

    private synchronized void add(K key, String cluster) {
        if (closed) {
            return;
        }
        Slot<K> slot = slots.computeIfAbsent(key, Slot::new);
        slot.cluster = cluster;
        boolean fresh = !slot.due;
        if (fresh) {
            slot.due = true;
            slot.dueAt = System.nanoTime();
        }
        if (fresh ? slot.worker == null : shares.isWaiting(slot)) {
            shares.add(slot, cluster);
            dispatch();
        }
    }

    /** Frees the worker of this thread's turn until {@link #stepBack}, and returns the turn's cluster. */
    synchronized String stepAside() {
        Shares.Turn<Slot<K>> turn = current.get(Thread.currentThread());
        if (turn == null) {
            return Shares.HOME;
        }
        shares.leave(turn);
        dispatch();
        return turn.cluster;
    }

    synchronized void stepBack() {
        Optional.ofNullable(current.get(Thread.currentThread())).ifPresent(shares::rejoin);
    }

    private synchronized void dispatch() {
        for (Shares.Turn<Slot<K>> turn = admit(); turn != null; turn = admit()) {
            Shares.Turn<Slot<K>> first = turn;
            workers.execute(() -> work(first));
        }
    }

    private synchronized Shares.@Nullable Turn<Slot<K>> admit() {
        Shares.Turn<Slot<K>> turn =
                closed ? null : shares.admit(System.nanoTime()).orElse(null);
        if (turn != null && !turn.cluster.equals(Shares.HOME)) {
            Future<?> unused = timers.schedule(this::dispatch, Shares.PATIENCE.toNanos(), TimeUnit.NANOSECONDS);
        }
        return turn;
    }

    private void work(Shares.Turn<Slot<K>> first) {
        try {
            for (Shares.Turn<Slot<K>> turn = first; turn != null; turn = after(turn)) {
                current.put(Thread.currentThread(), turn);
                run(turn.work.key, turn.work);
            }
        } catch (Error e) {
            synchronized (this) {
                shares.leave(requireNonNull(current.get(Thread.currentThread())));
                dispatch();
            }
            throw e;
        } finally {
            current.remove(Thread.currentThread());
        }
    }

    /** The thread takes the next turn itself, which saves waking another. */
    private synchronized Shares.@Nullable Turn<Slot<K>> after(Shares.Turn<Slot<K>> ended) {
        // An interrupt was meant for the turn that has ended.
        Thread.interrupted();
        shares.leave(ended);
        Shares.Turn<Slot<K>> next = admit();
        dispatch();
        return next;
    }

    /** Drops the matching keys. A running handler gets a moment to end, and is then interrupted. */
    public synchronized void cancel(Predicate<K> which) {
        List<Slot<K>> running = new ArrayList<>();
        for (K key : slots.keySet().stream().filter(which).toList()) {
            Slot<K> slot = requireNonNull(slots.get(key));
            slot.due = false;
            shares.remove(slot);
            stopTimer(slot);
            if (slot.worker == null) {
                slots.remove(key);
            } else {
                slot.cancelled = true;
                running.add(slot);
            }
        }
        awaitEnd(running);
        for (Slot<K> slot : running) {
            if (slot.cancelled && slot.worker != null) {
                slot.worker.interrupt();
            }
        }
        awaitEnd(running);
    }

    private void awaitEnd(List<Slot<K>> running) {
        long deadline = System.nanoTime() + GRACE.toNanos();
        try {
            while (running.stream().anyMatch(slot -> slot.cancelled) && System.nanoTime() < deadline) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run(K key, Slot<K> slot) {
        long start = System.nanoTime();
        Duration queued;
        synchronized (this) {
            if (!slot.due || slot.worker != null) {
                return;
            }
            slot.due = false;
            slot.worker = Thread.currentThread();
            stopTimer(slot);
            queued = Duration.ofNanos(Math.max(0, start - slot.dueAt));
        }
        Optional<Duration> next = Optional.empty();
        boolean failed = true;
        MDC.put("subject", key.toString());
        try {
            next = handler.handle(key, queued);
            failed = false;
        } catch (NotYetException | InterruptedException e) {
            LOG.debug("Will try again: {}", Texts.describe(e));
        } catch (IOException | RuntimeException e) {
            errors.increment();
            LOG.warn("Will try again: {}", Texts.describe(e), e instanceof IOException ? null : e);
        } finally {
            MDC.remove("subject");
            durations.record(Duration.ofNanos(System.nanoTime() - start));
            finish(key, slot, failed, next);
        }
    }

    private synchronized void finish(K key, Slot<K> slot, boolean failed, Optional<Duration> asked) {
        slot.failures = failed ? slot.failures + 1 : 0;
        Optional<Duration> next = failed ? Optional.of(Durations.backoff(slot.failures, MAX_BACKOFF)) : asked;
        if (slot.due && !closed) {
            shares.add(slot, slot.cluster);
        } else if (next.isPresent() && !slot.cancelled && !closed) {
            slot.timer = timers.schedule(() -> add(key), next.get().toMillis() + 1, TimeUnit.MILLISECONDS);
        } else {
            slots.remove(key);
        }
        slot.worker = null;
        slot.cancelled = false;
        notifyAll();
    }

    private static void stopTimer(Slot<?> slot) {
        if (slot.timer != null) {
            slot.timer.cancel(false);
            slot.timer = null;
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        cancel(key -> true);
        timers.shutdownNow();
        workers.shutdownNow();
    }
}
