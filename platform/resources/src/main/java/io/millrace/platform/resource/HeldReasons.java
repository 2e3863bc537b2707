package io.millrace.platform.resource;

import java.util.Set;

/** The reasons of a unit's Held condition, beside that of a takeover. */
public final class HeldReasons {
    public static final String INVALID_GATE = "InvalidGate";
    public static final String WINDOW_CLOSED = "WindowClosed";
    public static final String SOAKING = "Soaking";
    public static final String APPROVAL_NEEDED = "ApprovalNeeded";
    public static final String DEPENDENCY_HELD = "DependencyHeld";

    /** A person has rolled the unit back. */
    public static final String PINNED = "Pinned";

    /** A failed health check has rolled it back. */
    public static final String ROLLED_BACK = "RolledBack";

    static final Set<String> ALL =
            Set.of(INVALID_GATE, WINDOW_CLOSED, SOAKING, APPROVAL_NEEDED, DEPENDENCY_HELD, PINNED, ROLLED_BACK);

    private HeldReasons() {}
}
