package io.millrace.audit.archive;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** The offset and the digest of each archived record. It tells which record differs, where one digest could only tell that one does. */
final class RecordIndex {
    /** One partition of one topic. */
    record Partition(String topic, int partition) {
        static Partition of(ConsumerRecord<?, ?> record) {
            return new Partition(Frames.topic(record), record.partition());
        }
    }

    /** One partition's records, by rising offset. A digest is the first 128 bits of the SHA-256 of the record's frame. */
    static final class Column {
        private long[] offsets = new long[16];
        private long[] digests = new long[32];
        private int size;

        int size() {
            return size;
        }

        long offset(int at) {
            return offsets[at];
        }

        /** Negative if there is no such record. */
        int find(long offset) {
            return Arrays.binarySearch(offsets, 0, size, offset);
        }

        boolean matches(int at, ByteBuffer digest) {
            return digests[2 * at] == digest.getLong(0) && digests[2 * at + 1] == digest.getLong(8);
        }

        void add(long offset, long high, long low) {
            if (size == offsets.length) {
                offsets = Arrays.copyOf(offsets, size + size / 2);
                digests = Arrays.copyOf(digests, 2 * offsets.length);
            }
            offsets[size] = offset;
            digests[2 * size] = high;
            digests[2 * size++ + 1] = low;
        }
    }

    final SortedMap<Partition, Column> columns =
            new TreeMap<>(Comparator.comparing(Partition::topic).thenComparingInt(Partition::partition));

    private final MessageDigest sha256 = Frames.sha256();

    ByteBuffer digest(byte[] frame) {
        return ByteBuffer.wrap(sha256.digest(frame));
    }

    void add(ConsumerRecord<?, ?> record, byte[] frame) {
        ByteBuffer digest = digest(frame);
        columns.computeIfAbsent(Partition.of(record), place -> new Column())
                .add(record.offset(), digest.getLong(), digest.getLong());
    }

    void write(DataOutputStream out) throws IOException {
        out.writeInt(columns.size());
        for (Map.Entry<Partition, Column> entry : columns.entrySet()) {
            Column column = entry.getValue();
            out.writeUTF(entry.getKey().topic());
            out.writeInt(entry.getKey().partition());
            out.writeInt(column.size);
            for (int at = 0; at < column.size; at++) {
                out.writeLong(column.offsets[at]);
                out.writeLong(column.digests[2 * at]);
                out.writeLong(column.digests[2 * at + 1]);
            }
        }
    }

    static RecordIndex read(DataInputStream in) throws IOException {
        RecordIndex index = new RecordIndex();
        for (int places = in.readInt(); places > 0; places--) {
            Column column = new Column();
            index.columns.put(new Partition(in.readUTF(), in.readInt()), column);
            for (int records = in.readInt(); records > 0; records--) {
                column.add(in.readLong(), in.readLong(), in.readLong());
            }
        }
        return index;
    }
}
