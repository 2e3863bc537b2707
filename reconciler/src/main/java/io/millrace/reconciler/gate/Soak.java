package io.millrace.reconciler.gate;

import io.millrace.platform.resource.HeldReasons;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.PendingChange.Waiting;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitVersion;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.text.Durations;
import io.millrace.reconciler.peers.DependencyGraph;
import io.millrace.reconciler.peers.Peers;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Which of a unit's waiting versions the units that its gates name have run for long enough, and its dependencies have come to. */
public record Soak(SelectedGates selected, Peers peers, Instant now) {
    private static final int MAX_WAITING = 12;

    /** Two units may first see one commit this far apart. */
    private static final Duration SKEW = Duration.ofMinutes(1);

    public List<SubjectKey> named() {
        return selected.valid()
                .flatMap(gate -> gate.soaksIn(selected.unit()).stream())
                .distinct()
                .toList();
    }

    /** The waiting versions with the wanted one last. A return to one of them drops those after it, which have been reverted. */
    public List<Waiting> queue(List<Waiting> before, UnitVersion wanted) {
        List<Waiting> queue = new ArrayList<>(before.stream()
                .takeWhile(old -> !old.version().id().equals(wanted.id()))
                .filter(old -> old.version().saved() != null && !named().isEmpty())
                .toList());
        queue.add(before.stream()
                .filter(old -> old.version().id().equals(wanted.id()))
                .findFirst()
                .map(old -> new Waiting(old.version().givenBy(wanted), old.since(), old.reached()))
                .orElse(new Waiting(wanted, now.truncatedTo(ChronoUnit.MILLIS), Map.of())));
        queue.replaceAll(this::observed);
        if (queue.size() > MAX_WAITING) {
            queue.remove(leastNeeded(queue));
        }
        return queue;
    }

    /** One that nothing has run, or else the closest to the one before it. The oldest that soaks stays, so that no stream of commits starves the unit. */
    private static int leastNeeded(List<Waiting> queue) {
        return IntStream.range(0, queue.size() - 1)
                .filter(at -> queue.get(at).reached().isEmpty())
                .boxed()
                .findFirst()
                .or(() -> IntStream.range(1, queue.size() - 1)
                        .boxed()
                        .min(Comparator.comparing(at -> Duration.between(
                                queue.get(at - 1).since(), queue.get(at + 1).since()))))
                .orElseThrow();
    }

    /** A later revision is no break, and a failure is. */
    private Waiting observed(Waiting waiting) {
        Map<String, Instant> reached = new HashMap<>();
        for (SubjectKey key : named()) {
            peers.find(key)
                    .map(Versions::of)
                    .map(Versions::streak)
                    .ifPresent(streak -> Optional.ofNullable(waiting.reached().get(key.toString()))
                            .filter(time -> !time.isBefore(streak.since()))
                            .or(() -> Optional.of(streak.reached())
                                    .filter(unused -> gives(waiting.version(), streak.revision())))
                            .ifPresent(time -> reached.put(key.toString(), time)));
        }
        return new Waiting(waiting.version(), waiting.since(), reached);
    }

    /** A commit is the same on any branch. */
    private static boolean gives(UnitVersion version, String revision) {
        String commit = revision.substring(revision.lastIndexOf('@') + 1);
        return version.revisions().stream().anyMatch(own -> own.equals(commit) || own.endsWith("@" + commit));
    }

    /** What keeps the version at this place in the queue waiting. */
    public List<Obstacle> obstacles(List<Waiting> queue, int at) {
        Waiting waiting = queue.get(at);
        List<Obstacle> obstacles = new ArrayList<>();
        selected.valid().forEach(gate -> soaking(gate, waiting).ifPresent(obstacles::add));
        for (Unit dependency : heldDependencies()) {
            boolean arrived = inStepWith(dependency)
                    && dependency
                            .lastAppliedRevision()
                            .filter(revision -> queue.stream()
                                    .skip(at)
                                    .anyMatch(
                                            later -> later.version().revisions().contains(revision)))
                            .isPresent();
            boolean waitsWithLater = PendingChange.of(dependency).waiting().stream()
                    .limit(1)
                    .anyMatch(theirs -> theirs.since().isAfter(waiting.since().plus(SKEW)));
            if (!arrived && !waitsWithLater) {
                obstacles.add(Obstacle.of(
                        HeldReasons.DEPENDENCY_HELD, "it depends on " + dependency.key() + ", which is held"));
            }
        }
        return obstacles;
    }

    private Optional<Obstacle> soaking(GateRules gate, Waiting waiting) {
        String demand = demand(gate, selected.unit(), waiting.version().revision());
        Instant due = Instant.MIN;
        for (SubjectKey key : gate.soaksIn(selected.unit())) {
            Unit other = peers.find(key).orElse(null);
            Instant reached = waiting.reached().get(key.toString());
            if (other == null || reached == null || !isWatched(other)) {
                String state = other == null
                        ? "does not exist"
                        : reached == null ? "is not healthy at it yet" : "is suspended or blocked";
                return Optional.of(Obstacle.of(
                        HeldReasons.SOAKING, gate, demand + ", and " + key + " " + state, Optional.empty()));
            }
            due = Collections.max(List.of(due, reached.plus(gate.healthyFor())));
        }
        return Optional.of(due)
                .filter(now::isBefore)
                .map(time -> Obstacle.of(
                        HeldReasons.SOAKING,
                        gate,
                        demand + ", which is at " + time.truncatedTo(ChronoUnit.SECONDS),
                        Optional.of(time)));
    }

    static String demand(GateRules gate, Unit unit, String revision) {
        return "waits until "
                + gate.soaksIn(unit).stream().map(SubjectKey::toString).collect(Collectors.joining(" and "))
                + " has run " + revision + " healthy for " + Durations.format(gate.healthyFor());
    }

    /** Whether a failure of it would be noticed. */
    public static boolean isWatched(Unit other) {
        return !other.suspended() && UnitLedger.of(other).run().phase() != UnitLedger.Phase.BLOCKED;
    }

    /** The units that this one needs, which are ready, but not with the revision or the spec that they have been given. */
    public List<Unit> heldDependencies() {
        return selected.unit().isMarkedForDeletion()
                        || selected.unit().dependencies().isEmpty()
                ? List.of()
                : DependencyGraph.needs(selected.unit(), peers).stream()
                        .sorted(Comparator.comparing(SubjectKey::toString))
                        .flatMap(key -> peers.find(key).stream())
                        .filter(other -> !other.key().equals(selected.unit().key())
                                && other.isHeldBack()
                                && (inStepWith(other) || other.isBehindItsSpec()))
                        .toList();
    }

    private boolean inStepWith(Unit other) {
        Unit unit = selected.unit();
        return unit.keepsStepWithDependencies()
                && other.getKind().equals(unit.getKind())
                && other.sourceKey().equals(unit.sourceKey());
    }
}
