package io.millrace.reconciler.run;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.decide.Backlog;
import io.millrace.reconciler.decide.Hold;
import io.millrace.reconciler.decide.PruneGate;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.Successors;
import io.millrace.reconciler.drift.Applied;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Asks the gates whether one run may delete, and keeps in status what is left to do. */
public final class PruneCheck<T extends Unit> {
    private final Workshop shop;
    private final Recorder<T> recorder;
    private final T unit;
    private final Backlog backlog;
    private Optional<Hold> hold = Optional.empty();
    private boolean asked;
    private boolean approved;

    /**
     * The objects of a render.
     *
     * @param written those that the run is about to write
     */
    public record Kept(List<ObjectId> all, List<ObjectId> written) {
        public static final Kept NONE = new Kept(List.of(), List.of());
    }

    /** What a unit can do while it waits for others. */
    public enum Patience {
        /** It can turn ready and prune later. */
        MAY_DEFER,
        /** It deletes through Helm's upgrade, which goes ahead without the deletes. */
        DEFERS,
        /** The deletes are all that it does, or come first. */
        BLOCKS
    }

    PruneCheck(Workshop shop, Recorder<T> recorder, T unit) {
        this.shop = shop;
        this.recorder = recorder;
        this.unit = unit;
        this.backlog = Backlog.of(unit, shop.peers(), recorder.now());
    }

    /** Why the deletes must wait; empty if they may go ahead. {@code emptied} says that the unit renders nothing else. */
    public Optional<Hold> ask(List<ObjectId> deletes, String revision, Kept kept, Patience patience, boolean emptied)
            throws IOException, InterruptedException {
        asked = true;
        hold = Optional.empty();
        shop.tracker().of(unit).await(() -> false, Optional.empty());
        approved = !deletes.isEmpty() && PruneGate.isApproved(unit, deletes, revision);
        if (deletes.isEmpty() || approved) {
            return hold;
        }
        if (!unit.isMarkedForDeletion() || !shop.namespaceIsEnding(unit)) {
            hold = forSuccessors(deletes, revision, kept, patience);
        }
        hold = hold.or(
                () -> PruneGate.overLimit(unit, deletes, revision, shop.policy().pruneLimit(), emptied));
        // It would pass for an approval of the new list.
        if (hold.filter(Hold::needsApproval).isPresent() && PruneGate.isAnnotated(unit, revision)) {
            recorder.useUpApproval(unit);
            throw new NotYetException("an approval of other deletes has been removed");
        }
        return hold;
    }

    /** An approval is used up by the prune that relies on it. */
    public void done() throws IOException, InterruptedException {
        if (approved && !unit.isMarkedForDeletion()) {
            recorder.useUpApproval(unit);
        }
    }

    /** The message of a hold that Ready does not show, when it is news. */
    Optional<String> warning(Result result) {
        return hold.filter(held -> result instanceof Result.Done && held.deferred() && held.needsApproval())
                .map(Hold::message)
                .filter(message -> unit.condition(Hold.CONDITION)
                        .filter(told -> message.equals(told.getMessage()))
                        .isEmpty());
    }

    public StatusEdit note(StatusEdit edit, Result result) {
        if (result instanceof Result.Failed failed) {
            shop.tracker().of(unit).await(() -> false, Optional.empty());
            hold.filter(unused -> failed.reason().equals(Hold.PRUNE_HELD)).ifPresent(held -> held.writeTo(edit));
            return (failed.reason().equals(Result.PRUNE_FAILED)
                            ? backlog.applied()
                            : backlog.broken(unit, shop.peers(), recorder.now()))
                    .writeTo(edit);
        }
        if (!(result instanceof Result.Done || result instanceof Result.Held)) {
            return backlog.writeTo(edit);
        }
        hold.ifPresent(held -> held.writeTo(edit));
        return hold.isPresent() || (!asked && unit.condition(Hold.CONDITION).isPresent())
                ? backlog.applied().writeTo(edit)
                : edit.remove(Hold.CONDITION).remove(Backlog.CONDITION);
    }

    private Optional<Hold> forSuccessors(List<ObjectId> deletes, String revision, Kept kept, Patience patience)
            throws InterruptedException {
        Instant now = recorder.now();
        Holders holders = new Holders(
                shop,
                new Successors(unit, backlog.widened(unit, shop.peers(), now), deletes, shop.peers()),
                kept,
                patience);
        Map<SubjectKey, BooleanSupplier> awaited = holders.awaited();
        if (awaited.isEmpty()) {
            return Optional.empty();
        }
        Applied applied = shop.tracker().of(unit);
        Hold held = PruneGate.waitFor(
                List.copyOf(awaited.keySet()),
                deletes,
                revision,
                !holders.block() || patience == Patience.DEFERS,
                applied.waitingSince(unit.generation() + " " + revision, now)
                        .plus(shop.policy().pruneWait()),
                now);
        applied.await(() -> awaited.values().stream().allMatch(BooleanSupplier::getAsBoolean), held.until());
        return Optional.of(held);
    }
}
