package io.millrace.reconciler.memory;

import io.millrace.reconciler.unit.RunLog;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** All topics as one list, in the order of publishing. */
public final class MemoryLog {
    public static final String CLUSTER = "test";

    private final List<Event> events = new ArrayList<>();
    private int wipes;

    /** A view that follows the log. */
    public List<Event> events() {
        return Collections.unmodifiableList(events);
    }

    public <P> List<P> payloads(Class<P> type) {
        return events.stream()
                .map(Event::payload)
                .filter(type::isInstance)
                .map(type::cast)
                .toList();
    }

    public String id() {
        return "log-" + wipes;
    }

    public void add(Event event) {
        events.add(event);
    }

    /** The log loses its history. */
    public void wipe() {
        events.clear();
        wipes++;
    }

    /** The log as one client reaches it. */
    public RunLog client(Request.Interceptor interceptor) {
        return new RunLog() {
            @Override
            public String id() {
                return MemoryLog.this.id();
            }

            @Override
            public String cluster() {
                return CLUSTER;
            }

            @Override
            public void requireAvailable() {}

            @Override
            public void publish(List<Event> news) throws IOException {
                interceptor.before(Request.PUBLISH);
                events.addAll(news);
            }
        };
    }
}
