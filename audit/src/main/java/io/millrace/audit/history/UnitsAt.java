package io.millrace.audit.history;

import io.millrace.audit.EventFilter;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.util.List;

/** Each unit as it was at a time. With a filter that starts at some time, only those that changed since. */
public final class UnitsAt implements Query<UnitState> {
    private final SubjectStates subjects = new SubjectStates();
    private final EventFilter filter;
    private final Instant since;

    public UnitsAt(EventFilter filter, Instant time) {
        this.filter = filter.upTo(time);
        this.since = filter.since();
    }

    @Override
    public void accept(Event event) {
        if (filter.covers(event)) {
            subjects.accept(event);
        }
    }

    @Override
    public List<UnitState> answer() {
        return subjects.units().stream()
                .filter(unit -> !unit.changed().isBefore(since))
                .toList();
    }
}
