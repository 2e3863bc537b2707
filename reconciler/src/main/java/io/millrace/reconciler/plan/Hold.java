package io.millrace.reconciler.plan;

import io.millrace.events.Blocker;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * Why objects that have left a unit are not deleted yet.
 *
 * @param until when the wait for {@code siblings} turns into an alert; empty once the prune can be approved
 * @param deferred whether the unit turns ready all the same, since those units may need that in order to run
 * @param over whether those units have moved on, so that it is worth asking again
 */
public record Hold(
        List<ObjectId> objects,
        List<SubjectKey> siblings,
        Optional<Instant> until,
        String message,
        boolean deferred,
        BooleanSupplier over)
        implements Ruling {
    public static final String PRUNE_HELD = "PruneHeld";

    public static List<String> listedBy(Unit unit) {
        return unit.condition(Conditions.PRUNE_HELD).stream()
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

    public Ruling.Block block() {
        return new Ruling.Block(
                needsApproval() ? Blocker.HELD_PRUNE : Blocker.DEPENDENCY,
                needsApproval() ? PRUNE_HELD : Ruling.Block.NOT_READY,
                summary(),
                siblings);
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return edit.set(Conditions.PRUNE_HELD, "True", needsApproval() ? PRUNE_HELD : "Waiting", message);
    }
}
