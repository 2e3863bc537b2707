package io.millrace.platform.log;

import io.micrometer.core.instrument.MeterRegistry;
import io.millrace.platform.work.SidePool;
import io.millrace.platform.work.WorkQueue;
import io.millrace.schemas.SubjectKey;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Joins ownership to a work queue: only owned subjects are worked on, and losing one ends its work. */
public final class Shard implements Ownership.Listener, AutoCloseable {

    /** The effects of one service. */
    public interface Worker extends WorkQueue.Handler<SubjectKey> {
        /** Drops what it remembers of subjects that another instance may now change. */
        void forget(Predicate<SubjectKey> subjects);
    }

    private final Ownership ownership;
    private final Supplier<Stream<SubjectKey>> subjects;
    private final Worker worker;
    private final WorkQueue<SubjectKey> queue;

    /** {@code subjects} lists all that exist, whoever owns them. */
    public Shard(
            Ownership ownership,
            String name,
            int workers,
            MeterRegistry meters,
            Supplier<Stream<SubjectKey>> subjects,
            Worker worker) {
        this.ownership = ownership;
        this.subjects = subjects;
        this.worker = worker;
        this.queue = new WorkQueue<>(
                name,
                workers,
                meters,
                (key, queued) -> ownership.owns(key) ? worker.handle(key, queued) : Optional.empty());
    }

    /** Lets workers wait in a pool of their own. */
    public void lendTo(SidePool pool) {
        pool.takesFrom(queue);
    }

    /** Keeps a slow cluster from holding every worker. The function gives "" for a subject in the home cluster. */
    public void shareAmong(Function<SubjectKey, String> clusterOf) {
        queue.shareAmong(clusterOf);
    }

    /** Marks a subject as due, if it is ours. */
    public void wake(SubjectKey key) {
        if (ownership.owns(key)) {
            queue.add(key);
        }
    }

    @Override
    public void gained(Predicate<SubjectKey> gained) {
        subjects.get().filter(gained).forEach(queue::add);
    }

    @Override
    public void lost(Predicate<SubjectKey> lost) {
        queue.cancel(lost);
        worker.forget(lost);
    }

    @Override
    public void close() {
        queue.close();
    }
}
