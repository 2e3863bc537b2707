package io.millrace.reconciler.run;

import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.decide.Backlog;
import io.millrace.reconciler.decide.DependencyRules;
import io.millrace.reconciler.decide.Hold;
import io.millrace.reconciler.decide.Lineage;
import io.millrace.reconciler.decide.Peers;
import io.millrace.reconciler.decide.PruneGate;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.Successors;
import io.millrace.reconciler.drift.Applied;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.math.BigInteger;
import java.time.Instant;
import java.util.HashMap;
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
     * The units among the objects of a render.
     *
     * @param written those that the run is about to write
     */
    public record Children(List<ObjectId> all, List<ObjectId> written) {
        public static final Children NONE = new Children(List.of(), List.of());

        public Children {
            all = all.stream().filter(ObjectId::isUnit).toList();
            written = written.stream().filter(ObjectId::isUnit).toList();
        }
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
    public Optional<Hold> ask(
            List<ObjectId> deletes, String revision, Children children, Patience patience, boolean emptied)
            throws IOException, InterruptedException {
        asked = true;
        hold = Optional.empty();
        shop.tracker().of(unit).await(() -> false, Optional.empty());
        approved = !deletes.isEmpty() && PruneGate.isApproved(unit, deletes, revision);
        if (deletes.isEmpty() || approved) {
            return hold;
        }
        if (!unit.isMarkedForDeletion() || !shop.namespaceIsEnding(unit)) {
            hold = forSuccessors(deletes, revision, children, patience);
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

    private Optional<Hold> forSuccessors(List<ObjectId> deletes, String revision, Children children, Patience patience)
            throws InterruptedException {
        Instant now = recorder.now();
        Peers peers = shop.peers();
        Successors successors = new Successors(unit, backlog.widened(unit, peers, now), deletes, peers);
        Map<SubjectKey, BooleanSupplier> blocking = new HashMap<>();
        Map<SubjectKey, BooleanSupplier> deferring = new HashMap<>();
        for (Unit other : peers.all()) {
            Successors.Stand stand = successors.standOf(other);
            if (stand != Successors.Stand.CLEAR && mayTake(successors, other, stand, patience)) {
                (patience != Patience.BLOCKS && successors.mayNeedReadiness(other) ? deferring : blocking)
                        .put(
                                other.key(),
                                () -> peers.find(other.key())
                                        .map(successors::standOf)
                                        .filter(stand::equals)
                                        .isEmpty());
            }
        }
        for (ObjectId child : unit.kubeConfig().isEmpty() ? children.all() : List.<ObjectId>of()) {
            if (peers.covers(new Dependency(child.group(), Lineage.keyOf(child), ""))
                    && (children.written().contains(child) || !isCached(child))) {
                blocking.put(Lineage.keyOf(child), () -> isCached(child));
            }
        }
        Map<SubjectKey, BooleanSupplier> awaited = blocking.isEmpty() ? deferring : blocking;
        if (awaited.isEmpty()) {
            return Optional.empty();
        }
        Applied applied = shop.tracker().of(unit);
        Hold held = PruneGate.waitFor(
                List.copyOf(awaited.keySet()),
                deletes,
                revision,
                blocking.isEmpty() || patience == Patience.DEFERS,
                applied.waitingSince(unit.generation() + " " + revision, now)
                        .plus(shop.policy().pruneWait()),
                now);
        applied.await(() -> awaited.values().stream().allMatch(BooleanSupplier::getAsBoolean), held.until());
        return Optional.of(held);
    }

    /** A unit that cannot run yet is asked, where its files can tell. */
    private boolean mayTake(Successors successors, Unit other, Successors.Stand stand, Patience patience)
            throws InterruptedException {
        boolean idle = stand == Successors.Stand.IDLE;
        if (idle && !other.key().namespace().equals(unit.key().namespace())) {
            return false;
        }
        UnitLedger.Phase phase = UnitLedger.of(other).run().phase();
        if (!idle
                && (phase == UnitLedger.Phase.FAILED
                        || !(phase == UnitLedger.Phase.BLOCKED
                                || other.suspended()
                                || successors.mayNeedReadiness(other)))) {
            return true;
        }
        Optional<List<ObjectId>> wanted = shop.policy().objection(other).isPresent()
                ? Optional.empty()
                : shop.foresight().objectsOf(other);
        if (wanted.filter(successors::takes).isPresent()) {
            return true;
        }
        // Neither could ever go first.
        boolean deadlocked = patience == Patience.BLOCKS
                && DependencyRules.needs(other, shop.peers()).contains(unit.key());
        return !idle
                && !deadlocked
                && wanted.map(objects -> objects.stream().anyMatch(ObjectId::isUnit))
                        .orElse(true);
    }

    /** Whether the watch has shown the child as this unit has last read or written it. */
    private boolean isCached(ObjectId child) {
        BigInteger read = shop.tracker().of(unit).versionOf(child);
        return shop.peers()
                .find(Lineage.keyOf(child))
                .filter(found -> new BigInteger(found.getMetadata().getResourceVersion()).compareTo(read) >= 0)
                .isPresent();
    }
}
