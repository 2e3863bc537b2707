package io.millrace.healthchecker;

import io.millrace.platform.log.EventLog;
import io.millrace.platform.log.Publisher;
import io.millrace.schemas.Event;
import java.io.IOException;

/** The readiness topic, as the poller writes it. */
interface VerdictLog {
    /** The name of the cluster, for the envelope. */
    String cluster();

    /** Throws while a verdict could not be recorded. */
    void requireAvailable();

    void publish(Event verdict) throws IOException, InterruptedException;

    static VerdictLog on(EventLog log, Publisher publisher) {
        return new VerdictLog() {
            @Override
            public String cluster() {
                return publisher.cluster();
            }

            @Override
            public void requireAvailable() {
                log.requireAvailable();
            }

            @Override
            public void publish(Event verdict) throws IOException, InterruptedException {
                publisher.publish(verdict);
            }
        };
    }
}
