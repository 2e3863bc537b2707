package io.millrace.reconciler.decide;

import static java.util.stream.Collectors.joining;

import io.millrace.events.Blocker;
import io.millrace.platform.cel.Expression;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Whether a unit's dependencies let a run go ahead. */
public final class DependencyRules {
    static final String NOT_READY = "DependencyNotReady";
    private static final String NOT_FOUND = "DependencyNotFound";
    private static final String CYCLE = "DependencyCycle";

    /** @param behind the dependency is ready, and only has yet to take up the revision */
    private record Unmet(SubjectKey key, String message, boolean behind) {
        boolean absent() {
            return message.matches("dependency '[^']*' not found.*");
        }
    }

    private DependencyRules() {}

    /** Drift in what has been applied is corrected whatever has become of the dependencies since. */
    public static boolean gates(Unit unit, Step.Run run) {
        return run.goal() instanceof Step.Apply
                && !unit.dependencies().isEmpty()
                && (run.full() || run.trigger() == Trigger.REVISION);
    }

    /**
     * The run, or what stands in its place.
     *
     * @param outside why each dependency that {@code peers} does not cover is not ready
     */
    public static Step gate(
            Snapshot snapshot, Step.Run run, Peers peers, Map<Dependency, String> outside, Instant now) {
        Unit unit = snapshot.unit();
        List<SubjectKey> cycle = cycle(unit, peers);
        if (!cycle.isEmpty()) {
            String names = Stream.concat(cycle.stream(), Stream.of(unit.key()))
                    .map(SubjectKey::toString)
                    .collect(joining(" -> "));
            return Decisions.block(
                    snapshot,
                    new Step.Block(Blocker.DEPENDENCY, CYCLE, Texts.message("dependency cycle: " + names), cycle));
        }
        List<Unmet> unmet = new ArrayList<>();
        try {
            for (Dependency dependency : unit.dependencies()) {
                Optional<Expression> test = dependency.readyExpr().isEmpty()
                        ? Optional.empty()
                        : Optional.of(new Expression(dependency.readyExpr()));
                if (peers.covers(dependency)) {
                    check(
                                    unit,
                                    dependency.key(),
                                    test,
                                    peers,
                                    run.sources().get(0).revision())
                            .ifPresent(unmet::add);
                } else if (outside.containsKey(dependency)) {
                    unmet.add(new Unmet(
                            dependency.key(),
                            "dependency '" + dependency.key() + "' " + outside.get(dependency),
                            false));
                }
            }
        } catch (Expression.Failure e) {
            return new Step.Run(
                    run.trigger(),
                    new Step.Stall(Result.INVALID_CEL, "spec.dependsOn: " + e.getMessage()),
                    run.sources(),
                    run.causedBy(),
                    false,
                    true);
        }
        if (unmet.isEmpty()) {
            return run;
        }
        // So that a commit which changes nothing passes down a chain with no flap of Ready.
        if (run.trigger() == Trigger.REVISION
                && UnitLedger.of(unit).run().phase() == Phase.READY
                && unit.openRequest().isEmpty()
                && unmet.stream().allMatch(Unmet::behind)) {
            return new Step.Wait(Optional.empty());
        }
        Unmet first = unmet.stream()
                .filter(Unmet::absent)
                .findFirst()
                .or(() -> unmet.stream().min(Comparator.comparing(Unmet::behind)))
                .orElseThrow();
        Step.Block block = new Step.Block(
                Blocker.DEPENDENCY,
                NOT_READY,
                Texts.message(first.message()),
                unmet.stream().map(Unmet::key).toList());
        return first.absent()
                ? Decisions.blockOnAbsent(snapshot, block, NOT_FOUND, now)
                : Decisions.block(snapshot, block);
    }

    /** The units that this one depends on, directly or not. */
    public static Set<SubjectKey> needs(Unit unit, Peers peers) {
        return ancestors(unit, peers, dependency -> true).keySet();
    }

    private static Optional<Unmet> check(
            Unit unit, SubjectKey key, Optional<Expression> test, Peers peers, String revision) {
        String name = "dependency '" + (key.kind().equals(unit.key().kind()) ? key.namespace() + "/" + key.name() : key)
                + "' ";
        Unit dependency = peers.find(key).orElse(null);
        if (dependency == null) {
            return Optional.of(new Unmet(key, name + "not found", false));
        }
        if (test.isPresent()) {
            try {
                return test.get().test(Json.tree(Map.of("self", unit, "dep", dependency)))
                        ? Optional.empty()
                        : Optional.of(new Unmet(key, name + "is not ready according to readyExpr eval", false));
            } catch (Expression.Failure e) {
                return Optional.of(new Unmet(key, name + "is not ready: " + e.getMessage(), false));
            }
        }
        if (dependency
                .condition(Conditions.READY)
                .filter(ready -> "True".equals(ready.getStatus())
                        && Long.valueOf(dependency.generation()).equals(ready.getObservedGeneration()))
                .isEmpty()) {
            return Optional.of(new Unmet(key, name + "is not ready", false));
        }
        return unit.keepsStepWithDependencies()
                        && key.kind().equals(unit.key().kind())
                        && dependency.sourceKey().equals(unit.sourceKey())
                        && !dependency.lastAppliedRevision().equals(Optional.of(revision))
                ? Optional.of(new Unmet(key, name + "revision is not up to date", !dependency.suspended()))
                : Optional.empty();
    }

    /** The units on a shortest way from this one back to itself. An expression may well hold in a circle, so those do not count. */
    private static List<SubjectKey> cycle(Unit unit, Peers peers) {
        Map<SubjectKey, SubjectKey> neededBy =
                ancestors(unit, peers, dependency -> dependency.readyExpr().isEmpty());
        List<SubjectKey> cycle = new ArrayList<>();
        for (SubjectKey at = neededBy.get(unit.key());
                at != null;
                at = at.equals(unit.key()) ? null : neededBy.get(at)) {
            cycle.add(0, at);
        }
        return cycle;
    }

    /** Each unit that this one depends on, directly or not, with the one that it was reached from. */
    private static Map<SubjectKey, SubjectKey> ancestors(Unit unit, Peers peers, Predicate<Dependency> counts) {
        Map<SubjectKey, SubjectKey> neededBy = new HashMap<>();
        Deque<Unit> open = new ArrayDeque<>(List.of(unit));
        for (Unit next = open.poll(); next != null; next = open.poll()) {
            for (Dependency dependency : next.dependencies()) {
                if (peers.covers(dependency)
                        && counts.test(dependency)
                        && neededBy.putIfAbsent(dependency.key(), next.key()) == null) {
                    peers.find(dependency.key()).ifPresent(open::add);
                }
            }
        }
        return neededBy;
    }
}
