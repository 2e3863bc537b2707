package io.millrace.reconciler.tool;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.LongSupplier;

/**
 * The memory that kustomize, helm and sops share. A run that is expected to be large waits for room, and any other
 * starts at once. When those that run outgrow the budget, one is ended, and starts again with more room unless it cannot fit.
 */
public final class ToolBudget {
    /** A run that is expected to need no more than this waits behind no other. */
    static final long SMALL_BYTES = 64 << 20;

    private static final long BESIDE_A_SMALL_HEAP = 512 << 20;
    private static final int SHRINK_STEPS = 4;
    private static final Duration LONGEST_WAIT = Duration.ofMinutes(10);
    private static final Duration POLL = Duration.ofMillis(100);

    /** What is to become of a run. */
    enum Verdict {
        GO_ON,
        START_AGAIN,
        TOO_LARGE
    }

    private final LongSupplier capacity;
    private final Runnable enlarge;
    private final List<Place> running = new ArrayList<>();
    private final List<Place> waiting = new ArrayList<>();

    ToolBudget(LongSupplier capacity) {
        this(capacity, () -> {});
    }

    /** {@code enlarge} does what it can to raise the capacity, and may be costly. */
    ToolBudget(LongSupplier capacity, Runnable enlarge) {
        this.capacity = capacity;
        this.enlarge = enlarge;
    }

    /** Two thirds as much as the heap may take, and no more than the container's limit leaves beside this process. */
    public static ToolBudget ofThisProcess() {
        OptionalLong limit = ProcessMemory.containerLimit();
        long pid = ProcessHandle.current().pid();
        long most = Math.max(BESIDE_A_SMALL_HEAP, Runtime.getRuntime().maxMemory() / 3 * 2);
        LongSupplier capacity =
                () -> limit.isPresent() ? Math.min(most, left(limit.getAsLong(), ProcessMemory.of(pid))) : most;
        return new ToolBudget(capacity, () -> {
            // A heap that has once been full keeps its pages. The JVM gives them back in steps, at full collections.
            for (int step = 0; step < SHRINK_STEPS && capacity.getAsLong() < most; step++) {
                System.gc();
            }
        });
    }

    /** A margin stays for what a tool takes between two looks at it. */
    static long left(long containerLimit, long ownBytes) {
        return Math.max(containerLimit / 5, containerLimit - containerLimit / 10 - ownBytes);
    }

    /** The most that one run can count on. The rest lets small ones go on beside it. */
    long largest() {
        return capacity.getAsLong() / 4 * 3;
    }

    /** Tries to get more memory; true if one run can then count on clearly more than it {@code had}. */
    boolean growsPast(long had) {
        enlarge.run();
        return largest() > had + had / 8;
    }

    /** Joins the queue, and leaves it at once if there is room. A run that is not {@code repeatable} is ended last, and for good. */
    synchronized Place ask(long expectedBytes, boolean repeatable) {
        Place place = new Place(Math.min(expectedBytes, largest()), repeatable);
        waiting.add(place);
        admit();
        return place;
    }

    private void admit() {
        boolean queued = false;
        for (Place place : List.copyOf(waiting)) {
            boolean large = place.reserved > SMALL_BYTES;
            if (place.reserved == 0 || (!(large && queued) && fits(place))) {
                waiting.remove(place);
                running.add(place);
                notifyAll();
            } else {
                queued = true;
            }
        }
    }

    private boolean fits(Place place) {
        return running.isEmpty()
                || place.reserved
                                + running.stream()
                                        .mapToLong(other -> Math.max(other.reserved, other.used))
                                        .sum()
                        <= capacity.getAsLong();
    }

    /** To end a run that writes leaves a release half done, so that is put off until the margin is gone too. */
    private void relieve() {
        List<Place> live =
                running.stream().filter(place -> place.verdict == Verdict.GO_ON).toList();
        long total = live.stream().mapToLong(place -> place.used).sum();
        long most = capacity.getAsLong();
        if (total <= most) {
            return;
        }
        Place largest =
                live.stream().max(Comparator.comparingLong(place -> place.used)).orElseThrow();
        Optional<Place> repeatable = live.stream()
                .filter(place -> place.repeatable && place.used > 0)
                .max(Comparator.comparingLong(place -> place.used - place.reserved));
        if (repeatable.isPresent() && largest.used <= most) {
            repeatable.get().verdict = repeatable.get().used > most / 4 * 3 ? Verdict.TOO_LARGE : Verdict.START_AGAIN;
        } else if (largest.repeatable || total > most + most / 8) {
            largest.verdict = Verdict.TOO_LARGE;
        }
    }

    /** One run's part of the budget. */
    final class Place implements AutoCloseable {
        private final long reserved;
        private final boolean repeatable;
        private long used;
        private Verdict verdict = Verdict.GO_ON;

        private Place(long reserved, boolean repeatable) {
            this.reserved = reserved;
            this.repeatable = repeatable;
        }

        boolean isAdmitted() {
            synchronized (ToolBudget.this) {
                return running.contains(this);
            }
        }

        /** False if no room has come in time. */
        boolean awaitRoom() throws InterruptedException {
            long deadline = System.nanoTime() + LONGEST_WAIT.toNanos();
            synchronized (ToolBudget.this) {
                while (!isAdmitted() && System.nanoTime() < deadline) {
                    ToolBudget.this.wait(POLL.toMillis());
                    admit();
                }
                return isAdmitted();
            }
        }

        /** Notes what the run holds now. */
        Verdict report(long bytes) {
            synchronized (ToolBudget.this) {
                used = bytes;
                relieve();
                return verdict;
            }
        }

        @Override
        public void close() {
            synchronized (ToolBudget.this) {
                waiting.remove(this);
                running.remove(this);
                admit();
            }
        }
    }
}
