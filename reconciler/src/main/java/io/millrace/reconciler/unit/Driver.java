package io.millrace.reconciler.unit;

import io.millrace.events.ReadinessChanged;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.unit.decide.SourceState;
import io.millrace.reconciler.unit.decide.Step;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Predicate;

/** All that is particular to one kind of unit. */
public interface Driver<T extends Unit> {
    /** The controller that the kind's Kubernetes Events name. */
    String controller();

    /**
     * Begins a run, and does nothing yet.
     *
     * @param baselined whether the log has heard of the objects that the unit holds
     * @param mask is to be told of each secret that the run meets
     */
    Run<T> begin(T unit, Step.Run step, boolean baselined, Mask mask);

    /** Whether the health-checker's verdicts count for this kind. */
    default boolean hasHealth() {
        return true;
    }

    /** Whether the cluster holds its earlier versions anyway, so that only one which a gate may hold need be saved. */
    default boolean storesItsOwn() {
        return false;
    }

    /** Adds what the kind's status says after a verdict. */
    default StatusEdit judged(StatusEdit edit, T unit, ReadinessChanged verdict, Instant now) {
        return edit;
    }

    /** For a kind that describes its source in its own spec. It writes nothing. */
    default SourceState sourceState(T unit, Optional<Source> source) throws ApiException, InterruptedException {
        return SourceState.CURRENT;
    }

    /** Brings a source that is {@link SourceState.Outdated} up to date. */
    default void writeSource(T unit) throws ApiException, InterruptedException {}

    /** The unit is about to lose its finalizer. */
    default void release(T unit) throws ApiException, InterruptedException {}

    /** Drops what it remembers of these units. */
    void forget(Predicate<SubjectKey> units);
}
