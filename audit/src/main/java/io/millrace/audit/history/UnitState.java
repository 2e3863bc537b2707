package io.millrace.audit.history;

import io.millrace.audit.Summaries;
import io.millrace.events.Cause;
import io.millrace.events.ObjectChanged;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A unit at one time.
 *
 * @param since when it came to this health
 * @param changed the time of its last event
 * @param hold the hold or the rollback that is in force
 * @param decisions who let its last change through
 * @param revision what it last applied in full
 * @param attempted what it last tried to apply
 * @param deleting whether it has been deleted, and has yet to let go of its objects
 * @param cause its last change, or that of the unit below it that keeps it from being ready
 * @param waitsFor the sources and units that keep it from being ready
 */
public record UnitState(
        String subject,
        UnitHealth health,
        String reason,
        String message,
        Instant since,
        Instant changed,
        boolean suspended,
        @Nullable Decided hold,
        List<Decided> decisions,
        @Nullable String revision,
        @Nullable String attempted,
        boolean deleting,
        @Nullable Cause cause,
        List<String> waitsFor,
        List<String> sources,
        List<String> dependsOn,
        List<String> images,
        List<AppliedObject> objects) {

    public UnitState withoutObjects() {
        return new UnitState(
                subject, health, reason, message, since, changed, suspended, hold, decisions, revision, attempted,
                deleting, cause, waitsFor, sources, dependsOn, images, List.of());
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
