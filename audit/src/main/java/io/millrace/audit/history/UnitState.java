package io.millrace.audit.history;

import io.millrace.audit.Summaries;
import io.millrace.events.ObjectChanged;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A unit at one time.
 *
 * @param since when it came to this health
 * @param changed the time of its last event
 * @param revision what it last applied in full
 * @param attempted what it last tried to apply
 */
public record UnitState(
        String subject,
        UnitHealth health,
        String reason,
        String message,
        Instant since,
        Instant changed,
        boolean suspended,
        @Nullable String revision,
        @Nullable String attempted,
        List<String> sources,
        List<String> dependsOn,
        List<String> images,
        List<AppliedObject> objects) {

    UnitState withoutObjects() {
        return new UnitState(
                subject, health, reason, message, since, changed, suspended, revision, attempted, sources, dependsOn,
                images, List.of());
    }

    /** An object of the unit. {@code object} is {@code Kind/namespace/name}, or {@code Kind/name}. */
    public record AppliedObject(
            String object,
            String group,
            @Nullable String uid,
            @Nullable String digest,
            List<String> images) {
        static AppliedObject of(ObjectChanged changed) {
            return new AppliedObject(
                    Summaries.name(changed.getObject()),
                    changed.getObject().getGroup(),
                    changed.getUid(),
                    changed.getContentDigest(),
                    List.copyOf(changed.getImages()));
        }

        String id() {
            return object + " " + group;
        }
    }
}
