package io.millrace.audit.history;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/** The sources and units at one time, and what ties them together. */
public final class Fleet {
    private final Map<String, SubjectFold> folds = new TreeMap<>();
    private final Map<String, UnitState> units = new TreeMap<>();
    private final Map<String, SourceState> sources = new TreeMap<>();

    /** For each subject, those that cannot go on without it. */
    private final Map<String, Set<String>> waiters = new HashMap<>();

    Fleet(List<SubjectFold> all) {
        Map<String, String> byUid = new HashMap<>();
        for (SubjectFold fold : all) {
            String subject = fold.subject();
            folds.put(subject, fold);
            fold.unit().ifPresent(unit -> units.put(subject, unit.state(subject, false)));
            fold.source().ifPresent(source -> {
                sources.put(subject, source.state(subject));
                byUid.put(source.uid, subject);
            });
        }
        for (SubjectFold fold : all) {
            fold.source()
                    .map(source -> byUid.get(source.upstream))
                    .ifPresent(upstream -> link(upstream, fold.subject()));
        }
        for (UnitState unit : units.values()) {
            Stream.of(
                            unit.sources(),
                            unit.waitsFor(),
                            unit.health() == UnitHealth.BLOCKED ? unit.dependsOn() : List.<String>of())
                    .flatMap(List::stream)
                    .forEach(needed -> link(needed, unit.subject()));
        }
    }

    /** By name, and without their objects. */
    public List<UnitState> units() {
        return List.copyOf(units.values());
    }

    /** By name. */
    public List<UnitState> unitsWithObjects() {
        return units.keySet().stream()
                .flatMap(subject -> withObjects(subject).stream())
                .toList();
    }

    public Optional<UnitState> withObjects(String subject) {
        return fold(subject).flatMap(SubjectFold::unit).map(unit -> unit.state(subject, true));
    }

    /** By name. */
    public List<SourceState> sources() {
        return List.copyOf(sources.values());
    }

    Optional<UnitState> unit(String subject) {
        return Optional.ofNullable(units.get(subject));
    }

    Optional<SourceState> source(String subject) {
        return Optional.ofNullable(sources.get(subject));
    }

    /** Those that were deleted too. */
    Collection<SubjectFold> folds() {
        return folds.values();
    }

    Optional<SubjectFold> fold(String subject) {
        return Optional.ofNullable(folds.get(subject));
    }

    /** The units that wait for a subject, directly or not. For a source, those that use it too. */
    List<String> behind(String subject) {
        Set<String> found = new TreeSet<>();
        Deque<String> open = new ArrayDeque<>(List.of(subject));
        for (String next = open.poll(); next != null; next = open.poll()) {
            waiters.getOrDefault(next, Set.of()).stream().filter(found::add).forEach(open::add);
        }
        return found.stream()
                .filter(other -> units.containsKey(other) && !other.equals(subject))
                .toList();
    }

    /** The subjects that a unit waits for in turn, down to the first that has trouble of its own or does not exist. */
    List<String> chainFrom(String subject) {
        List<String> chain = new ArrayList<>();
        for (Optional<String> next = Optional.of(subject); next.isPresent(); ) {
            chain.add(next.get());
            next = unit(next.get()).stream()
                    .flatMap(unit -> unit.waitsFor().stream())
                    .filter(other -> !chain.contains(other) && !isWell(other))
                    .findFirst();
        }
        return chain.subList(1, chain.size());
    }

    /** The failed units that a unit waits for, directly or not, and that wait for no other. */
    List<UnitState> failuresBelow(UnitState top) {
        List<UnitState> found = new ArrayList<>();
        Set<String> seen = new HashSet<>(Set.of(top.subject()));
        Deque<UnitState> open = new ArrayDeque<>(List.of(top));
        for (UnitState next = open.poll(); next != null; next = open.poll()) {
            List<UnitState> below = next.waitsFor().stream()
                    .flatMap(other -> unit(other).stream())
                    .filter(other -> other.health() != UnitHealth.READY)
                    .toList();
            below.stream().filter(other -> seen.add(other.subject())).forEach(open::add);
            if (below.isEmpty() && next.health().isFailure() && !next.equals(top)) {
                found.add(next);
            }
        }
        return found;
    }

    boolean exists(String subject) {
        return units.containsKey(subject) || sources.containsKey(subject);
    }

    boolean isSuspended(String subject) {
        return unit(subject)
                .map(UnitState::suspended)
                .or(() -> source(subject).map(SourceState::suspended))
                .orElse(false);
    }

    private boolean isWell(String subject) {
        return !isSuspended(subject)
                && unit(subject)
                        .map(UnitState::health)
                        .or(() -> source(subject).map(SourceState::health))
                        .filter(UnitHealth.READY::equals)
                        .isPresent();
    }

    private void link(String needed, String waiter) {
        waiters.computeIfAbsent(needed, unused -> new HashSet<>()).add(waiter);
    }
}
