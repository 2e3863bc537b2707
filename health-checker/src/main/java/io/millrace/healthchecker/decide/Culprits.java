package io.millrace.healthchecker.decide;

import io.millrace.events.Cause;
import io.millrace.events.Holdback;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.schemas.SubjectKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Finds the change behind a unit's state. A unit that only waits for another is not to blame for that one. */
public record Culprits(Function<SubjectKey, Optional<Unit>> units) {
    /** For a unit that these objects keep from being ready. */
    public Optional<Cause> behind(Unit unit, List<Holdback> holdbacks) {
        List<ObjectId> objects = holdbacks.stream()
                .map(holdback -> ObjectId.of(holdback.getObject()))
                .toList();
        return descend(
                unit, objects.stream().allMatch(ObjectId::isUnit) ? keys(unit, objects) : List.of(), new HashSet<>());
    }

    /** For a unit that is not unhealthy. */
    public Optional<Cause> behind(Unit unit) {
        return descend(
                unit,
                UnitLedger.of(unit).run().phase() == UnitLedger.Phase.BLOCKED ? awaited(unit) : List.of(),
                new HashSet<>());
    }

    private Optional<Cause> descend(Unit unit, List<SubjectKey> awaited, Set<SubjectKey> seen) {
        seen.add(unit.key());
        if (isInCycle(unit)) {
            return newestInCycle(unit, new HashSet<>());
        }
        Optional<Unit> next = awaited.stream()
                .filter(key -> !seen.contains(key))
                .flatMap(key -> units.apply(key).stream())
                .filter(other -> UnitLedger.of(other).run().phase() != UnitLedger.Phase.READY)
                .findFirst();
        return next.isPresent() ? descend(next.get(), awaited(next.get()), seen) : ChangeLedger.causeOf(unit);
    }

    /** The last edit is the one that closed it. */
    private Optional<Cause> newestInCycle(Unit unit, Set<SubjectKey> seen) {
        List<Cause> found = new ArrayList<>();
        if (isInCycle(unit) && seen.add(unit.key())) {
            ChangeLedger.causeOf(unit).ifPresent(found::add);
            unit.dependencies()
                    .forEach(dependency -> units.apply(dependency.key())
                            .flatMap(other -> newestInCycle(other, seen))
                            .ifPresent(found::add));
        }
        return found.stream().max(Comparator.comparing(Cause::getTime));
    }

    private static boolean isInCycle(Unit unit) {
        return hasReason(unit, Conditions.DEPENDENCY_CYCLE);
    }

    private static boolean hasReason(Unit unit, String reason) {
        return unit.condition(unit.readyCondition())
                .filter(ready -> ready.getReason().equals(reason))
                .isPresent();
    }

    private static List<SubjectKey> awaited(Unit unit) {
        if (UnitLedger.of(unit).run().phase().applied()) {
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
