package io.millrace.audit.history;

import static java.util.Objects.requireNonNull;

import io.millrace.audit.Summaries;
import io.millrace.events.RevisionChanged;
import io.millrace.events.SourceFailed;
import io.millrace.events.SourceRecovered;
import io.millrace.events.SourceRemoved;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** What each unit and source is, after the events that it has been given. */
public final class SubjectStates implements Consumer<Event> {
    /** A source; {@code failure} is null while it can be fetched. */
    public record SourceState(
            String subject,
            @Nullable String revision,
            @Nullable String failure,
            Instant since) {}

    private final Map<SubjectKey, UnitFold> units = new HashMap<>();
    private final Map<SubjectKey, SourceState> sources = new HashMap<>();
    /** The last unit that was deleted under each name. */
    private final Map<SubjectKey, UnitFold> deleted = new HashMap<>();

    @Override
    public void accept(Event event) {
        if (event.topic() == Topic.REVISIONS) {
            sources.compute(event.key(), (key, before) -> next(before, event));
        } else if (event.topic() != Topic.DELIVERIES) {
            units.compute(event.key(), (key, known) -> nextUnit(known, event));
        }
    }

    /** By name. */
    public List<UnitState> units() {
        return units.values().stream()
                .map(UnitFold::state)
                .sorted(Comparator.comparing(UnitState::subject))
                .toList();
    }

    public Optional<UnitState> unit(SubjectKey key) {
        return Optional.ofNullable(units.get(key)).map(UnitFold::state);
    }

    /** By name. */
    public List<SourceState> sources() {
        return sources.values().stream()
                .sorted(Comparator.comparing(SourceState::subject))
                .toList();
    }

    /** Empty for a unit that does not exist. */
    Optional<UnitHealth> health(SubjectKey key) {
        return Optional.ofNullable(units.get(key)).map(unit -> unit.health);
    }

    private @Nullable UnitFold nextUnit(@Nullable UnitFold known, Event event) {
        String uid = event.subject().getUid();
        UnitFold unit = known;
        if (unit == null || !unit.uid.equals(uid)) {
            UnitFold last = deleted.get(event.key());
            boolean ended = last != null && last.uid.equals(uid);
            // A verdict can trail the deletion of its unit, and so can the word of an owner that was paused.
            if (event.topic() == Topic.READINESS
                    || (ended && !requireNonNull(last).startsAfresh(event))) {
                return known;
            }
            unit = ended ? requireNonNull(last) : new UnitFold(event);
        }
        if (unit.accept(event)) {
            return unit;
        }
        deleted.put(event.key(), unit);
        return null;
    }

    private static @Nullable SourceState next(@Nullable SourceState before, Event event) {
        String subject = event.key().toString();
        if (event.payload() instanceof RevisionChanged changed) {
            return new SourceState(subject, changed.getRevision(), null, event.time());
        } else if (event.payload() instanceof SourceRecovered recovered) {
            return new SourceState(subject, recovered.getRevision(), null, event.time());
        } else if (event.payload() instanceof SourceFailed) {
            return new SourceState(
                    subject,
                    before == null ? null : before.revision(),
                    Summaries.of(event),
                    before == null || before.failure() == null ? event.time() : before.since());
        }
        return event.payload() instanceof SourceRemoved ? null : before;
    }
}
