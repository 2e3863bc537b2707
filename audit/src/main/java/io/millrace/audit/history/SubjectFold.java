package io.millrace.audit.history;

import static java.util.Objects.requireNonNullElseGet;

import io.millrace.audit.RecentIds;
import io.millrace.events.ObjectChanged;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.nio.ByteBuffer;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Follows one source or unit through its events, and through its deletions. An index stores its fields, and those of its parts. */
public final class SubjectFold {
    /** A service repeats only its latest events. */
    private static final int IDS_KEPT = 64;

    private String subject = "";
    private byte[] recentIds = new byte[IDS_KEPT * Long.BYTES];
    private int nextId;
    private @Nullable UnitFold unit;
    private @Nullable SourceFold source;

    /** For Jackson. */
    SubjectFold() {}

    public SubjectFold(SubjectKey key) {
        subject = key.toString();
    }

    /** Returns false for a repeat. */
    public boolean accept(Event event) {
        if (isRepeat(event.id())) {
            return false;
        }
        if (event.topic() == Topic.REVISIONS) {
            source = requireNonNullElseGet(source, SourceFold::new);
            source.accept(event);
        } else if (unit != null && unit.uid.equals(event.subject().getUid())) {
            // A verdict can trail the deletion of its unit, and so can the word of an owner that was paused.
            if (!unit.deleted || unit.startsAfresh(event)) {
                unit.accept(event);
            }
        } else if (event.topic() == Topic.APPLIES) {
            unit = new UnitFold(event);
            unit.accept(event);
        }
        return true;
    }

    public String subject() {
        return subject;
    }

    /** Empty for a source, and for a unit that does not exist. */
    Optional<UnitFold> unit() {
        return Optional.ofNullable(unit).filter(known -> !known.deleted);
    }

    /** Empty for a unit, and for a source that does not exist. */
    Optional<SourceFold> source() {
        return Optional.ofNullable(source).filter(known -> !known.removed);
    }

    /** The way of the unit's last change, which may have been its deletion. */
    Optional<Rollout> rollout() {
        return Optional.ofNullable(unit).map(known -> known.rollouts.current);
    }

    /** The change that a write belongs to; empty if it had been applied before. */
    Optional<Rollout> rolloutOf(ObjectChanged write) {
        return rollout().filter(rollout -> rollout.applied == null && Rollout.isWrite(write.getAction()));
    }

    private boolean isRepeat(String id) {
        long hash = RecentIds.hash(id);
        ByteBuffer ids = ByteBuffer.wrap(recentIds);
        for (int at = 0; at < recentIds.length; at += Long.BYTES) {
            if (ids.getLong(at) == hash) {
                return true;
            }
        }
        ids.putLong(nextId * Long.BYTES, hash);
        nextId = (nextId + 1) % IDS_KEPT;
        return false;
    }
}
