package io.millrace.reconciler.unit;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger.Attempt;
import io.millrace.platform.service.Closer;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.unit.decide.Step;
import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;

/** The plans that one run makes before it settles on one, which is the last. */
final class Drafts<T extends Unit> implements Closeable {
    private final Closer closer = new Closer();
    private final Mask mask = new Mask();
    private final T unit;
    private final Driver<T> driver;
    private final boolean baselined;
    private final Step.Run asked;
    private final Run<T> first;
    private Step.Run step;
    private Run<T> run;

    Drafts(T unit, Step.Run asked, Driver<T> driver, boolean baselined) {
        this.unit = unit;
        this.driver = driver;
        this.baselined = baselined;
        this.step = asked;
        this.asked = asked;
        this.first = closer.own(driver.begin(unit, asked, baselined, mask));
        this.run = first;
    }

    /** Gives up the present plan for one of another version. */
    Plan restore(Step.Restore goal) throws RunFailure, IOException, InterruptedException {
        step = new Step.Run(step.trigger(), goal, goal.version().inputs().sources(), step.causedBy(), false, true);
        run = closer.own(driver.begin(unit, step, baselined, mask));
        return run.plan().orElseThrow();
    }

    /** Returns to the plan that was asked for. */
    void revert() {
        step = asked;
        run = first;
    }

    boolean storesItsOwn() {
        return driver.storesItsOwn();
    }

    Step.Run step() {
        return step;
    }

    Run<T> run() {
        return run;
    }

    Mask mask() {
        return mask;
    }

    /** The run as far as the present plan tells it. */
    Attempt describe(Attempt begun) {
        return run.describe(begun.from(begun.trigger(), step.sources()));
    }

    Optional<Artifact> artifact() {
        return step.goal() instanceof Step.Apply apply ? apply.artifact() : Optional.empty();
    }

    @Override
    public void close() {
        closer.close();
    }
}
