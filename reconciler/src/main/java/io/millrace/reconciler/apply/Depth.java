package io.millrace.reconciler.apply;

import io.millrace.reconciler.plan.Trigger;

/**
 * How closely a run compares.
 *
 * @param full whether to read even the objects that no watch has seen change
 * @param sameRender whether the whole render is the one that the ledger says was last applied
 * @param rerunsJobs whether a Job that has deleted itself is made again
 * @param presumes whether the only object with a new form is taken to need its write, and gets no dry run
 */
public record Depth(boolean full, boolean sameRender, boolean rerunsJobs, boolean presumes) {
    public static final Depth FULL = new Depth(true, false, true, false);

    /** For a version that is not the wanted one, whose plan has left the watches' memory in doubt. */
    public static Depth restoring(Trigger trigger, boolean sameRender) {
        return new Depth(
                true, sameRender, !sameRender || trigger == Trigger.INTERVAL || trigger == Trigger.REQUEST, false);
    }

    /** As in Flux, such a Job runs again at each interval. To make it again as soon as it goes would never end. */
    public static Depth of(Trigger trigger, boolean full, boolean sameRender) {
        return new Depth(full, sameRender, trigger != Trigger.DRIFT && (full || !sameRender), false);
    }

    /** The same, where a dry run would only repeat the one write that follows it. */
    public Depth presuming(boolean safe) {
        return new Depth(full, sameRender, rerunsJobs, safe && !full);
    }
}
