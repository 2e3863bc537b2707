package io.millrace.audit.index;

import com.fasterxml.jackson.annotation.JsonAutoDetect;
import io.millrace.events.Cause;
import io.millrace.schemas.AvroCodec;
import java.time.Instant;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.databind.DeserializationContext;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.SerializationContext;
import tools.jackson.databind.ValueDeserializer;
import tools.jackson.databind.ValueSerializer;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.module.SimpleModule;

/** Writes the state of a fold, field by field, and reads it back. */
final class Snapshots {
    private static final JsonMapper JSON = JsonMapper.builder()
            .changeDefaultVisibility(visible -> visible.withFieldVisibility(JsonAutoDetect.Visibility.ANY)
                    .withIsGetterVisibility(JsonAutoDetect.Visibility.NONE))
            .enable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .addModule(new SimpleModule()
                    .addSerializer(Instant.class, new ValueSerializer<Instant>() {
                        @Override
                        public void serialize(Instant time, JsonGenerator out, SerializationContext context) {
                            out.writeNumber(time.toEpochMilli());
                        }
                    })
                    .addDeserializer(Instant.class, new ValueDeserializer<Instant>() {
                        @Override
                        public Instant deserialize(JsonParser in, DeserializationContext context) {
                            return Instant.ofEpochMilli(in.getLongValue());
                        }
                    })
                    .addSerializer(Cause.class, new ValueSerializer<Cause>() {
                        @Override
                        public void serialize(Cause cause, JsonGenerator out, SerializationContext context) {
                            out.writeBinary(AvroCodec.encode(cause));
                        }
                    })
                    .addDeserializer(Cause.class, new ValueDeserializer<Cause>() {
                        @Override
                        public Cause deserialize(JsonParser in, DeserializationContext context) {
                            return (Cause) AvroCodec.decode(Cause.getClassSchema(), in.getBinaryValue(), 0);
                        }
                    }))
            .build();

    private Snapshots() {}

    static byte[] write(Object state) {
        return JSON.writeValueAsBytes(state);
    }

    static <T> T read(byte[] bytes, Class<T> type) {
        return JSON.readValue(bytes, type);
    }
}
