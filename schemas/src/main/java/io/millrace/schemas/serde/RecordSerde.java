package io.millrace.schemas.serde;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.schemas.ReleasedSchemas;
import java.util.Map;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/** What both serdes share: Confluent's wire format, the fingerprint header, and null for a tombstone. */
abstract class RecordSerde<T> implements Serde<T> {
    private final AvroSerializer writer = new AvroSerializer();
    private final AvroDeserializer reader = new AvroDeserializer();

    abstract SpecificRecordBase toRecord(T value);

    abstract T fromRecord(SpecificRecordBase record);

    /** Takes Confluent's settings. Reading what a known release wrote needs none. */
    @Override
    public void configure(Map<String, ?> configs, boolean isKey) {
        reader.configure(configs, isKey);
        if (configs.get(RegistryClient.URL_SETTING) != null) {
            writer.configure(configs, isKey);
        }
    }

    @Override
    public Serializer<T> serializer() {
        return new Serializer<>() {
            @Override
            public byte @Nullable [] serialize(String topic, @Nullable T value) {
                return serialize(topic, new RecordHeaders(), value);
            }

            @Override
            public byte @Nullable [] serialize(String topic, Headers headers, @Nullable T value) {
                if (value == null) {
                    return null;
                }
                SpecificRecordBase record = toRecord(value);
                // Streams hands on the headers of the record that was read, which an older release may have written.
                headers.remove(ReleasedSchemas.HEADER)
                        .add(
                                ReleasedSchemas.HEADER,
                                ReleasedSchemas.fingerprint(record.getSchema()).getBytes(UTF_8));
                return writer.serialize(topic, record);
            }
        };
    }

    @Override
    public Deserializer<T> deserializer() {
        return new Deserializer<>() {
            @Override
            public @Nullable T deserialize(String topic, byte @Nullable [] data) {
                return deserialize(topic, new RecordHeaders(), data);
            }

            @Override
            public @Nullable T deserialize(String topic, Headers headers, byte @Nullable [] data) {
                SpecificRecordBase record = reader.deserialize(topic, headers, data);
                try {
                    return record == null ? null : fromRecord(record);
                } catch (IllegalArgumentException e) {
                    throw new SerializationException(e.getMessage(), e);
                }
            }
        };
    }
}
