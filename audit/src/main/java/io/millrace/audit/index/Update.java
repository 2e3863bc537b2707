package io.millrace.audit.index;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.audit.Gap;
import io.millrace.audit.History;
import io.millrace.audit.ReadAhead;
import io.millrace.audit.Replay;
import io.millrace.schemas.AvroCodec;
import io.millrace.schemas.Event;
import io.millrace.schemas.ReleasedSchemas;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.zip.CRC32C;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One read of what is new in a history. It starts at each partition's last known record, to see that the log is still the same one. */
final class Update implements Replay.Sink {
    private static final int BATCH_BYTES = 32 << 20;
    private static final int WIRE_PREFIX = 5;

    private final Database database;
    private final LongConsumer remaining;
    private final Progress progress;
    private final Set<String> unconfirmed;
    private final Map<String, Long> begins = new HashMap<>();
    private final Map<SubjectKey, List<Chunk.Item>> batch = new HashMap<>();
    private int bytes;
    private long left;
    private boolean dirty;
    private boolean grown;
    private volatile boolean replaced;

    Update(Database database, LongConsumer remaining) throws SQLException, IOException {
        this.database = database;
        this.remaining = remaining;
        this.progress = Progress.in(database);
        this.unconfirmed = new HashSet<>(progress.marks.keySet());
    }

    /** Returns false, with the index in no useful state, if the log is not the one that it was built from. */
    boolean run(History history) throws SQLException, IOException {
        try {
            ReadAhead.read(history, this);
        } catch (UncheckedIOException e) {
            throw requireNonNull(e.getCause());
        }
        if (replaced || !unconfirmed.isEmpty()) {
            return false;
        }
        flush();
        return true;
    }

    boolean hasGrown() {
        return grown;
    }

    /** Records that retention has removed must leave the index too. */
    @Override
    public long resumeAt(TopicPartition partition, long begin, long end) {
        Progress.Mark mark = progress.marks.get(partition.toString());
        begins.put(partition.toString(), begin);
        left += end - (mark == null ? begin : mark.offset() + 1);
        if (mark != null && (mark.begin() != begin || mark.offset() >= end)) {
            replaced = true;
        }
        return mark == null ? 0 : mark.offset();
    }

    @Override
    public void record(ConsumerRecord<byte[], byte[]> record, @Nullable Event event) {
        String partition = record.topic() + "-" + record.partition();
        Progress.Mark mark = progress.marks.get(partition);
        if (replaced) {
            return;
        }
        if (mark != null && unconfirmed.remove(partition)) {
            replaced = mark.offset() != record.offset() || mark.checksum() != checksum(record);
            return;
        }
        long position = Math.max(
                mark == null ? Long.MIN_VALUE : mark.position(),
                event == null ? Long.MIN_VALUE : event.time().toEpochMilli());
        progress.marks.put(
                partition,
                new Progress.Mark(begins.getOrDefault(partition, 0L), record.offset(), checksum(record), position));
        progress.coverage.add(event);
        left--;
        dirty = true;
        if (event != null) {
            byte[] avro = ReleasedSchemas.isCurrent(record.headers(), event.topic())
                    ? Arrays.copyOfRange(record.value(), WIRE_PREFIX, record.value().length)
                    : AvroCodec.encode(event.value());
            batch.computeIfAbsent(event.key(), unused -> new ArrayList<>())
                    .add(new Chunk.Item(position, event.time().toEpochMilli(), event.topic(), avro));
            bytes += avro.length;
        }
        if (bytes > BATCH_BYTES) {
            remaining.accept(left);
            try {
                flush();
            } catch (SQLException | IOException e) {
                throw new UncheckedIOException(new IndexException(e));
            }
        }
    }

    @Override
    public void accept(Event event) {}

    @Override
    public void gap(Gap gap) {
        progress.coverage.add(gap);
        dirty = true;
    }

    @Override
    public boolean goOn() {
        return !replaced;
    }

    private void flush() throws SQLException, IOException {
        if (dirty) {
            for (Map.Entry<SubjectKey, List<Chunk.Item>> subject : batch.entrySet()) {
                new Appender(database, subject.getKey()).append(subject.getValue());
            }
            progress.store(database);
        }
        database.commit();
        grown |= !batch.isEmpty();
        batch.clear();
        bytes = 0;
        dirty = false;
    }

    private static long checksum(ConsumerRecord<byte[], byte[]> record) {
        CRC32C checksum = new CRC32C();
        checksum.update(requireNonNullElse(record.value(), new byte[0]));
        return record.timestamp() << Integer.SIZE ^ checksum.getValue();
    }
}
