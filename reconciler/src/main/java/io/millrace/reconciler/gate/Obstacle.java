package io.millrace.reconciler.gate;

import java.time.Instant;
import java.util.Optional;

/**
 * One thing that keeps a change from going ahead.
 *
 * @param reason one of {@link HeldReasons}
 * @param gate empty if it is not a gate's doing
 * @param message says what would end it
 * @param until when time alone may end it
 */
public record Obstacle(String reason, Optional<GateRules> gate, String message, Optional<Instant> until) {
    static Obstacle of(String reason, GateRules gate, String what, Optional<Instant> until) {
        return new Obstacle(
                reason, Optional.of(gate), gate + " " + what, until.filter(time -> !time.equals(Instant.MAX)));
    }

    public static Obstacle of(String reason, String message) {
        return new Obstacle(reason, Optional.empty(), message, Optional.empty());
    }
}
