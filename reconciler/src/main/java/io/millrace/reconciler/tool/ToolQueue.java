package io.millrace.reconciler.tool;

import io.millrace.platform.work.SidePool;
import java.io.IOException;
import java.util.concurrent.Semaphore;

/** Runs tools within a {@link ToolBudget}: it waits for room, watches each run, and repeats one that has had to give way. */
public final class ToolQueue {
    /** Each waiter has its worker replaced, and holds its inputs meanwhile, so there must not be too many. */
    private static final int MAX_REPLACED = 16;

    /** Is told again and again what a run holds, and throws to end it. */
    interface Watcher {
        void holds(long bytes) throws IOException;
    }

    /** One start of a program. It should collect its garbage hard before it takes {@code softLimit} bytes. */
    interface Attempt {
        Tool.Result run(long softLimit, Watcher watcher) throws IOException, InterruptedException;
    }

    private static final class GaveWay extends IOException {
        private static final long serialVersionUID = 1L;
        private final long held;

        GaveWay(long held) {
            this.held = held;
        }
    }

    private static final class TooLarge extends IOException {
        private static final long serialVersionUID = 1L;
        private final long allowed;

        TooLarge(long allowed) {
            this.allowed = allowed;
        }
    }

    private final ToolBudget budget;
    private final SidePool waiting = new SidePool(MAX_REPLACED);
    private final Semaphore replaceable = new Semaphore(MAX_REPLACED);

    public ToolQueue(ToolBudget budget) {
        this.budget = budget;
    }

    /** Where workers wait for room, so that others can take their place. */
    public SidePool waiting() {
        return waiting;
    }

    Tool.Result run(String name, long expectedBytes, boolean repeatable, Attempt attempt)
            throws IOException, InterruptedException {
        long expected = repeatable && expectedBytes <= ToolBudget.SMALL_BYTES ? 0 : expectedBytes;
        boolean grown = false;
        while (true) {
            try (ToolBudget.Place place = budget.ask(expected, repeatable)) {
                if (!place.isAdmitted() && !awaitRoom(place)) {
                    throw new Tool.Ended(
                            name
                                    + " could not start, because other tools have held all of their shared memory for too long");
                }
                return attempt.run(budget.largest(), bytes -> obey(place.report(bytes), bytes));
            } catch (GaveWay e) {
                // It grows each time, so that a run which cannot fit is soon found out.
                expected = Math.min(
                        2 * Math.max(expected, Math.max(e.held, ToolBudget.SMALL_BYTES / 2)), budget.largest());
            } catch (TooLarge e) {
                if (!repeatable || grown || !budget.growsPast(e.allowed)) {
                    throw new Tool.Ended(name
                            + " was ended, because it needs more memory than the tools have to share, of which one may take "
                            + (e.allowed >> 20)
                            + " MiB; make the unit smaller, or raise the reconciler's memory limit");
                }
                grown = true;
                expected = budget.largest();
            }
        }
    }

    private boolean awaitRoom(ToolBudget.Place place) throws IOException, InterruptedException {
        if (!replaceable.tryAcquire()) {
            return place.awaitRoom();
        }
        try {
            return waiting.run(place::awaitRoom);
        } finally {
            replaceable.release();
        }
    }

    private void obey(ToolBudget.Verdict verdict, long bytes) throws IOException {
        if (verdict == ToolBudget.Verdict.START_AGAIN) {
            throw new GaveWay(bytes);
        }
        if (verdict == ToolBudget.Verdict.TOO_LARGE) {
            throw new TooLarge(budget.largest());
        }
    }
}
