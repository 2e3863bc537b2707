package io.millrace.reconciler.plan;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import java.util.List;

/**
 * The deletes of a plan, as the gates judge them.
 *
 * @param kept the objects of the render
 * @param written those of them that the run is about to write
 * @param revision what an approval must name
 * @param emptied whether the unit renders nothing any more
 * @param size how many objects the unit had, which is what a share is taken of
 */
public record Prune(
        List<ObjectId> objects,
        List<ObjectId> kept,
        List<ObjectId> written,
        String revision,
        Mode mode,
        boolean emptied,
        int size) {
    /** What a unit can do while other units may be taking its objects over. */
    public enum Mode {
        /** It can turn ready and prune later. */
        MAY_DEFER,
        /** It deletes through Helm's upgrade, which goes ahead without the deletes. */
        DEFERS,
        /** The deletes are all that it does, or come first. */
        BLOCKS,
        /** Its objects cannot move to another unit. */
        EXCLUSIVE
    }

    /** The deletes of a unit that keeps an inventory. */
    public static Prune of(
            Unit unit,
            List<ObjectId> objects,
            List<ObjectId> kept,
            List<ObjectId> written,
            String revision,
            Mode mode) {
        return new Prune(
                objects,
                kept,
                written,
                revision,
                mode,
                mode != Mode.BLOCKS && kept.isEmpty(),
                unit.ledger().sizeOf(unit));
    }

    public Prune emptiedIf(boolean nothingLeft) {
        return new Prune(objects, kept, written, revision, mode, nothingLeft, size);
    }

    /** What the approval of a deleted unit's prune must name. */
    public static String lastRevision(Unit unit) {
        return unit.lastAppliedRevision().orElse("deletion");
    }
}
