package io.millrace.reconciler.unit;

import io.millrace.schemas.Event;
import java.io.IOException;
import java.util.List;

/** The topic that runs are recorded in. */
public interface RunLog {
    /** Changes when the log loses its history. */
    String id();

    /** The name of the cluster, for the envelope. */
    String cluster();

    /** Throws if nothing could be recorded now. */
    void requireAvailable();

    /** Returns once the log has them all. */
    void publish(List<Event> events) throws IOException, InterruptedException;
}
