package io.millrace.healthchecker;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.ObjectId;
import io.millrace.schemas.SubjectKey;
import java.math.BigInteger;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/** Which objects of each unit may have changed since they were read. */
final class Hints {

    /** A hint that may be about any version of its object. */
    static final BigInteger ANY = BigInteger.ZERO;

    private record Made(String runId, Set<ObjectId> objects) {}

    private final Map<SubjectKey, Map<ObjectId, BigInteger>> newest = new HashMap<>();
    private final Map<SubjectKey, Made> made = new HashMap<>();

    synchronized void note(SubjectKey unit, ObjectId id, BigInteger version) {
        newest.computeIfAbsent(unit, unused -> new HashMap<>())
                .merge(id, version, (one, other) -> one.equals(ANY) || other.equals(ANY) ? ANY : one.max(other));
    }

    /** Whether any hint is news. {@code read} gives the version at which an object was last read. */
    synchronized boolean any(SubjectKey unit, Function<ObjectId, BigInteger> read) {
        newest.computeIfPresent(unit, (key, hints) -> {
            hints.entrySet()
                    .removeIf(hint ->
                            !hint.getValue().equals(ANY) && hint.getValue().compareTo(read.apply(hint.getKey())) <= 0);
            return hints.isEmpty() ? null : hints;
        });
        return newest.containsKey(unit);
    }

    synchronized Set<ObjectId> take(SubjectKey unit) {
        return requireNonNullElse(newest.remove(unit), Map.<ObjectId, BigInteger>of())
                .keySet();
    }

    /** A run has made an object that has no health but to exist. */
    synchronized void made(SubjectKey unit, String runId, ObjectId id) {
        made.compute(
                        unit,
                        (key, old) -> old != null && old.runId().equals(runId) ? old : new Made(runId, new HashSet<>()))
                .objects()
                .add(id);
    }

    /** What this run has made. It is given once. */
    synchronized Set<ObjectId> takeMade(SubjectKey unit, String runId) {
        return Optional.ofNullable(made.remove(unit))
                .filter(last -> last.runId().equals(runId))
                .map(Made::objects)
                .orElse(Set.of());
    }

    synchronized void forget(Predicate<SubjectKey> units) {
        newest.keySet().removeIf(units);
        made.keySet().removeIf(units);
    }
}
