package io.millrace.reconciler.gate;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.platform.resource.Versions;
import io.millrace.reconciler.peers.Backlog;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Inheritance;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The units that may be about to take over what a unit would delete. */
public record Successors(Unit unit, Backlog backlog, List<ObjectId> deletes, Peers peers) {
    /** Where another unit stands with the change. */
    public enum Progress {
        /** It has applied, is on its way out, or has nothing to do with the change. */
        CLEAR,
        /** It has yet to have its turn. */
        PENDING,
        /** The change has created or broken it, and it has not applied since. */
        BROKEN,
        /** It does not apply, and did not before the change either. */
        IDLE,
        /** A gate or a rollback keeps it from its newest inputs. */
        HELD
    }

    public Progress progressOf(Unit other) {
        Lineage lineage = new Lineage(peers);
        List<Lineage.Mark> marks = lineage.marks(other);
        if (other.key().equals(unit.key()) || !isRelated(other, marks) || isLeaving(lineage.line(other))) {
            return Progress.CLEAR;
        }
        UnitLedger.Attempt run = UnitLedger.of(other).run();
        if (other.suspended()) {
            return (run.phase() == Phase.NONE && isNew(other)) || hasUnseenChart(other)
                    ? Progress.BROKEN
                    : Progress.IDLE;
        }
        if (other.isHeldBack()) {
            // What a rollback above this unit takes away belongs to the change that it has undone.
            boolean undoes = Versions.of(other).back() != null
                    && lineage.line(unit).stream().map(Unit::key).anyMatch(other.key()::equals);
            return undoes ? Progress.CLEAR : Progress.HELD;
        }
        // A unit whose takeover is held has all that Flux gave it.
        Optional<Backlog> broken = Backlog.stored(other)
                .filter(found -> found.brokenSince() != null && other.held().isEmpty());
        if (broken.filter(found -> backlog.explains(requireNonNull(found.brokenSince()), found.brokenAt()))
                .isPresent()) {
            return Progress.BROKEN;
        }
        Optional<HelmChart> chart = lineage.laggingChart(other);
        Optional<Instant> chartBroke = chart.flatMap(found -> found.condition(Conditions.READY))
                .filter(ready -> "False".equals(ready.getStatus()))
                .map(ready -> Instant.parse(ready.getLastTransitionTime()));
        if (chartBroke.isPresent()) {
            return backlog.explains(chartBroke.get().plusSeconds(1), List.of()) ? Progress.BROKEN : Progress.IDLE;
        }
        // A unit that has stalled on its spec has no revision.
        boolean behind = run.generation() != other.generation()
                || lineage.awaitedGenerator(other).isPresent()
                || Inheritance.heldAt(other)
                        .filter(held -> chart.isPresent()
                                || !held.equals(Lineage.revisions(other, peers.source(other.sourceKey()))))
                        .isPresent()
                || List.of(Phase.NONE, Phase.OPEN, Phase.INTERRUPTED).contains(run.phase())
                || (run.phase() != Phase.BLOCKED
                        && (chart.isPresent()
                                || (!run.sources().isEmpty()
                                        && !run.sources()
                                                .equals(Lineage.revisions(other, peers.source(other.sourceKey()))))));
        return behind
                ? Progress.PENDING
                : isStillborn(other) ? Progress.BROKEN : broken.isPresent() ? Progress.IDLE : Progress.CLEAR;
    }

    /** Whether it, or the unit that would mend it, may have to wait until the pruning unit is ready. */
    public boolean mayNeedReadiness(Unit other) {
        Lineage lineage = new Lineage(peers);
        Set<SubjectKey> above = lineage.line(unit).stream().map(Unit::key).collect(Collectors.toSet());
        return lineage.line(other).stream()
                .filter(each -> !above.contains(each.key()) || each.key().equals(other.key()))
                .flatMap(each -> each.dependencies().stream())
                .anyMatch(peers::covers);
    }

    /** Whether a parent has just made it, and it renders nothing, as when a file of the new folder was saved empty. */
    public boolean isStillborn(Unit other) {
        return other.inventory().isEmpty() && new Lineage(peers).line(other).size() > 1 && isNew(other);
    }

    /** Whether it has objects that would go with a Namespace or a CRD among the deletes. A unit in such a Namespace goes too. */
    public boolean wouldLose(Unit other, List<ObjectId> objects) {
        List<ObjectId> holders = deletes.stream()
                .filter(id -> id.is("", "Namespace") || id.isCrd())
                .toList();
        Predicate<ObjectId> isInside = id -> !deletes.contains(id)
                && holders.stream()
                        .anyMatch(holder -> holder.isCrd()
                                ? holder.name()
                                        .matches(Pattern.quote(id.kind()
                                                        .toLowerCase(Locale.ROOT)
                                                        .replaceFirst("y$", ""))
                                                + "(s|es|ys|ies)?\\." + Pattern.quote(id.group()))
                                : holder.name().equals(id.namespace()));
        Lineage lineage = new Lineage(peers);
        return !holders.isEmpty()
                && other.sharesCluster(unit)
                && objects.stream().anyMatch(isInside)
                && !isLeaving(lineage.line(other))
                && (other.key().equals(unit.key())
                        || ((other.key().namespace().equals(unit.key().namespace())
                                        || isRelated(other, lineage.marks(other)))
                                && (other.kubeConfig().isPresent() || !isInside.test(Lineage.idOf(other)))));
    }

    /** Nothing fetches the chart that a suspended release has been given, so it may hold any object of its namespace. */
    private boolean hasUnseenChart(Unit other) {
        return other instanceof HelmRelease release
                && new Lineage(peers).asksForAnotherChart(release)
                && deletes.stream()
                        .anyMatch(
                                id -> id.namespace().isEmpty() || id.namespace().equals(release.targetNamespace()));
    }

    /** Whether the change may have made it. Kubernetes keeps whole seconds. */
    private boolean isNew(Unit other) {
        Instant arrived = new Lineage(peers)
                .origin(unit)
                .flatMap(Source::artifact)
                .flatMap(Artifact::updated)
                .filter(time -> time.isAfter(backlog.since().minusSeconds(1)) && time.isBefore(backlog.opened()))
                .orElse(backlog.opened());
        return Instant.parse(other.getMetadata().getCreationTimestamp())
                .plusSeconds(1)
                .isAfter(arrived);
    }

    public boolean isLeaving(Unit other) {
        return isLeaving(new Lineage(peers).line(other));
    }

    /** Whether a render holds one of the objects. kustomize gives a namespace to each kind that it does not know. */
    public boolean takes(List<ObjectId> rendered) {
        return overlap(rendered, deletes);
    }

    public static boolean overlap(List<ObjectId> rendered, List<ObjectId> deletes) {
        Set<String> ids = rendered.stream()
                .flatMap(id -> Stream.of(id, id.inNamespace("")))
                .map(ObjectId::inventoryId)
                .collect(Collectors.toSet());
        return deletes.stream().map(ObjectId::inventoryId).anyMatch(ids::contains);
    }

    private boolean isRelated(Unit other, List<Lineage.Mark> marks) {
        return other.sourceKey().equals(unit.sourceKey())
                || marks.stream()
                        .anyMatch(mark -> backlog.causes().stream()
                                .anyMatch(cause -> cause.source().equals(mark.source())));
    }

    /** Whether it goes with this prune or with another, itself or through a unit above it. */
    private boolean isLeaving(List<Unit> line) {
        for (int at = 0; at < line.size(); at++) {
            ObjectId id = Lineage.idOf(line.get(at));
            if (line.get(at).isMarkedForDeletion()
                    || deletes.stream()
                            .anyMatch(doomed -> doomed.atVersion(id.version()).equals(id))
                    || (at + 1 < line.size()
                            && !line.get(at + 1).key().equals(unit.key())
                            && Hold.listedBy(line.get(at + 1)).contains(id.toString()))) {
                return true;
            }
        }
        return false;
    }
}
