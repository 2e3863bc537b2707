package io.millrace.schemas;

import io.millrace.events.Subject;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecord;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * An event of any topic, with its envelope opened.
 *
 * @param payload the event's own record, such as a {@code RunFinished}; null for a type newer than this library
 */
public record Event(
        Topic topic,
        String id,
        String type,
        Instant time,
        String cluster,
        Subject subject,
        @Nullable String causedBy,
        @Nullable SpecificRecord payload) {

    static {
        AvroCodec.trustEventClasses();
    }

    /** Wraps a payload for the topic that carries its type. */
    public static Event of(
            String id,
            Instant time,
            String cluster,
            Subject subject,
            @Nullable String causedBy,
            SpecificRecord payload) {
        String type = payload.getSchema().getName();
        Topic topic = Arrays.stream(Topic.values())
                .filter(candidate -> candidate.schema().getField(payloadField(type)) != null)
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException(type + " is not an event"));
        return new Event(topic, id, type, time.truncatedTo(ChronoUnit.MILLIS), cluster, subject, causedBy, payload);
    }

    /**
     * Opens the value of a record.
     *
     * @throws IllegalArgumentException if it is not an envelope, or lacks the payload that its type names
     */
    public static Event open(SpecificRecordBase value) {
        Topic topic = Topic.ofValue(value.getSchema())
                .orElseThrow(
                        () -> new IllegalArgumentException(value.getSchema().getFullName() + " is not an envelope"));
        String type = (String) value.get("type");
        SpecificRecord payload = null;
        Schema.Field field = value.getSchema().getField(payloadField(type));
        if (field != null) {
            if (!(value.get(field.pos()) instanceof SpecificRecord named)) {
                throw new IllegalArgumentException("the envelope lacks its " + type);
            }
            payload = named;
        }
        return new Event(
                topic,
                (String) value.get("id"),
                type,
                (Instant) value.get("time"),
                (String) value.get("cluster"),
                (Subject) value.get("subject"),
                (String) value.get("causedBy"),
                payload);
    }

    /** The value to write to {@link #topic()}. */
    public SpecificRecordBase value() {
        SpecificRecordBase value = topic.emptyValue();
        value.put("id", id);
        value.put("type", type);
        value.put("time", time);
        value.put("cluster", cluster);
        value.put("subject", subject);
        value.put("causedBy", causedBy);
        if (payload != null) {
            value.put(payloadField(type), payload);
        }
        return value;
    }

    public SubjectKey key() {
        return SubjectKey.of(subject);
    }

    /** The envelope's field for a type: {@code runFinished} for {@code RunFinished}. */
    public static String payloadField(String type) {
        return type.isEmpty() ? type : Character.toLowerCase(type.charAt(0)) + type.substring(1);
    }
}
