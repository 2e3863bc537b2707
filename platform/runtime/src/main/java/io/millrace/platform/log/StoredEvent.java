package io.millrace.platform.log;

import io.millrace.schemas.AvroCodec;
import io.millrace.schemas.Event;
import io.millrace.schemas.ReleasedSchemas;
import io.millrace.schemas.Topic;
import java.util.Arrays;
import java.util.Base64;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.kafka.common.errors.SerializationException;

/** An event as text, for a status or a state store: the schema's fingerprint, a colon, and Avro in base64. */
public final class StoredEvent {
    private static final Map<Topic, String> FINGERPRINTS = Arrays.stream(Topic.values())
            .collect(
                    Collectors.toUnmodifiableMap(topic -> topic, topic -> ReleasedSchemas.fingerprint(topic.schema())));

    private StoredEvent() {}

    public static String write(Event event) {
        return FINGERPRINTS.get(event.topic()) + ":"
                + Base64.getEncoder().encodeToString(AvroCodec.encode(event.value()));
    }

    /** The event; empty when the text is damaged or comes from a later release. */
    public static Optional<Event> read(String text) {
        int colon = text.indexOf(':');
        try {
            return ReleasedSchemas.find(text.substring(0, Math.max(colon, 0)))
                    .map(schema -> Event.open(
                            AvroCodec.decode(schema, Base64.getDecoder().decode(text.substring(colon + 1)), 0)));
        } catch (IllegalArgumentException | SerializationException e) {
            return Optional.empty();
        }
    }
}
