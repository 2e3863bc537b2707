package io.millrace.reconciler.unit.decide;

import static java.util.stream.Collectors.toUnmodifiableSet;

import io.fabric8.kubernetes.api.model.ManagedFieldsEntry;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Who made a generation of a unit's spec. Kubernetes records who set a field, and not who removed one. So an edit that
 * leaves no new entry in {@code managedFields} has no manager, lest the one before it be blamed.
 *
 * @param latest the time of the newest entry that has been seen
 * @param fields the paths in the spec that have a manager
 */
public record SpecEdit(String uid, long generation, Optional<String> manager, Instant latest, Set<String> fields) {
    /** Entries are timed to the second, so one this young may stand for two edits. */
    private static final Duration RECENT = Duration.ofSeconds(10);

    private static final String SPEC = "f:spec";

    public static SpecEdit of(Unit unit, @Nullable SpecEdit known, Instant now) {
        List<ManagedFieldsEntry> entries = entries(unit, SPEC).toList();
        // Of two managers in one second, the later in the list is the likelier.
        Optional<ManagedFieldsEntry> newest =
                entries.stream().reduce((earlier, later) -> timeOf(earlier).isAfter(timeOf(later)) ? earlier : later);
        Instant time = newest.map(SpecEdit::timeOf).orElse(Instant.EPOCH);
        Optional<String> manager = newest.map(ManagedFieldsEntry::getManager);
        Set<String> fields = entries.stream()
                .flatMap(entry ->
                        paths("", entry.getFieldsV1().getAdditionalProperties().get(SPEC)))
                .collect(toUnmodifiableSet());
        if (known == null || !known.uid.equals(unit.uid())) {
            // After a restart, only an entry that is newer than status is sure to be of an edit not yet announced.
            boolean sure = UnitLedger.of(unit).seenGeneration() == 0
                    || entries(unit, "f:status").allMatch(status -> time.isAfter(timeOf(status)));
            return new SpecEdit(unit.uid(), unit.generation(), sure ? manager : Optional.empty(), time, fields);
        }
        boolean newer = time.isAfter(known.latest);
        boolean again =
                time.equals(known.latest) && now.isBefore(time.plus(RECENT)) && fields.containsAll(known.fields);
        if (known.generation == unit.generation()) {
            manager = known.manager;
        } else if (!newer && !again) {
            manager = Optional.empty();
        }
        return new SpecEdit(unit.uid(), unit.generation(), manager, newer ? time : known.latest, fields);
    }

    private static Stream<ManagedFieldsEntry> entries(Unit unit, String part) {
        return unit.getMetadata().getManagedFields().stream()
                .filter(entry -> entry.getFieldsV1() != null
                        && entry.getFieldsV1().getAdditionalProperties().containsKey(part));
    }

    private static Stream<String> paths(String path, @Nullable Object node) {
        return node instanceof Map<?, ?> children && !children.isEmpty()
                ? children.entrySet().stream().flatMap(child -> paths(path + "/" + child.getKey(), child.getValue()))
                : Stream.of(path);
    }

    private static Instant timeOf(ManagedFieldsEntry entry) {
        return entry.getTime() == null ? Instant.EPOCH : Instant.parse(entry.getTime());
    }
}
