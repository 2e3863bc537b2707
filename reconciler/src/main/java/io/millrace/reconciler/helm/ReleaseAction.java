package io.millrace.reconciler.helm;

import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.text.Durations;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** The one thing that a run of a HelmRelease does. {@link NextAction} names them, and says when each is taken. */
interface ReleaseAction {
    /** Writes nothing. */
    Plan plan() throws RunFailure, IOException, InterruptedException;

    /** For a plan that has a prune. */
    default Plan hold(Hold hold) throws RunFailure, IOException, InterruptedException {
        throw new IllegalStateException("this action prunes nothing");
    }

    /** Notes in status what is about to happen, and returns the words for it; empty if Ready stays as it is. */
    default Optional<String> start() {
        return Optional.empty();
    }

    Result perform(Journal journal) throws RunFailure, IOException, InterruptedException;

    /** What a failure of this action counts as. */
    default RunFailure failure(RunFailure cause) {
        return cause;
    }

    static Optional<String> running(String action, Duration timeout) {
        return Optional.of("Running '" + action + "' action with timeout of " + Durations.format(timeout));
    }

    /** How many hooks of an action will run. */
    static long hooks(List<String> events, HelmAction action, String pattern) {
        return HelmAction.on(action.disableHooks())
                ? 0
                : events.stream().filter(event -> event.matches(pattern)).count();
    }
}
