package io.millrace.reconciler.unit;

import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.gate.Gate;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.Trigger;
import io.millrace.reconciler.unit.decide.Step;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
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
    private final Gate gates;
    private Instant next;
    private boolean outdated;

    Overtaking(Unit unit, Drafts<?> drafts, ObjectStates states, Gate gates, Steering.Parts parts) {
        this.gates = gates;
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
        Optional<Source> source = parts.peers().source(unit.sourceKey());
        boolean pinned = !pin().equals(pin);
        outdated = !pinned
                && drafts.step().goal() instanceof Step.Apply
                && states.overtakenRuns() < MAX_IN_A_ROW
                && !isBlocked(source, now)
                && drafts.run().isOutdated(source.flatMap(Source::artifact));
        next = parts.clock().instant().plus(PAUSE);
        return pinned || outdated;
    }

    /** Whether the next run would have to wait, as for a dependency, with this one's work half done. */
    private boolean isBlocked(Optional<Source> source, Instant now) {
        List<UnitLedger.Revision> newest = Lineage.revisions(unit, source);
        return !newest.isEmpty()
                && gates.beforePlan(new Gate.Request(unit, Trigger.REVISION, false, newest, Map.of(), now))
                        .isPresent();
    }

    /** A run that a person has ended, by the spec or a Pin, counts neither way. */
    void ended(Result result) {
        if (outdated || !(result instanceof Result.Overtaken)) {
            states.runEnded(outdated);
        }
    }

    private Optional<String> pin() {
        return parts.resources().pin(unit).map(found -> found.getMetadata().getUid());
    }
}
