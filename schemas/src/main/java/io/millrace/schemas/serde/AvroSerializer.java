package io.millrace.schemas.serde;

import static java.util.Objects.requireNonNull;

import io.millrace.schemas.AvroCodec;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serializer;
import org.jspecify.annotations.Nullable;

/** Writes an envelope in Confluent's wire format: a zero byte, the schema's id in four bytes, then Avro. */
public final class AvroSerializer implements Serializer<Object> {
    static final byte MAGIC = 0;
    static final int PREFIX_LENGTH = 5;

    /** How long an id is used before it is asked for again, which refills a registry that lost its data. */
    private static final long REFRESH_NANOS = Duration.ofMinutes(1).toNanos();

    private record Known(int id, long at) {}

    private final Map<String, Known> ids = new ConcurrentHashMap<>();
    private @Nullable RegistryClient registry;
    private boolean autoRegister;

    @Override
    public void configure(Map<String, ?> configs, boolean isKey) {
        registry = new RegistryClient(configs);
        autoRegister = !"false".equalsIgnoreCase(String.valueOf(configs.get("auto.register.schemas")));
    }

    @Override
    public byte @Nullable [] serialize(String topic, @Nullable Object data) {
        if (data == null) {
            return null;
        }
        if (!(data instanceof SpecificRecordBase value)) {
            throw new SerializationException(data.getClass().getName() + " is not an envelope");
        }
        byte[] body = AvroCodec.encode(value);
        return ByteBuffer.allocate(PREFIX_LENGTH + body.length)
                .put(MAGIC)
                .putInt(schemaId(topic, value.getSchema()))
                .put(body)
                .array();
    }

    /**
     * The id of a topic's schema, which is registered first unless {@code auto.register.schemas} is false.
     *
     * @throws RegistryUnavailableException if the id is not known yet and the registry does not answer
     */
    public int schemaId(String topic, Schema schema) {
        Known known = ids.get(topic);
        if (known != null && System.nanoTime() - known.at() < REFRESH_NANOS) {
            return known.id();
        }
        RegistryClient client = requireNonNull(registry, "writing needs configure(), with schema.registry.url");
        String subject = topic + "-value";
        int id;
        try {
            id = autoRegister ? client.register(subject, schema) : client.lookUp(subject, schema);
        } catch (RegistryUnavailableException e) {
            if (known == null) {
                throw e;
            }
            id = known.id();
        }
        ids.put(topic, new Known(id, System.nanoTime()));
        return id;
    }
}
