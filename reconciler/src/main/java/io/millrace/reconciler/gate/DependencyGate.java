package io.millrace.reconciler.gate;

import static java.util.stream.Collectors.joining;

import io.millrace.events.Blocker;
import io.millrace.platform.cel.Expression;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.FeatureGate;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.peers.DependencyGraph;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.Ruling;
import io.millrace.reconciler.plan.Trigger;
import io.millrace.schemas.SubjectKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Holds a unit back until its dependencies are ready. */
record DependencyGate(Peers peers) implements Gate {
    private static final String NOT_FOUND = "DependencyNotFound";

    /** @param behind the dependency is ready, and only has yet to take up the revision */
    private record Unmet(SubjectKey key, String message, boolean behind) {
        boolean absent() {
            return message.matches("dependency '[^']*' not found.*");
        }
    }

    @Override
    public Optional<Ruling> beforePlan(Request request) {
        // Drift in what has been applied is corrected whatever has become of the dependencies since.
        return request.full() || request.trigger() == Trigger.REVISION ? check(request) : Optional.empty();
    }

    private Optional<Ruling> check(Request request) {
        Unit unit = request.unit();
        Map<Dependency, String> outside = request.unready();
        List<SubjectKey> cycle = DependencyGraph.cycle(unit, peers);
        if (!cycle.isEmpty()) {
            String names = Stream.concat(cycle.stream(), Stream.of(unit.key()))
                    .map(SubjectKey::toString)
                    .collect(joining(" -> "));
            return Optional.of(new Ruling.Block(
                    Blocker.DEPENDENCY,
                    Conditions.DEPENDENCY_CYCLE,
                    Texts.message("dependency cycle: " + names),
                    cycle));
        }
        List<Unmet> unmet = new ArrayList<>();
        try {
            for (Dependency dependency : unit.dependencies()) {
                Optional<Expression> test = dependency.readyExpr().isEmpty()
                        ? Optional.empty()
                        : Optional.of(new Expression(dependency.readyExpr()));
                if (peers.covers(dependency)) {
                    check(unit, dependency.key(), test, request.sources().get(0).revision())
                            .ifPresent(unmet::add);
                } else if (outside.containsKey(dependency)) {
                    unmet.add(new Unmet(
                            dependency.key(),
                            "dependency '" + dependency.key() + "' " + outside.get(dependency),
                            false));
                }
            }
        } catch (Expression.Failure e) {
            return Optional.of(new Ruling.Stall(Result.INVALID_CEL, "spec.dependsOn: " + e.getMessage()));
        }
        if (unmet.isEmpty()) {
            return Optional.empty();
        }
        // So that a commit which changes nothing passes down a chain with no flap of Ready.
        if (request.trigger() == Trigger.REVISION
                && UnitLedger.of(unit).run().phase() == Phase.READY
                && unit.openRequest().isEmpty()
                && unmet.stream().allMatch(Unmet::behind)) {
            return Optional.of(new Ruling.Delay(Optional.empty()));
        }
        Unmet first = unmet.stream()
                .filter(Unmet::absent)
                .findFirst()
                .or(() -> unmet.stream().min(Comparator.comparing(Unmet::behind)))
                .orElseThrow();
        Ruling.Block block = new Ruling.Block(
                Blocker.DEPENDENCY,
                Ruling.Block.NOT_READY,
                Texts.message(first.message()),
                unmet.stream().map(Unmet::key).toList());
        return Optional.of(first.absent() ? block.overdueAs(NOT_FOUND) : block);
    }

    private Optional<Unmet> check(Unit unit, SubjectKey key, Optional<Expression> test, String revision) {
        String name = "dependency '" + (key.kind().equals(unit.key().kind()) ? key.namespace() + "/" + key.name() : key)
                + "' ";
        Unit dependency = peers.find(key).orElse(null);
        if (dependency == null) {
            return Optional.of(new Unmet(key, name + "not found", false));
        }
        if (test.isPresent()) {
            try {
                if (!test.get().test(Json.tree(Map.of("self", unit, "dep", dependency)))) {
                    return Optional.of(new Unmet(key, name + "is not ready according to readyExpr eval", false));
                }
                if (!unit.runsWith(FeatureGate.ADDITIVE_CEL)) {
                    return Optional.empty();
                }
            } catch (Expression.Failure e) {
                return Optional.of(new Unmet(key, name + "is not ready: " + e.getMessage(), false));
            }
        }
        if (unit instanceof HelmRelease && dependency instanceof HelmRelease release && release.isReleased()) {
            return Optional.empty();
        }
        if (dependency
                .condition(dependency.readyCondition())
                .filter(ready -> "True".equals(ready.getStatus())
                        && Long.valueOf(dependency.generation()).equals(ready.getObservedGeneration()))
                .isEmpty()) {
            return Optional.of(new Unmet(key, name + "is not ready", false));
        }
        // One that is held may stay behind for weeks. The unit's own changes are held with it, and its drift is
        // repaired.
        return !dependency.isHeldBack()
                        && unit.keepsStepWithDependencies()
                        && key.kind().equals(unit.key().kind())
                        && dependency.sourceKey().equals(unit.sourceKey())
                        && !dependency.lastAppliedRevision().equals(Optional.of(revision))
                ? Optional.of(new Unmet(key, name + "revision is not up to date", !dependency.suspended()))
                : Optional.empty();
    }
}
