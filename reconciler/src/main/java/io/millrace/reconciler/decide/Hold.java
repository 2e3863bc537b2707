package io.millrace.reconciler.decide;

import io.millrace.events.Blocker;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/**
 * Why objects that have left a unit are not deleted yet.
 *
 * @param until when the wait for {@code siblings} turns into an alert; empty once the prune can be approved
 * @param deferred whether the unit turns ready all the same, since those units may need that in order to run
 */
public record Hold(
        List<ObjectId> objects, List<SubjectKey> siblings, Optional<Instant> until, String message, boolean deferred) {
    public static final String PRUNE_HELD = "PruneHeld";

    /** Holds the message, whose lines after the first list the objects, whatever becomes of the Ready condition. */
    public static final String CONDITION = "millrace.io/PruneHeld";

    static List<String> listedBy(Unit unit) {
        return unit.condition(CONDITION).stream()
                .flatMap(held -> held.getMessage().lines().skip(1))
                .toList();
    }

    public boolean needsApproval() {
        return until.isEmpty();
    }

    /** The message, less the list while nobody needs to read it. */
    public String summary() {
        return needsApproval() ? message : message.lines().findFirst().orElse("");
    }

    public Step.Block block() {
        return new Step.Block(
                needsApproval() ? Blocker.HELD_PRUNE : Blocker.DEPENDENCY,
                needsApproval() ? PRUNE_HELD : DependencyRules.NOT_READY,
                summary(),
                siblings);
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return edit.set(CONDITION, "True", needsApproval() ? PRUNE_HELD : "Waiting", message);
    }
}
