package io.millrace.reconciler.unit;

import io.millrace.reconciler.plan.Plan;
import java.util.Optional;

/** What {@link Steering} has chosen for a run. */
sealed interface Choice {
    /** Carry out the last draft's plan. */
    record Go(Plan plan) implements Choice {}

    /** An input has yet to arrive. */
    record Later() implements Choice {}

    /** The unit is held, and has nothing that it could run meanwhile. */
    record Park() implements Choice {}

    static Choice of(Optional<Plan> plan) {
        return plan.<Choice>map(Go::new).orElseGet(Park::new);
    }
}
