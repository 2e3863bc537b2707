package io.millrace.audit.history;

import io.millrace.events.ChangeDecided;
import io.millrace.schemas.Event;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Follows what holds a unit, and who has let its change through. */
final class Holds {
    private static final int DECISIONS_KEPT = 20;

    /** The hold or the rollback that is in force. */
    @Nullable
    Decided current;

    /** The approvals of a change that has yet to run. */
    private List<Decided> pending = new ArrayList<>();

    void accept(Event event, ChangeDecided payload) {
        Decided decided = Decided.of(event, payload);
        switch (payload.getDecision()) {
            case HELD -> {
                current = decided;
                pending.removeIf(earlier -> !earlier.change().equals(decided.change()));
            }
            case APPROVED, OVERRIDDEN -> {
                pending.removeIf(earlier -> !earlier.change().equals(decided.change()));
                pending.add(decided);
                pending.subList(0, Math.max(0, pending.size() - DECISIONS_KEPT)).clear();
            }
            case ROLLED_BACK -> {
                current = decided;
                // The cause of its run names the person.
                pending.clear();
            }
            case RELEASED, UNPINNED -> current = null;
            case UNKNOWN -> {}
        }
    }

    /** The decisions behind a change that begins to run. */
    List<Decided> take() {
        List<Decided> taken = List.copyOf(pending);
        pending.clear();
        return taken;
    }
}
