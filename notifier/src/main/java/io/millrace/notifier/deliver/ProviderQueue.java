package io.millrace.notifier.deliver;

import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** What waits for one Provider. A subject's deliveries keep their order, and one that fails holds up only its own subject. */
final class ProviderQueue {
    private final Map<SubjectKey, Map<String, QueuedDelivery>> waiting = new LinkedHashMap<>();
    private final Map<String, QueuedDelivery> repeating = new HashMap<>();

    /** The end of the pause that the Provider asked for. */
    Instant pausedUntil = Instant.EPOCH;

    void add(QueuedDelivery pending) {
        (pending.repeating ? repeating : waiting.computeIfAbsent(pending.event.key(), subject -> new LinkedHashMap<>()))
                .putIfAbsent(pending.delivery.key(), pending);
    }

    boolean remove(SubjectKey subject, String key) {
        Map<String, QueuedDelivery> queue = waiting.getOrDefault(subject, new HashMap<>());
        boolean removed = queue.remove(key) != null;
        if (queue.isEmpty()) {
            waiting.remove(subject);
        }
        return removed;
    }

    void stopRepeating(String key) {
        repeating.remove(key);
    }

    void drop(Predicate<SubjectKey> subjects) {
        waiting.keySet().removeIf(subjects);
        repeating.values().removeIf(pending -> subjects.test(pending.event.key()));
    }

    boolean holds(SubjectKey subject, String alertUid) {
        return waiting.getOrDefault(subject, Map.of()).values().stream()
                .anyMatch(pending -> pending.delivery.alertUid().equals(alertUid));
    }

    /** Of each subject's oldest delivery, the one that is due first. An incident is repeated only when its subject has none. */
    Optional<QueuedDelivery> soonest() {
        return Stream.concat(
                        waiting.values().stream()
                                .map(queue -> queue.values().iterator().next()),
                        repeating.values().stream().filter(pending -> !waiting.containsKey(pending.event.key())))
                .min(Comparator.comparing(pending -> pending.notBefore));
    }
}
