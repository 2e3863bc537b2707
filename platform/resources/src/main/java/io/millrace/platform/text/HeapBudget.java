package io.millrace.platform.text;

import java.util.function.BooleanSupplier;

/**
 * The part of the heap that work on large inputs shares. Work that finds no room is given up and begun again later, so
 * nothing waits while it holds memory. A share goes with its thread, because parsers are called from deep inside that work.
 */
public final class HeapBudget {
    /** A process has one heap, however many services run in it. */
    public static final HeapBudget OF_PROCESS =
            new HeapBudget(Runtime.getRuntime().maxMemory() / 3);

    /** Work that needs no more than this is never put off. */
    static final long FREE_BYTES = 2 << 20;

    private static final long STEP_BYTES = 1 << 20;
    private static final ThreadLocal<Share> CURRENT = new ThreadLocal<>();

    /** Other work holds the memory. It is no fault of the input. */
    public static final class NoRoom extends RuntimeException {
        private static final long serialVersionUID = 1L;
        private final long wanted;

        private NoRoom(long wanted) {
            super("other work holds the memory that this needs", null, false, false);
            this.wanted = wanted;
        }

        /** The least that the work needs. */
        public long wanted() {
            return wanted;
        }
    }

    private final long capacity;
    private long taken;

    public HeapBudget(long capacity) {
        this.capacity = capacity;
    }

    /** Opens this thread's share. While {@code mayStop} is false, the share gets what it asks for, room or not. */
    public Share open(BooleanSupplier mayStop) {
        Share share = new Share(mayStop);
        CURRENT.set(share);
        return share;
    }

    /**
     * Counts memory that this thread's work is about to take or, if negative, has let go. With no share it does nothing.
     *
     * @throws NoRoom if the work has to be given up for now
     */
    public static void draw(long bytes) {
        Share share = CURRENT.get();
        if (share != null) {
            share.used += bytes;
            share.reserve(share.used);
        }
    }

    private synchronized boolean take(long bytes, boolean regardless) {
        boolean granted = regardless || taken + bytes <= capacity;
        taken += granted ? bytes : 0;
        return granted;
    }

    /** What one piece of work holds, until it ends. */
    public final class Share implements AutoCloseable {
        private final BooleanSupplier mayStop;
        private long used;
        private long covered = FREE_BYTES;
        private long held;

        private Share(BooleanSupplier mayStop) {
            this.mayStop = mayStop;
        }

        /** Makes sure of room for this much in all. No share holds the whole budget, so one that is alone always fits. */
        public void reserve(long bytes) {
            if (bytes > covered) {
                long more = Math.min(bytes + STEP_BYTES - FREE_BYTES, capacity * 3 / 4) - held;
                if (more > 0 && !take(more, !mayStop.getAsBoolean())) {
                    throw new NoRoom(bytes);
                }
                held += more;
                covered = bytes + STEP_BYTES;
            }
        }

        @Override
        public void close() {
            CURRENT.remove();
            take(-held, true);
            held = 0;
        }
    }
}
