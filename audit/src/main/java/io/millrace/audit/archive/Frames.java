package io.millrace.audit.archive;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.schemas.ReleasedSchemas;
import java.io.DataInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.common.record.TimestampType;
import org.jspecify.annotations.Nullable;

/** A Kafka record in an archive, and its digest. docs/audit.md gives the layout. */
final class Frames {
    private static final int MAX_PART_BYTES = 64 << 20;

    private Frames() {}

    /** The record's topic without its prefix. */
    static String topic(ConsumerRecord<?, ?> record) {
        return record.topic().substring(record.topic().lastIndexOf('.') + 1);
    }

    static byte[] write(ConsumerRecord<byte[], byte[]> record) {
        Header header = record.headers().lastHeader(ReleasedSchemas.HEADER);
        List<byte @Nullable []> parts = Arrays.asList(
                topic(record).getBytes(UTF_8), header == null ? null : header.value(), record.key(), record.value());
        ByteBuffer frame = ByteBuffer.allocate(36
                        + parts.stream()
                                .mapToInt(part -> part == null ? 0 : part.length)
                                .sum())
                .putInt(record.partition())
                .putLong(record.offset())
                .putLong(record.timestamp());
        parts.forEach(part -> frame.putInt(part == null ? -1 : part.length).put(requireNonNullElse(part, new byte[0])));
        return frame.array();
    }

    /** The next record; empty at the end. */
    static Optional<ConsumerRecord<byte[], byte[]>> read(DataInputStream in) throws IOException {
        byte[] start = in.readNBytes(20);
        if (start.length == 0) {
            return Optional.empty();
        }
        ByteBuffer numbers = ByteBuffer.wrap(Arrays.copyOf(start, 20));
        byte[] topic = requireNonNullElse(part(in), new byte[0]);
        byte[] fingerprint = part(in);
        Headers headers = new RecordHeaders();
        if (fingerprint != null) {
            headers.add(ReleasedSchemas.HEADER, fingerprint);
        }
        return Optional.of(new ConsumerRecord<>(
                "." + new String(topic, UTF_8),
                numbers.getInt(),
                numbers.getLong(),
                numbers.getLong(),
                TimestampType.CREATE_TIME,
                -1,
                -1,
                part(in),
                part(in),
                headers,
                Optional.empty()));
    }

    static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }

    private static byte @Nullable [] part(DataInputStream in) throws IOException {
        int length = in.readInt();
        if (length < -1 || length > MAX_PART_BYTES) {
            throw new EOFException("a record has an impossible length");
        }
        if (length < 0) {
            return null;
        }
        byte[] bytes = new byte[length];
        in.readFully(bytes);
        return bytes;
    }
}
