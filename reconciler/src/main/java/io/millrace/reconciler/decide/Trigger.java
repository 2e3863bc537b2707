package io.millrace.reconciler.decide;

import java.util.Locale;

/** Why a unit runs. */
public enum Trigger {
    SPEC,
    REVISION,
    REQUEST,
    /** This instance has just been given the unit. */
    TAKEOVER,
    RETRY,
    INTERVAL,
    DELETION;

    /** As events and the ledger spell it. */
    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Whether only a timer asked, so that a run which finds nothing new leaves no trace. */
    public boolean routine() {
        return this == RETRY || this == INTERVAL;
    }
}
