package io.millrace.platform.resource;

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

    private HeldReasons() {}
}
