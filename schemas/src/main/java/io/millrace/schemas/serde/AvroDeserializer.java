package io.millrace.schemas.serde;

import io.millrace.schemas.AvroCodec;
import io.millrace.schemas.ReleasedSchemas;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/**
 * Reads an envelope from Confluent's wire format. It asks the registry only for a record whose fingerprint header
 * names no released schema.
 */
public final class AvroDeserializer implements Deserializer<SpecificRecordBase> {
    private final Map<Integer, Schema> schemas = new ConcurrentHashMap<>();
    private @Nullable RegistryClient registry;

    @Override
    public void configure(Map<String, ?> configs, boolean isKey) {
        registry = configs.get(RegistryClient.URL_SETTING) == null ? null : new RegistryClient(configs);
    }

    @Override
    public @Nullable SpecificRecordBase deserialize(String topic, byte @Nullable [] data) {
        return deserialize(topic, new RecordHeaders(), data);
    }

    @Override
    public @Nullable SpecificRecordBase deserialize(String topic, Headers headers, byte @Nullable [] data) {
        if (data == null) {
            return null;
        }
        if (data.length < AvroSerializer.PREFIX_LENGTH || data[0] != AvroSerializer.MAGIC) {
            throw new SerializationException("it is not in Confluent's wire format");
        }
        return AvroCodec.decode(writerOf(topic, headers, data), data, AvroSerializer.PREFIX_LENGTH);
    }

    /** The schema that a value in the wire format was written with. */
    public Schema writerOf(String topic, Headers headers, byte[] data) {
        return ReleasedSchemas.namedBy(headers)
                .orElseGet(() -> registered(ByteBuffer.wrap(data).getInt(1), topic));
    }

    private Schema registered(int id, String topic) {
        RegistryClient client = registry;
        if (client == null) {
            throw new SerializationException("schema " + id + " is not a released one, and no registry is set");
        }
        return schemas.computeIfAbsent(id, unknown -> client.schema(unknown, topic + "-value"));
    }
}
