package io.millrace.platform.resource;

import static java.util.stream.Collectors.toUnmodifiableSet;

import io.fabric8.kubernetes.api.model.ManagedFieldsEntry;
import io.millrace.platform.text.Json;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Who made a generation of a resource's spec. Kubernetes records who set a field, and not who removed one. So an edit that
 * leaves no new entry in {@code managedFields} has no manager, lest the one before it be blamed.
 *
 * @param latest the time of the newest entry that has been seen
 * @param writers the managers whose entries have that time
 * @param size how many fields the spec has
 */
public record SpecEdit(
        String uid, long generation, Optional<String> manager, Instant latest, Set<String> writers, int size) {
    /** Entries are timed to the second, so one this young may stand for two edits. */
    private static final Duration RECENT = Duration.ofSeconds(10);

    public static SpecEdit of(Managed resource, @Nullable SpecEdit known, Instant now) {
        SpecEdit last = known != null && known.uid.equals(resource.uid()) ? known : null;
        Instant time = latest(resource, "f:spec");
        Set<String> writers = entries(resource, "f:spec")
                .filter(entry -> timeOf(entry).equals(time))
                .map(ManagedFieldsEntry::getManager)
                .collect(toUnmodifiableSet());
        if (last != null && last.generation == resource.generation()) {
            return last.seeing(resource, last.manager, time, writers, last.size);
        }
        int size = size(Json.tree(resource).path("spec"));
        if (last != null) {
            return last.seeing(resource, last.editor(time, writers, size, now), time, writers, size);
        }
        // After a restart, only an entry that is newer than status is sure to be of an edit not yet announced.
        boolean sure = resource.generation() == 1
                || resource.condition(Conditions.LEDGER).isEmpty()
                || time.isAfter(latest(resource, "f:status"));
        return new SpecEdit(
                resource.uid(),
                resource.generation(),
                sure ? only(writers.stream()) : Optional.empty(),
                time,
                writers,
                size);
    }

    private Optional<String> editor(Instant time, Set<String> names, int newSize, Instant now) {
        if (!time.equals(latest)) {
            return time.isAfter(latest) ? only(names.stream()) : Optional.empty();
        }
        if (!writers.containsAll(names)) {
            return only(names.stream().filter(name -> !writers.contains(name)));
        }
        return now.isBefore(time.plus(RECENT)) && newSize >= size ? only(names.stream()) : Optional.empty();
    }

    private SpecEdit seeing(Managed resource, Optional<String> editor, Instant time, Set<String> names, int newSize) {
        return time.isBefore(latest)
                ? new SpecEdit(uid, resource.generation(), editor, latest, writers, newSize)
                : new SpecEdit(uid, resource.generation(), editor, time, names, newSize);
    }

    /** Nothing tells the order of two managers within one second. */
    private static Optional<String> only(Stream<String> managers) {
        List<String> all = managers.toList();
        return all.size() == 1 ? Optional.of(all.get(0)) : Optional.empty();
    }

    private static int size(JsonNode node) {
        return 1 + node.valueStream().mapToInt(SpecEdit::size).sum();
    }

    private static Instant latest(Managed resource, String part) {
        return entries(resource, part)
                .map(SpecEdit::timeOf)
                .max(Comparator.naturalOrder())
                .orElse(Instant.EPOCH);
    }

    private static Stream<ManagedFieldsEntry> entries(Managed resource, String part) {
        return resource.getMetadata().getManagedFields().stream()
                .filter(entry -> entry.getFieldsV1() != null
                        && entry.getFieldsV1().getAdditionalProperties().containsKey(part));
    }

    private static Instant timeOf(ManagedFieldsEntry entry) {
        return entry.getTime() == null ? Instant.EPOCH : Instant.parse(entry.getTime());
    }
}
