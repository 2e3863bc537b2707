package io.millrace.schemas.serde;

import io.millrace.schemas.Event;
import org.apache.avro.specific.SpecificRecordBase;

/** Reads and writes the values of the log's four topics. */
public final class EventSerde extends RecordSerde<Event> {
    @Override
    SpecificRecordBase toRecord(Event event) {
        return event.value();
    }

    @Override
    Event fromRecord(SpecificRecordBase record) {
        return Event.open(record);
    }
}
