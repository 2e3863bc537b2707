package io.millrace.reconciler.unit;

import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.unit.decide.Step;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** Says when a run should make way for newer inputs. Some run must end however often they change, so two in a row do at most. */
final class Overtaking {
    /** A shorter run costs less to finish than to plan again. */
    private static final Duration PAUSE = Duration.ofSeconds(1);

    private static final int MAX_IN_A_ROW = 2;

    private final Unit unit;
    private final Drafts<?> drafts;
    private final ObjectStates states;
    private final Steering.Parts parts;
    private final Optional<String> pin;
    private Instant next;

    Overtaking(Unit unit, Drafts<?> drafts, ObjectStates states, Steering.Parts parts) {
        this.unit = unit;
        this.drafts = drafts;
        this.states = states;
        this.parts = parts;
        this.pin = pin();
        this.next = parts.clock().instant().plus(PAUSE);
    }

    boolean isDue() throws IOException, InterruptedException {
        Instant now = parts.clock().instant();
        if (now.isBefore(next) || unit.isMarkedForDeletion()) {
            return false;
        }
        boolean due = !pin().equals(pin)
                || (drafts.step().goal() instanceof Step.Apply
                        && states.overtakenRuns() < MAX_IN_A_ROW
                        && drafts.run()
                                .isOutdated(
                                        parts.peers().source(unit.sourceKey()).flatMap(Source::artifact)));
        next = parts.clock().instant().plus(PAUSE);
        return due;
    }

    void ended(Result result) {
        states.runEnded(result instanceof Result.Overtaken);
    }

    private Optional<String> pin() {
        return parts.resources().pin(unit).map(found -> found.getMetadata().getUid());
    }
}
