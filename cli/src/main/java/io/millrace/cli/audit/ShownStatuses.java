package io.millrace.cli.audit;

import io.millrace.events.SubjectStatus;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** What a watcher has been told. A topic that is replaced has no tombstones for what was deleted meanwhile. */
final class ShownStatuses {
    private final Map<String, SubjectStatus> shown = new HashMap<>();
    private Set<String> missed = Set.of();

    /** Takes note of a status, or of a deletion, and returns whether it is news. */
    boolean add(String key, Optional<SubjectStatus> status) {
        return !status.equals(
                Optional.ofNullable(status.isPresent() ? shown.put(key, status.get()) : shown.remove(key)));
    }

    /** The whole topic as changes. A new topic takes a while to fill, so a subject is deleted once it has been missed twice. */
    Map<String, Optional<SubjectStatus>> changesTo(Map<String, SubjectStatus> all) {
        Map<String, Optional<SubjectStatus>> changes = new TreeMap<>();
        Set<String> absent = new HashSet<>(shown.keySet());
        absent.removeAll(all.keySet());
        absent.stream().filter(missed::contains).forEach(key -> changes.put(key, Optional.empty()));
        missed = absent;
        all.forEach((key, status) -> changes.put(key, Optional.of(status)));
        return changes;
    }
}
