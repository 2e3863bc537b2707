package io.millrace.reconciler.unit.decide;

import io.fabric8.kubernetes.api.model.ManagedFieldsEntry;
import io.millrace.platform.resource.Unit;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Who made a generation of a unit's spec. Kubernetes records who set a field, and not who removed one. So an edit that
 * leaves no new entry in {@code managedFields} has no manager, lest the one before it be blamed.
 *
 * @param latest the time of the newest entry that has been seen
 */
public record SpecEdit(String uid, long generation, Optional<String> manager, Instant latest) {
    /** Entries are timed to the second, so one this young may stand for two edits. */
    private static final Duration RECENT = Duration.ofSeconds(10);

    public static SpecEdit of(Unit unit, @Nullable SpecEdit known, Instant now) {
        Optional<ManagedFieldsEntry> newest = unit.getMetadata().getManagedFields().stream()
                .filter(entry -> entry.getFieldsV1() != null
                        && entry.getFieldsV1().getAdditionalProperties().containsKey("f:spec"))
                // Of two managers in one second, the later in the list is the likelier.
                .reduce((earlier, later) -> timeOf(earlier).isAfter(timeOf(later)) ? earlier : later);
        Instant time = newest.map(SpecEdit::timeOf).orElse(Instant.EPOCH);
        Optional<String> manager = newest.map(ManagedFieldsEntry::getManager);
        if (known == null || !known.uid.equals(unit.uid())) {
            return new SpecEdit(unit.uid(), unit.generation(), manager, time);
        }
        boolean newer = time.isAfter(known.latest);
        if (known.generation == unit.generation()) {
            manager = known.manager;
        } else if (!newer && !(time.equals(known.latest) && now.isBefore(time.plus(RECENT)))) {
            manager = Optional.empty();
        }
        return new SpecEdit(unit.uid(), unit.generation(), manager, newer ? time : known.latest);
    }

    private static Instant timeOf(ManagedFieldsEntry entry) {
        return entry.getTime() == null ? Instant.EPOCH : Instant.parse(entry.getTime());
    }
}
