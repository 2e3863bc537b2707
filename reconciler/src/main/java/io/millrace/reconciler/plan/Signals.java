package io.millrace.reconciler.plan;

/**
 * What watches have shown since a unit last ran.
 *
 * @param drifted one of its objects may have changed
 * @param referenceChanged a ConfigMap or a Secret that it names has changed
 * @param watchedChanged one of those has the labels that make it start a run
 * @param siblingsDone the units that its prune waits for have moved on, or have taken too long
 */
public record Signals(boolean drifted, boolean referenceChanged, boolean watchedChanged, boolean siblingsDone) {
    public static final Signals NONE = new Signals(false, false, false, false);

    /** With a change of a gate, or of what one goes by. */
    public Signals stirredIf(boolean stirred) {
        return new Signals(drifted, referenceChanged, watchedChanged || stirred, siblingsDone);
    }
}
