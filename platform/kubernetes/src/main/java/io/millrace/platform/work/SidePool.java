package io.millrace.platform.work;

import java.io.IOException;
import java.util.concurrent.Semaphore;
import java.util.function.IntConsumer;

/** Where work that must block goes on. A worker that enters it is replaced in its queue until it comes back. */
public final class SidePool {
    /** Work that may take minutes. */
    public interface Task<R> {
        R call() throws IOException, InterruptedException;
    }

    private final Semaphore places;
    private volatile IntConsumer resize = workers -> {};

    public SidePool(int size) {
        places = new Semaphore(size, true);
    }

    /** Says how to add workers to the queue that they come from, or to take them away. */
    public void takesFrom(IntConsumer queue) {
        resize = queue;
    }

    public <R> R run(Task<R> task) throws IOException, InterruptedException {
        resize.accept(1);
        try {
            places.acquire();
            try {
                return task.call();
            } finally {
                places.release();
            }
        } finally {
            resize.accept(-1);
        }
    }
}
