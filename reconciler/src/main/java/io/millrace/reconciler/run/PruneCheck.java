package io.millrace.reconciler.run;

import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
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
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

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
        Peers peers = shop.peers();
        Successors successors = new Successors(unit, backlog.widened(unit, peers, now), deletes, peers);
        Map<SubjectKey, BooleanSupplier> blocking = new HashMap<>();
        Map<SubjectKey, BooleanSupplier> deferring = new HashMap<>();
        for (Unit other : peers.all()) {
            Successors.Stand stand = successors.standOf(other);
            Map<SubjectKey, BooleanSupplier> group =
                    patience != Patience.BLOCKS && successors.mayNeedReadiness(other) ? deferring : blocking;
            Supplier<Optional<Unit>> latest = () -> peers.find(other.key());
            if (stand != Successors.Stand.CLEAR && mayTake(successors, other, stand, patience)) {
                group.put(
                        other.key(),
                        () -> latest.get()
                                .map(successors::standOf)
                                .filter(stand::equals)
                                .isEmpty());
            } else if (!other.key().equals(unit.key())
                    && (successors.wouldLose(other, other.inventory()) || declares(successors, other))) {
                group.put(
                        other.key(),
                        () -> latest.get()
                                .filter(found -> !successors.isLeaving(found)
                                        && found.inventory().equals(other.inventory())
                                        && UnitLedger.of(found)
                                                .run()
                                                .sources()
                                                .equals(UnitLedger.of(other)
                                                        .run()
                                                        .sources()))
                                .isEmpty());
            }
        }
        if (successors.wouldLose(unit, kept.all())) {
            blocking.put(unit.key(), () -> false);
        }
        for (ObjectId child : unit.kubeConfig().isEmpty()
                ? kept.all().stream().filter(ObjectId::isUnit).toList()
                : List.<ObjectId>of()) {
            if (peers.covers(new Dependency(child.group(), Lineage.keyOf(child), ""))
                    && (kept.written().contains(child) || !isCached(child))) {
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
                        || successors.isStillborn(other)
                        || !(phase == UnitLedger.Phase.BLOCKED
                                || other.suspended()
                                || successors.mayNeedReadiness(other)))) {
            return true;
        }
        Optional<Foresight.Sight> sight = shop.policy().objection(other).isPresent()
                ? Optional.empty()
                : shop.foresight().of(other);
        if (sight.filter(seen -> successors.takes(seen.objects())).isPresent()) {
            return true;
        }
        // Neither could ever go first.
        boolean deadlocked = patience == Patience.BLOCKS
                && DependencyRules.needs(other, shop.peers()).contains(unit.key());
        return !deadlocked && sight.map(Foresight.Sight::editsUnits).orElse(!idle);
    }

    /**
     * Whether the unit's folder spells out one of the objects, though the unit does not hold it: its chart may lack a new
     * version, its files may not build, or its own source may have yet to fetch them.
     */
    private boolean declares(Successors successors, Unit other) throws InterruptedException {
        Lineage lineage = new Lineage(shop.peers());
        Optional<String> folder = lineage.folder(other);
        boolean hasBuilt = other instanceof Kustomization
                && other.sourceKey().equals(unit.sourceKey())
                && UnitLedger.of(other).run().phase() != UnitLedger.Phase.FAILED;
        if (hasBuilt
                || folder.isEmpty()
                || !other.key().namespace().equals(unit.key().namespace())
                || !other.sharesCluster(unit)
                || !lineage.shareFiles(unit, other)
                || successors.isLeaving(other)) {
            return false;
        }
        Source source = lineage.origin(unit).orElseThrow();
        Set<String> theirs = shop.foresight().declaredIn(source, folder.get());
        Optional<String> target = other instanceof HelmRelease release
                ? Optional.of(release.targetNamespace())
                : ((Kustomization) other).targetNamespace();
        List<String> named = successors.deletes().stream()
                .filter(id -> (id.namespace().isEmpty()
                                || target.orElse(id.namespace()).equals(id.namespace()))
                        && !other.inventory().contains(id))
                .map(id -> id.kind() + "/" + id.name())
                .filter(theirs::contains)
                .toList();
        // A file that the unit's own folder still has has not moved, and may only have left a list.
        return !named.isEmpty()
                && !shop.foresight()
                        .declaredIn(source, lineage.folder(unit).orElse("/.."))
                        .containsAll(named);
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
