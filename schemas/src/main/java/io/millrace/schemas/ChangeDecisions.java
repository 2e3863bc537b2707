package io.millrace.schemas;

import io.millrace.events.ChangeDecided;
import io.millrace.events.Decision;
import java.util.Optional;

/** A {@link ChangeDecided} in words. The text may hold anything that a person wrote. */
public final class ChangeDecisions {
    /** The reason of a hold by a gate that cannot be read. */
    private static final String INVALID_GATE = "InvalidGate";

    /** The reason of a rollback that no person asked for. */
    private static final String ROLLED_BACK = "RolledBack";

    private ChangeDecisions() {}

    /** Whether somebody should look at it at once: an override, an automatic rollback, or an invalid gate. */
    public static boolean isAlarming(ChangeDecided decided) {
        return decided.getDecision() == Decision.OVERRIDDEN
                || (decided.getDecision() == Decision.ROLLED_BACK
                        && decided.getReason().equals(ROLLED_BACK))
                || (decided.getDecision() == Decision.HELD
                        && decided.getReason().equals(INVALID_GATE));
    }

    /** The person's name, which is marked if nothing vouches for it. */
    public static Optional<String> person(ChangeDecided decided) {
        return Optional.ofNullable(decided.getPerson())
                .map(name -> decided.getVerified() ? name : name + " (unverified)");
    }
}
