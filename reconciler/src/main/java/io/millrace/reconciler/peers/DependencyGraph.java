package io.millrace.reconciler.peers;

import io.millrace.platform.resource.Dependency;
import io.millrace.platform.resource.Unit;
import io.millrace.schemas.SubjectKey;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** Which units depend on which. */
public final class DependencyGraph {
    private DependencyGraph() {}

    /** The units that this one depends on, directly or not. */
    public static Set<SubjectKey> needs(Unit unit, Peers peers) {
        return ancestors(unit, peers, dependency -> true).keySet();
    }

    /** The units on a shortest way from this one back to itself. An expression may well hold in a circle, so those do not count. */
    public static List<SubjectKey> cycle(Unit unit, Peers peers) {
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
