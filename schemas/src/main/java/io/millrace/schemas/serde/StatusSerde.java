package io.millrace.schemas.serde;

import io.millrace.events.SubjectStatus;
import org.apache.avro.specific.SpecificRecordBase;

/** Reads and writes the values of the status topic. A tombstone is null. */
public final class StatusSerde extends RecordSerde<SubjectStatus> {
    @Override
    SpecificRecordBase toRecord(SubjectStatus status) {
        return status;
    }

    @Override
    SubjectStatus fromRecord(SpecificRecordBase record) {
        if (record instanceof SubjectStatus status) {
            return status;
        }
        throw new IllegalArgumentException(record.getSchema().getName() + " is not a status");
    }
}
