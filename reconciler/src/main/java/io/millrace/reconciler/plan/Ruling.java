package io.millrace.reconciler.plan;

import io.millrace.events.Blocker;
import io.millrace.platform.resource.Conditions;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.List;
import java.util.Optional;

/** Why a change may not go ahead as it is. */
public sealed interface Ruling permits Ruling.Block, Ruling.Keep, Ruling.Delay, Ruling.Stall, Hold {
    /**
     * Nothing is written, and status and the log say what the unit waits for.
     *
     * @param overdueReason takes the place of {@code reason} after a while, since what does not exist cannot report its own failure; empty for none
     * @param until when to ask again, if no change of a resource will tell
     */
    record Block(
            Blocker blocker,
            String reason,
            String message,
            List<SubjectKey> waitingFor,
            String overdueReason,
            Optional<Instant> until)
            implements Ruling {
        /** The one reason of a dependency that calls for no warning. */
        public static final String NOT_READY = Conditions.DEPENDENCY_NOT_READY;

        public Block(Blocker blocker, String reason, String message, List<SubjectKey> waitingFor) {
            this(blocker, reason, message, waitingFor, "", Optional.empty());
        }

        public Block overdueAs(String later) {
            return new Block(blocker, reason, message, waitingFor, later, until);
        }

        public Block until(Instant time) {
            return new Block(blocker, reason, message, waitingFor, overdueReason, Optional.of(time));
        }
    }

    /** Nothing is written. The unit is as ready as Flux left it, and its Held condition and the log say why it goes no further. */
    record Keep(Block why, Inheritance inherited) implements Ruling {}

    /** Nothing is written and nothing is said, until that time or until the unit is woken. */
    record Delay(Optional<Instant> until) implements Ruling {}

    /** The run fails, and only a change of the unit can end that. */
    record Stall(String reason, String message) implements Ruling {
        public RunFailure failure() {
            return new RunFailure(reason, message, Result.Retry.NEVER);
        }
    }
}
