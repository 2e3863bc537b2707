package io.millrace.reconciler.gate;

import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.peers.DependencyGraph;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.plan.Prune;
import io.millrace.reconciler.render.Declared;
import io.millrace.schemas.SubjectKey;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

/** The units that one prune must wait for, each with the test of whether it has moved on. */
final class AwaitedUnits {

    private final Peers peers;
    private final Forecasts forecasts;
    private final Policy policy;
    private final Function<ObjectId, BigInteger> versionRead;
    private final Unit unit;
    private final Map<SubjectKey, BooleanSupplier> blocking = new HashMap<>();

    /** Those that may need the pruning unit to be ready before they can run. */
    private final Map<SubjectKey, BooleanSupplier> deferring = new HashMap<>();

    AwaitedUnits(
            Successors successors,
            Prune prune,
            Function<ObjectId, BigInteger> versionRead,
            Forecasts forecasts,
            Policy policy)
            throws InterruptedException {
        this.unit = successors.unit();
        this.peers = successors.peers();
        this.versionRead = versionRead;
        this.forecasts = forecasts;
        this.policy = policy;
        Prune.Mode mode = prune.mode();
        // No object can move to a unit that has no source.
        for (Unit other : peers.all().stream().filter(Unit::hasSource).toList()) {
            Successors.Progress progress = successors.progressOf(other);
            Map<SubjectKey, BooleanSupplier> group =
                    mode != Prune.Mode.BLOCKS && successors.mayNeedReadiness(other) ? deferring : blocking;
            Supplier<Optional<Unit>> latest = () -> peers.find(other.key());
            if (progress != Successors.Progress.CLEAR && mayTake(successors, other, progress, mode)) {
                group.put(
                        other.key(),
                        () -> latest.get()
                                .map(successors::progressOf)
                                .filter(progress::equals)
                                .isEmpty());
            } else if (takesValuesFrom(other, prune.written())) {
                // The next run asks again, with the new values in place.
                blocking.put(other.key(), () -> true);
            } else if (!other.key().equals(unit.key())
                    && (successors.wouldLose(other, other.inventory())
                            || declares(successors, other)
                            || renders(successors, other, prune))) {
                group.put(
                        other.key(),
                        () -> latest.get()
                                .filter(found -> !successors.isLeaving(found)
                                        && found.generation() == other.generation()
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
        // The commit that has moved a file may also have told the generator where it went.
        Lineage lineage = new Lineage(peers);
        lineage.awaitedGenerator(unit)
                .filter(generator -> !generator.suspended() && !unit.isMarkedForDeletion())
                .ifPresent(generator -> blocking.put(
                        generator.key(), () -> lineage.awaitedGenerator(unit).isEmpty()));
        if (successors.wouldLose(unit, prune.kept())) {
            blocking.put(unit.key(), () -> false);
        }
        for (ObjectId child : unit.kubeConfig().isEmpty()
                ? prune.kept().stream().filter(ObjectId::isUnit).toList()
                : List.<ObjectId>of()) {
            if (peers.covers(new Dependency(child.group(), Lineage.keyOf(child), ""))
                    && (prune.written().contains(child) || !isCached(child))) {
                blocking.put(Lineage.keyOf(child), () -> isCached(child));
            }
        }
    }

    /** Whether the pruning unit stays short of ready meanwhile. */
    boolean block() {
        return !blocking.isEmpty();
    }

    Map<SubjectKey, BooleanSupplier> awaited() {
        return block() ? blocking : deferring;
    }

    /** A unit that cannot run yet is asked, where its files can tell. */
    private boolean mayTake(Successors successors, Unit other, Successors.Progress progress, Prune.Mode mode)
            throws InterruptedException {
        boolean idle = progress == Successors.Progress.IDLE;
        if (idle && !other.key().namespace().equals(unit.key().namespace())) {
            return false;
        }
        if (progress == Successors.Progress.HELD
                && other instanceof HelmRelease release
                && policy.objection(other).isEmpty()) {
            return new Lineage(peers).laggingChart(release).isPresent()
                    || forecasts.wants(release, successors.deletes());
        }
        UnitLedger.Phase phase = UnitLedger.of(other).run().phase();
        if (!idle
                && progress != Successors.Progress.HELD
                && (phase == UnitLedger.Phase.FAILED
                        || successors.isStillborn(other)
                        || !(phase == UnitLedger.Phase.BLOCKED
                                || other.suspended()
                                || successors.mayNeedReadiness(other)))) {
            return true;
        }
        Optional<Forecasts.Render> render =
                policy.objection(other).isPresent() ? Optional.empty() : forecasts.of(other);
        if (render.filter(seen -> successors.takes(seen.objects())).isPresent()) {
            return true;
        }
        // Neither could ever go first.
        boolean deadlocked =
                mode == Prune.Mode.BLOCKS && DependencyGraph.needs(other, peers).contains(unit.key());
        return !deadlocked && render.map(Forecasts.Render::editsUnits).orElse(!idle);
    }

    /**
     * Whether the unit's folder spells out one of the objects, though the unit does not hold it: its chart may lack a new
     * version, its files may not build, or its own source may have yet to fetch them.
     */
    private boolean declares(Successors successors, Unit other) throws InterruptedException {
        Lineage lineage = new Lineage(peers);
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
        Declared theirs = forecasts.declaredIn(source, folder.get());
        Optional<String> target = other instanceof HelmRelease release
                ? Optional.of(release.targetNamespace())
                : other instanceof Kustomization kustomization
                        ? kustomization.targetNamespace().or(theirs::namespace)
                        : theirs.namespace();
        List<ObjectId> named = successors.deletes().stream()
                .filter(id -> (id.namespace().isEmpty()
                                || target.orElse(id.namespace()).equals(id.namespace()))
                        && !other.inventory().contains(id))
                .filter(id -> theirs.spells(id)
                        || (other instanceof HelmRelease release
                                && theirs.mayTemplate(id, release.releaseName(), other.inventory())))
                .toList();
        Optional<String> own = lineage.folder(unit);
        // A file that the unit's own folder still has has not moved, and may only have left a list.
        return !named.isEmpty()
                && !(own.isPresent() && named.stream().allMatch(forecasts.declaredIn(source, own.get())::spells));
    }

    /** Whether it is a release that has yet to apply what it is given, and that holds one of the objects. */
    private boolean renders(Successors successors, Unit other, Prune prune) throws InterruptedException {
        UnitLedger.Attempt run = UnitLedger.of(other).run();
        boolean upToDate = !other.suspended()
                && run.generation() == other.generation()
                && (run.phase().applied() || other.held().isPresent());
        return other instanceof HelmRelease release
                && (takesValuesFrom(other, prune.kept())
                        || (!upToDate
                                && other.key().namespace().equals(unit.key().namespace())))
                && other.sharesCluster(unit)
                && !successors.isLeaving(other)
                && policy.objection(other).isEmpty()
                && forecasts.wants(
                        release,
                        successors.deletes().stream()
                                .filter(id -> !other.inventory().contains(id))
                                .toList());
    }

    private boolean takesValuesFrom(Unit other, List<ObjectId> objects) {
        return other instanceof HelmRelease
                && !other.key().equals(unit.key())
                && unit.kubeConfig().isEmpty()
                && other.references().stream().anyMatch(objects::contains);
    }

    /** Whether the watch has shown the child as this unit has last read or written it. */
    private boolean isCached(ObjectId child) {
        BigInteger read = versionRead.apply(child);
        return peers.find(Lineage.keyOf(child))
                .filter(found -> new BigInteger(found.getMetadata().getResourceVersion()).compareTo(read) >= 0)
                .isPresent();
    }
}
