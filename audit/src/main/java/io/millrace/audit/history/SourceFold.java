package io.millrace.audit.history;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Cause;
import io.millrace.events.RevisionChanged;
import io.millrace.events.SourceChanged;
import io.millrace.events.SourceFailed;
import io.millrace.events.SourceRecovered;
import io.millrace.events.SourceRemoved;
import io.millrace.events.UnitChange;
import io.millrace.schemas.Causes;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Follows one source through its events. */
final class SourceFold {
    /** How many of a source's latest revisions an overview lists. */
    static final int REVISIONS_KEPT = 30;

    String uid = "";
    boolean removed;

    /** The UID of the source that this one is made from; empty if there is none. */
    String upstream = "";

    /** When its latest revisions came, oldest first. */
    List<Instant> arrivals = new ArrayList<>();

    private @Nullable String revision;
    private @Nullable Cause newest;
    private @Nullable Cause blamed;
    private boolean suspended;
    private UnitHealth health = UnitHealth.PENDING;
    private String reason = "";
    private String message = "";
    private Instant since = Instant.EPOCH;

    void accept(Event event) {
        if (!event.subject().getUid().equals(uid)) {
            uid = event.subject().getUid();
            revision = null;
            suspended = false;
            health = UnitHealth.PENDING;
            since = event.time();
        }
        removed = event.payload() instanceof SourceRemoved;
        if (event.payload() instanceof RevisionChanged changed) {
            revision = changed.getRevision();
            newest = changed.getCommits().stream()
                    .findFirst()
                    .map(commit -> new Cause(
                            event.id(), event.time(), List.of(Causes.refTo(commit)), false, List.of(), List.of()))
                    .orElse(null);
            // A source's ids are its UID and a number.
            upstream = requireNonNullElse(event.causedBy(), "").replaceFirst("\\.[0-9]+$", "");
            arrivals.add(event.time());
            arrivals.subList(0, Math.max(0, arrivals.size() - REVISIONS_KEPT)).clear();
            become(UnitHealth.READY, "Succeeded", "", event);
        } else if (event.payload() instanceof SourceRecovered recovered) {
            revision = recovered.getRevision();
            become(UnitHealth.READY, recovered.getReason(), "", event);
        } else if (event.payload() instanceof SourceFailed failed) {
            blamed = failed.getCause();
            become(UnitHealth.FAILED, failed.getReason(), failed.getMessage(), event);
        } else if (event.payload() instanceof SourceChanged changed) {
            suspended = changed.getChange() == UnitChange.SUSPENDED
                    || (suspended && changed.getChange() != UnitChange.RESUMED);
        }
    }

    SourceState state(String subject) {
        return new SourceState(
                subject,
                health,
                reason,
                message,
                since,
                suspended,
                revision,
                health == UnitHealth.FAILED ? blamed : newest);
    }

    private void become(UnitHealth next, String why, String words, Event event) {
        since = next == health ? since : event.time();
        health = next;
        reason = why;
        message = words;
    }
}
