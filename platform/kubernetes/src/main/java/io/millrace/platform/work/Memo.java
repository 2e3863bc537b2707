package io.millrace.platform.work;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Does each piece of work once, however many threads ask for it. A failure is remembered too. */
public final class Memo<V> {
    private final Map<String, FutureTask<V>> results = new ConcurrentHashMap<>();

    public V get(String key, SidePool.Task<V> work) throws IOException, InterruptedException {
        FutureTask<V> task = results.computeIfAbsent(key, unused -> new FutureTask<>(work::call));
        task.run();
        return resultOf(task);
    }

    /** Waits for a result, and throws what its work threw. */
    public static <T> T resultOf(Future<T> future) throws IOException, InterruptedException {
        try {
            return future.get();
        } catch (ExecutionException e) {
            if (e.getCause() instanceof IOException cause) {
                throw cause;
            }
            if (e.getCause() instanceof InterruptedException cause) {
                throw cause;
            }
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
    }
}
