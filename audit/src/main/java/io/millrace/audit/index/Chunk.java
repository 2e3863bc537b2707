package io.millrace.audit.index;

import io.millrace.audit.history.SubjectFold;
import io.millrace.schemas.AvroCodec;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;

/** Some events of one subject, after a snapshot of the subject's fold as it stood before them. */
@SuppressWarnings("ArrayRecordComponent") // They are never compared.
record Chunk(byte[] snapshot, List<Item> items) {
    /** More makes the index smaller, and a question slower. */
    static final int SIZE = 32;

    private static final List<Topic> TOPICS = List.of(Topic.values());

    /**
     * An event in the current schema.
     *
     * @param position the latest time in its partition so far, which is what a replay merges the topics by
     */
    record Item(long position, long time, Topic topic, byte[] avro) {
        static final Comparator<Item> REPLAY_ORDER =
                Comparator.comparingLong(Item::position).thenComparing(Item::topic);

        Event event() {
            return Event.open(AvroCodec.decode(topic.schema(), avro, 0));
        }
    }

    SubjectFold fold() {
        return Snapshots.read(snapshot, SubjectFold.class);
    }

    byte[] pack() throws IOException {
        ByteBuffer plain = ByteBuffer.allocate(Integer.BYTES
                + snapshot.length
                + items.stream()
                        .mapToInt(item -> 2 * Long.BYTES + 1 + Integer.BYTES + item.avro().length)
                        .sum());
        plain.putInt(snapshot.length).put(snapshot);
        items.forEach(item -> plain.putLong(item.position())
                .putLong(item.time())
                .put((byte) TOPICS.indexOf(item.topic()))
                .putInt(item.avro().length)
                .put(item.avro()));
        ByteArrayOutputStream packed = new ByteArrayOutputStream(plain.capacity() / 4);
        Deflater deflater = new Deflater(Deflater.BEST_SPEED);
        try (OutputStream out = new DeflaterOutputStream(packed, deflater, 8192)) {
            out.write(plain.array());
        } finally {
            deflater.end();
        }
        return packed.toByteArray();
    }

    static Chunk unpack(byte[] packed) throws IOException {
        try (InputStream in = new InflaterInputStream(new ByteArrayInputStream(packed))) {
            ByteBuffer plain = ByteBuffer.wrap(in.readAllBytes());
            byte[] snapshot = bytes(plain);
            List<Item> items = new ArrayList<>();
            while (plain.hasRemaining()) {
                items.add(new Item(plain.getLong(), plain.getLong(), TOPICS.get(plain.get()), bytes(plain)));
            }
            return new Chunk(snapshot, items);
        }
    }

    private static byte[] bytes(ByteBuffer from) {
        byte[] bytes = new byte[from.getInt()];
        from.get(bytes);
        return bytes;
    }
}
