package io.millrace.e2e.simulation;

import io.millrace.audit.History;
import io.millrace.audit.Replay;
import io.millrace.audit.history.ReplayedTimelines;
import io.millrace.audit.history.Timelines;
import io.millrace.audit.history.UnitState;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Instant;
import java.util.List;

/** A history whose events are in a list. */
public record ListedHistory(List<Event> events) implements History {
    public Timelines timelines() {
        return new ReplayedTimelines(this);
    }

    /** The units after all the events. */
    public List<UnitState> units() {
        try {
            return timelines().at(key -> true, Instant.MAX).unitsWithObjects();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void read(Replay.Sink sink) {
        events.forEach(event -> sink.record(null, event));
    }

    @Override
    public void close() {}
}
