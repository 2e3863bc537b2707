package io.millrace.healthchecker.decide;

import io.millrace.events.Cause;
import io.millrace.events.Holdback;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.schemas.Causes;
import io.millrace.schemas.SubjectKey;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Finds the change behind a unit's state. A unit that only waits for another is not to blame for that one. */
public record Culprits(Function<SubjectKey, Optional<Unit>> units) {
    private static final Set<Phase> FAILURES = Set.of(Phase.FAILED, Phase.UNHEALTHY, Phase.DEGRADED);

    /** For a unit that these objects keep from being ready. */
    public Optional<Cause> behind(Unit unit, List<Holdback> holdbacks) {
        List<ObjectId> objects = holdbacks.stream()
                .map(holdback -> ObjectId.of(holdback.getObject()))
                .toList();
        return behindAll(unit, objects.stream().allMatch(ObjectId::isUnit) ? keys(unit, objects) : List.of());
    }

    /** For a unit that is not unhealthy. */
    public Optional<Cause> behind(Unit unit) {
        return behindAll(unit, phase(unit) == Phase.BLOCKED ? awaited(unit) : List.of());
    }

    /** Of the units at the bottom, all that have failed are to blame, or else the first. */
    private Optional<Cause> behindAll(Unit unit, List<SubjectKey> awaited) {
        List<Unit> roots = new ArrayList<>();
        descend(unit, awaited, new HashSet<>(Set.of(unit.key())), roots);
        List<Unit> failed =
                roots.stream().filter(root -> FAILURES.contains(phase(root))).toList();
        return Causes.merge((failed.isEmpty() ? roots.stream().limit(1) : failed.stream())
                .flatMap(root -> (hasReason(root, Conditions.DEPENDENCY_CYCLE)
                                ? closerOfCycle(root)
                                : ChangeLedger.causeOf(root))
                        .stream())
                .toList());
    }

    private void descend(Unit unit, List<SubjectKey> awaited, Set<SubjectKey> seen, List<Unit> roots) {
        List<Unit> below = awaited.stream()
                .filter(key -> !key.equals(unit.key()))
                .flatMap(key -> units.apply(key).stream())
                .filter(other -> phase(other) != Phase.READY)
                .toList();
        if (below.isEmpty()) {
            roots.add(unit);
        }
        for (Unit other : below) {
            if (seen.add(other.key())) {
                descend(other, awaited(other), seen, roots);
            }
        }
        // A child may depend on the parent that waits for it.
        if (roots.isEmpty()) {
            roots.add(unit);
        }
    }

    /** The last change among the units of a dependency cycle. Empty while one has yet to record its present spec. */
    private Optional<Cause> closerOfCycle(Unit unit) {
        List<Unit> cycle = needs(unit).values().stream()
                .filter(other -> needs(other).containsKey(unit.key()))
                .toList();
        return cycle.stream().allMatch(ChangeLedger::isCurrent)
                ? cycle.stream()
                        .flatMap(member -> ChangeLedger.causeOf(member).stream())
                        .max(Comparator.comparing(Cause::getTime))
                : Optional.empty();
    }

    /** The units that this one depends on, directly or not. */
    private Map<SubjectKey, Unit> needs(Unit unit) {
        Map<SubjectKey, Unit> found = new HashMap<>();
        Deque<Unit> open = new ArrayDeque<>(List.of(unit));
        for (Unit next = open.poll(); next != null; next = open.poll()) {
            next.dependencies().stream()
                    .flatMap(dependency -> units.apply(dependency.key()).stream())
                    .filter(other -> found.putIfAbsent(other.key(), other) == null)
                    .forEach(open::add);
        }
        return found;
    }

    private static Phase phase(Unit unit) {
        return UnitLedger.of(unit).run().phase();
    }

    private static boolean hasReason(Unit unit, String reason) {
        return unit.condition(unit.readyCondition())
                .filter(ready -> ready.getReason().equals(reason))
                .isPresent();
    }

    private static List<SubjectKey> awaited(Unit unit) {
        if (phase(unit).applied()) {
            return keys(unit, unit.healthTargets(unit.inventory()));
        }
        return hasReason(unit, Conditions.DEPENDENCY_NOT_READY)
                ? unit.dependencies().stream().map(Dependency::key).toList()
                : List.of();
    }

    /** A unit in another cluster is not the one of that name here. */
    private static List<SubjectKey> keys(Unit unit, List<ObjectId> objects) {
        return objects.stream()
                .filter(id -> id.isUnit() && unit.kubeConfig().isEmpty())
                .map(id -> new SubjectKey(id.kind(), id.namespace(), id.name()))
                .toList();
    }
}
