package io.millrace.audit;

import io.millrace.schemas.Event;
import io.millrace.schemas.EventReader;
import io.millrace.schemas.Topic;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** How far a replay has come in one partition. Only its first waiting record is decoded. */
final class Cursor {
    static final Comparator<Cursor> EARLIEST = Comparator.<Cursor>comparingLong(cursor -> cursor.time)
            .thenComparing(cursor -> cursor.topic)
            .thenComparingInt(cursor -> cursor.partition.partition());

    final TopicPartition partition;

    /** The offset at which the partition ended when the replay began. */
    final long end;

    private final Topic topic;
    private final EventReader reader;
    private final Replay.Sink sink;
    private final Deque<ConsumerRecord<byte[], byte[]>> waiting = new ArrayDeque<>();
    private @Nullable Event head;
    private long time;
    private long expected;

    Cursor(Topic topic, TopicPartition partition, long start, long end, EventReader reader, Replay.Sink sink) {
        this.expected = start;
        this.topic = topic;
        this.partition = partition;
        this.end = end;
        this.reader = reader;
        this.sink = sink;
    }

    void add(ConsumerRecord<byte[], byte[]> record) {
        waiting.add(record);
    }

    boolean isEmpty() {
        return waiting.isEmpty();
    }

    /** Whether all the records that were there at the start have been handed on. */
    boolean isDone() {
        return expected >= end;
    }

    /** Passes unreadable records, and returns whether an event waits. */
    boolean load() {
        while (!waiting.isEmpty()) {
            head = reader.read(waiting.getFirst()).orElse(null);
            if (head != null) {
                time = head.time().toEpochMilli();
                return true;
            }
            emit();
        }
        return false;
    }

    void emit() {
        ConsumerRecord<byte[], byte[]> record = waiting.removeFirst();
        if (record.offset() > expected) {
            gap(record.offset(), head == null ? Instant.ofEpochMilli(record.timestamp()) : head.time());
        }
        expected = record.offset() + 1;
        sink.record(record, head);
    }

    /** The consumer has reached the end, so what has not come is gone. */
    void exhausted() {
        gap(end, null);
        expected = end;
    }

    private void gap(long to, @Nullable Instant before) {
        sink.gap(new Gap(topic.shortName(), partition.partition(), expected, to, before));
    }
}
