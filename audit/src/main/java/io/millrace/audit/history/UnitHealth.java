package io.millrace.audit.history;

import java.util.Locale;

/** How a unit is. */
public enum UnitHealth {
    /** It has not run yet. */
    PENDING,
    PROGRESSING,
    READY,
    /** It waits for a source, a dependency or a person. */
    BLOCKED,
    /** Its run or its health check failed. */
    FAILED,
    /** It was ready, and its workloads no longer are. */
    DEGRADED;

    boolean isFailure() {
        return this == FAILED || this == DEGRADED;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
