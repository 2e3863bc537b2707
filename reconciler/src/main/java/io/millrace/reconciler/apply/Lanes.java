package io.millrace.reconciler.apply;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.MoreExecutors;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Makes one run's requests side by side. Each call has lanes of its own, so a slow cluster holds up no other run. */
public record Lanes(ExecutorService threads) {
    /** Makes one request at a time. */
    public static final Lanes ONE = new Lanes(MoreExecutors.newDirectExecutorService());

    /** The most writes that are made between two safe points, and that the log can lack. */
    public static final int BATCH = 32;

    private static final int MAX_LANES = 8;

    /** A thread is not worth waking for fewer. */
    private static final int PER_LANE = 4;

    /** What is done for one item. */
    public interface Task<T, R> {
        R apply(T item) throws RunFailure, IOException, InterruptedException;
    }

    /** What came of one item: a value or an error. */
    public record Outcome<T, R>(
            T item, @Nullable R value, @Nullable Exception error) {
        public R get() throws RunFailure, IOException, InterruptedException {
            if (error != null) {
                Throwables.throwIfInstanceOf(error, RunFailure.class);
                Throwables.throwIfInstanceOf(error, IOException.class);
                Throwables.throwIfUnchecked(error);
            }
            return requireNonNull(value);
        }
    }

    /**
     * The outcomes, in the order of the items. No further item is begun after an error, unless that is a refusal which is
     * {@code survivable}. So the last items may have no outcome.
     */
    public <T, R> List<Outcome<T, R>> each(List<T> items, Task<T, R> task, Predicate<ApiException> survivable)
            throws InterruptedException {
        Map<Integer, Outcome<T, R>> outcomes = new ConcurrentSkipListMap<>();
        AtomicInteger next = new AtomicInteger();
        Callable<Boolean> lane = () -> {
            for (int at = next.getAndIncrement(); at < items.size(); at = next.getAndIncrement()) {
                T item = items.get(at);
                try {
                    outcomes.put(at, new Outcome<>(item, task.apply(item), null));
                } catch (RunFailure | IOException | RuntimeException e) {
                    outcomes.put(at, new Outcome<>(item, null, e));
                    if (!(e instanceof ApiException refusal && survivable.test(refusal))) {
                        next.set(items.size());
                    }
                }
            }
            return true;
        };
        int lanes = Math.min(MAX_LANES, items.size() / PER_LANE);
        try {
            for (Future<Boolean> done :
                    (lanes > 1 ? threads : ONE.threads).invokeAll(Collections.nCopies(Math.max(1, lanes), lane))) {
                done.get();
            }
        } catch (ExecutionException e) {
            Throwable cause = requireNonNull(e.getCause());
            Throwables.throwIfInstanceOf(cause, InterruptedException.class);
            Throwables.throwIfUnchecked(cause);
            throw new IllegalStateException(cause);
        } finally {
            next.set(items.size());
        }
        return List.copyOf(outcomes.values());
    }

    /** The values, in the order of the items, or the first error. */
    public <T, R> List<R> all(List<T> items, Task<T, R> task) throws RunFailure, IOException, InterruptedException {
        List<R> values = new ArrayList<>();
        for (Outcome<T, R> outcome : each(items, task, refusal -> false)) {
            values.add(outcome.get());
        }
        return values;
    }

    /** Splits what is to be written or deleted in this order. Objects of one kind do not need each other, so only they share a batch. */
    static <T> List<List<T>> batches(List<T> items, Function<T, ObjectId> idOf) {
        List<List<T>> batches = new ArrayList<>();
        int start = 0;
        for (int at = 1; at <= items.size(); at++) {
            ObjectId first = idOf.apply(items.get(start));
            if (at == items.size()
                    || at - start == BATCH
                    || !idOf.apply(items.get(at)).is(first.group(), first.kind())) {
                batches.add(items.subList(start, at));
                start = at;
            }
        }
        return batches;
    }
}
