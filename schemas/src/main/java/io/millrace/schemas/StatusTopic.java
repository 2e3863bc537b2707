package io.millrace.schemas;

import io.millrace.events.SubjectStatus;
import org.apache.avro.Schema;

/** The compacted topic that holds the present state of each source and unit. It is keyed by {@link SubjectKey}, and is no part of the log. */
public final class StatusTopic {
    public static final String SHORT_NAME = "status";

    private StatusTopic() {}

    /** The name in Kafka, such as {@code millrace.status}. */
    public static String nameUnder(String prefix) {
        return prefix + "." + SHORT_NAME;
    }

    /** The current schema of its values. */
    public static Schema schema() {
        return SubjectStatus.getClassSchema();
    }
}
