package io.millrace.reconciler.run;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.compare.ObjectRecords;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Publishes a run's changes of objects. */
final class Journal {
    private final Recorder<?> recorder;
    private final RunEvents events;
    private final ObjectRecords records;
    private final Trial trial;

    Journal(Recorder<?> recorder, RunEvents events, ObjectRecords records, Trial trial) {
        this.trial = trial;
        this.recorder = recorder;
        this.events = events;
        this.records = records;
    }

    Trial trial() {
        return trial;
    }

    ObjectRecords records() {
        return records;
    }

    /** Returns once Kafka has them, so that no further write is made without a record of this one. */
    void publish(List<ObjectChanged> changes) throws IOException, InterruptedException {
        recorder.publish(changes.stream().map(events::changed).toList());
    }

    void gone(Action action, ObjectId id, Optional<JsonNode> live, Optional<String> why)
            throws IOException, InterruptedException {
        publish(List.of(records.gone(action, id, live, why)));
    }

    boolean wrote() {
        return events.wrote();
    }
}
