package io.millrace.audit.history;

import io.millrace.schemas.Event;
import java.util.List;
import java.util.function.Consumer;

/** Takes events in causal order, and then gives its answer as rows. */
public interface Query<R> extends Consumer<Event> {
    /**
     * The rows. It is called once.
     *
     * @throws IllegalArgumentException with the reason, if the history holds nothing that the query names
     */
    List<R> answer();
}
