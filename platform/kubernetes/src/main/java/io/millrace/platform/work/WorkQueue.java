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
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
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

    private static final class Slot {
        boolean due;
        long dueAt;
        int failures;
        boolean cancelled;

        @Nullable
        Thread worker;

        @Nullable
        Future<?> timer;
    }

    private final Handler<K> handler;
    private final Map<K, Slot> slots = new HashMap<>();
    private final ThreadPoolExecutor workers;
    private final ScheduledThreadPoolExecutor timers;
    private final io.micrometer.core.instrument.Timer durations;
    private final Counter errors;
    private boolean closed;

    public WorkQueue(String name, int workerCount, MeterRegistry meters, Handler<K> handler) {
        this.handler = handler;
        workers = new ThreadPoolExecutor(
                workerCount, workerCount, 1, TimeUnit.MINUTES, new LinkedBlockingQueue<>(), Threads.named(name));
        workers.allowCoreThreadTimeOut(true);
        timers = new ScheduledThreadPoolExecutor(1, Threads.named(name + "-timer"));
        timers.setRemoveOnCancelPolicy(true);
        durations = meters.timer("millrace.work");
        errors = meters.counter("millrace.work.errors");
        meters.gaugeCollectionSize("millrace.work.waiting", List.of(), workers.getQueue());
    }

    /** Marks a key as due. If its handler is running, it runs once more afterwards. */
    public synchronized void add(K key) {
        if (closed) {
            return;
        }
        Slot slot = slots.computeIfAbsent(key, unused -> new Slot());
        if (!slot.due) {
            slot.due = true;
            slot.dueAt = System.nanoTime();
            if (slot.worker == null) {
                workers.execute(() -> run(key, slot));
            }
        }
    }

    /** Adds workers, or takes them away as they become idle. */
    public synchronized void resize(int change) {
        int size = workers.getCorePoolSize() + change;
        if (change > 0) {
            workers.setMaximumPoolSize(size);
            workers.setCorePoolSize(size);
        } else {
            workers.setCorePoolSize(size);
            workers.setMaximumPoolSize(size);
        }
    }

    /** Drops the matching keys. A running handler gets a moment to end, and is then interrupted. */
    public synchronized void cancel(Predicate<K> which) {
        List<Slot> running = new ArrayList<>();
        for (K key : slots.keySet().stream().filter(which).toList()) {
            Slot slot = requireNonNull(slots.get(key));
            slot.due = false;
            stopTimer(slot);
            if (slot.worker == null) {
                slots.remove(key);
            } else {
                slot.cancelled = true;
                running.add(slot);
            }
        }
        awaitEnd(running);
        for (Slot slot : running) {
            if (slot.cancelled && slot.worker != null) {
                slot.worker.interrupt();
            }
        }
        awaitEnd(running);
    }

    private void awaitEnd(List<Slot> running) {
        long deadline = System.nanoTime() + GRACE.toNanos();
        try {
            while (running.stream().anyMatch(slot -> slot.cancelled) && System.nanoTime() < deadline) {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void run(K key, Slot slot) {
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

    private synchronized void finish(K key, Slot slot, boolean failed, Optional<Duration> asked) {
        slot.failures = failed ? slot.failures + 1 : 0;
        Optional<Duration> next = failed ? Optional.of(Durations.backoff(slot.failures, MAX_BACKOFF)) : asked;
        if (slot.due && !closed) {
            workers.execute(() -> run(key, slot));
        } else if (next.isPresent() && !slot.cancelled && !closed) {
            slot.timer = timers.schedule(() -> add(key), next.get().toMillis() + 1, TimeUnit.MILLISECONDS);
        } else {
            slots.remove(key);
        }
        slot.worker = null;
        slot.cancelled = false;
        notifyAll();
    }

    private static void stopTimer(Slot slot) {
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
