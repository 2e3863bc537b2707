package io.millrace.platform.work;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Where work that must block goes on. A worker that enters it is replaced in its queue until it comes back.
 *
 * <p>The home cluster has the pool's size to itself. Remote clusters share twice as many places, and each takes at most
 * half of those that the others have left, so that a slow one keeps no other waiting.
 */
public final class SidePool {
    /** Work that may take minutes. */
    public interface Task<R> {
        R call() throws IOException, InterruptedException;
    }

    private record Waiter(Thread thread, String cluster) {}

    private final int size;
    private final List<String> inside = new ArrayList<>();
    private final List<Waiter> waiting = new ArrayList<>();
    private volatile Optional<WorkQueue<?>> queue = Optional.empty();

    public SidePool(int size) {
        this.size = size;
    }

    /** Names the queue that the workers come from. */
    public void takesFrom(WorkQueue<?> origin) {
        queue = Optional.of(origin);
    }

    public <R> R run(Task<R> task) throws IOException, InterruptedException {
        String cluster = queue.map(WorkQueue::stepAside).orElse(Shares.HOME);
        try {
            enter(new Waiter(Thread.currentThread(), cluster));
            try {
                return task.call();
            } finally {
                leave(cluster);
            }
        } finally {
            queue.ifPresent(WorkQueue::stepBack);
        }
    }

    private synchronized void enter(Waiter waiter) throws InterruptedException {
        waiting.add(waiter);
        try {
            while (!next().equals(Optional.of(waiter))) {
                wait();
            }
            inside.add(waiter.cluster());
        } finally {
            waiting.remove(waiter);
            notifyAll();
        }
    }

    private synchronized void leave(String cluster) {
        inside.remove(cluster);
        notifyAll();
    }

    /** Who has waited longest, of those whose cluster may have another place. */
    private Optional<Waiter> next() {
        int remote = inside.size() - Collections.frequency(inside, Shares.HOME);
        return waiting.stream()
                .filter(waiter -> Collections.frequency(inside, waiter.cluster())
                        < (waiter.cluster().equals(Shares.HOME) ? size : 2 * size - remote))
                .findFirst();
    }
}
