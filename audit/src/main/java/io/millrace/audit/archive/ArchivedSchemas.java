package io.millrace.audit.archive;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.schemas.AvroCodec;
import io.millrace.schemas.ReleasedSchemas;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/** Reads records by the schemas that their archive holds, with no registry. */
final class ArchivedSchemas implements Deserializer<SpecificRecordBase> {
    private static final int PREFIX_LENGTH = 5;

    private final Map<String, String> texts;
    private final Map<String, Schema> parsed = new HashMap<>();

    ArchivedSchemas(Map<String, String> texts) {
        this.texts = texts;
    }

    /** Empty if there is no such header. */
    static String fingerprint(Headers headers) {
        Header header = headers.lastHeader(ReleasedSchemas.HEADER);
        return header == null || header.value() == null ? "" : new String(header.value(), UTF_8);
    }

    static String id(byte[] value) {
        return "id:" + ByteBuffer.wrap(value).getInt(1);
    }

    @Override
    public SpecificRecordBase deserialize(String topic, byte[] data) {
        return deserialize(topic, new RecordHeaders(), data);
    }

    @Override
    public SpecificRecordBase deserialize(String topic, Headers headers, byte @Nullable [] data) {
        if (data == null || data.length < PREFIX_LENGTH || data[0] != 0) {
            throw new SerializationException("it is not in Confluent's wire format");
        }
        String fingerprint = fingerprint(headers);
        Schema writer = parsed.computeIfAbsent(
                texts.containsKey(fingerprint) ? fingerprint : id(data),
                name -> new Schema.Parser()
                        .parse(Optional.ofNullable(texts.get(name))
                                .orElseThrow(() -> new SerializationException("the archive lacks its schema"))));
        return AvroCodec.decode(writer, data, PREFIX_LENGTH);
    }
}
