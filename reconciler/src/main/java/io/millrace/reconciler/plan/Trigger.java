package io.millrace.reconciler.plan;

import java.util.Locale;

/** Why a unit runs. */
public enum Trigger {
    SPEC,
    REVISION,
    REQUEST,
    /** This instance has just been given the unit. */
    TAKEOVER,
    /** One of its annotations, or a ConfigMap or a Secret that it names, has changed. */
    INPUT,
    /** A watch has seen one of its objects change. */
    DRIFT,
    /** The units that its prune waits for have moved on, or have taken too long. */
    PRUNE,
    /** A health verdict calls for remediation, or for tests. */
    VERDICT,
    RETRY,
    INTERVAL,
    DELETION;

    /** As events and the ledger spell it. */
    public String word() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** Whether only a timer or a watch asked, so that a run which finds nothing new leaves no trace. */
    public boolean routine() {
        return this == RETRY || this == INTERVAL || this == DRIFT || this == INPUT;
    }
}
