package io.millrace.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.schemas.Event;
import io.millrace.schemas.EventReader;
import io.millrace.schemas.LogSettings;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Set;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/** Reads the whole log in the order of time, in bounded memory and outside any consumer group. */
public final class Replay implements History {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration POLL = Duration.ofMillis(500);
    private static final Duration CHECK_EVERY = Duration.ofSeconds(3);

    /** Takes the events. */
    public interface Sink {
        void accept(Event event);

        /** Called for each record. The event is null if it cannot be read. */
        default void record(ConsumerRecord<byte[], byte[]> record, @Nullable Event event) {
            if (event != null) {
                accept(event);
            }
        }

        default void gap(Gap gap) {}

        /** Called before any record, with the offsets that a partition begins and ends at. Returns the one to go on from, or 0 for all. */
        default long resumeAt(TopicPartition partition, long begin, long end) {
            return 0;
        }

        /** Called whenever nothing more is known to be waiting. */
        default void caughtUp() {}

        /** Called while following, with the reason when Kafka stops answering, and empty when it answers again. */
        default void outage(Optional<String> reason) {}

        /** Called before each wait for Kafka. Returns false to end the replay. */
        default boolean goOn() {
            return true;
        }
    }

    private final LogSettings settings;
    private final EventReader reader;

    /** {@code onSkip} is called for each record that cannot be read. */
    public Replay(LogSettings settings, Runnable onSkip) {
        this.settings = settings;
        this.reader = new EventReader(settings, onSkip);
    }

    @Override
    public void read(Sink sink) throws IOException {
        read(false, sink);
    }

    /** Hands on all that the log holds now, repeats included, and with {@code follow} all that comes after. */
    public void read(boolean follow, Sink sink) throws IOException {
        // A fetch that waits at the end of one partition holds up those of the others. Small polls keep what waits in
        // the processor's cache, and from the collector. A follower needs whole ones, to put a burst in order.
        KafkaConsumer<byte[], byte[]> consumer = settings.newReader(Map.of(
                "fetch.max.wait.ms",
                follow ? 100 : 0,
                "max.poll.records",
                follow ? 10_000 : 48,
                "max.partition.fetch.bytes",
                256 << 10,
                "receive.buffer.bytes",
                -1));
        try {
            new Merge(consumer, follow, sink).run();
        } catch (KafkaException e) {
            throw new IOException("cannot read the log " + settings + ": " + e.getMessage(), e);
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }

    @Override
    public void close() {
        reader.close();
    }

    private final class Merge {
        private final KafkaConsumer<byte[], byte[]> consumer;
        private final boolean follow;
        private final Sink sink;
        private final Map<TopicPartition, Cursor> cursors = new HashMap<>();
        private final PriorityQueue<Cursor> ready = new PriorityQueue<>(Cursor.EARLIEST);

        /** The earliest event is known only while no partition with more to read has none waiting. */
        private final Set<Cursor> starved = new HashSet<>();

        private long lastHeard = System.nanoTime();
        private boolean down;

        Merge(KafkaConsumer<byte[], byte[]> consumer, boolean follow, Sink sink) {
            this.consumer = consumer;
            this.follow = follow;
            this.sink = sink;
        }

        void run() throws IOException {
            assign();
            while (true) {
                while (starved.isEmpty() && !ready.isEmpty()) {
                    Cursor next = ready.remove();
                    next.emit();
                    place(next);
                }
                if (starved.isEmpty()) {
                    sink.caughtUp();
                }
                if (!sink.goOn() || (starved.isEmpty() && !follow)) {
                    return;
                }
                poll();
            }
        }

        private void assign() throws IOException {
            Map<TopicPartition, Topic> topics = new HashMap<>();
            for (Topic topic : Topic.values()) {
                consumer.partitionsFor(settings.nameOf(topic), PATIENCE)
                        .forEach(info -> topics.put(new TopicPartition(info.topic(), info.partition()), topic));
            }
            if (topics.isEmpty()) {
                throw new IOException(
                        "there is no log " + settings + "; has a service run, and is --topic-prefix right?");
            }
            consumer.assign(topics.keySet());
            Map<TopicPartition, Long> begins = consumer.beginningOffsets(topics.keySet(), PATIENCE);
            consumer.endOffsets(topics.keySet(), PATIENCE).forEach((partition, end) -> {
                long begin = requireNonNull(begins.get(partition));
                long start = sink.resumeAt(partition, begin, end);
                consumer.seek(partition, Math.max(begin, start));
                cursors.put(
                        partition,
                        new Cursor(requireNonNull(topics.get(partition)), partition, start, end, reader, sink));
            });
            cursors.values().forEach(this::place);
        }

        private void place(Cursor cursor) {
            starved.remove(cursor);
            if (cursor.load()) {
                ready.add(cursor);
            } else if (!cursor.isDone()) {
                starved.add(cursor);
            }
        }

        private void poll() throws IOException {
            consumer.pause(cursors.keySet());
            consumer.resume(
                    starved.isEmpty()
                            ? cursors.keySet()
                            : starved.stream().map(cursor -> cursor.partition).toList());
            ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
            for (TopicPartition partition : records.partitions()) {
                Cursor cursor = requireNonNull(cursors.get(partition));
                for (ConsumerRecord<byte[], byte[]> record : records.records(partition)) {
                    if (follow || record.offset() < cursor.end) {
                        cursor.add(record);
                    }
                }
                place(cursor);
            }
            for (Cursor cursor : List.copyOf(starved)) {
                if (consumer.position(cursor.partition, PATIENCE) >= cursor.end) {
                    cursor.exhausted();
                    starved.remove(cursor);
                }
            }
            Duration silence = Duration.ofNanos(System.nanoTime() - lastHeard);
            if (!records.isEmpty()) {
                heard(false);
            } else if (follow && silence.compareTo(CHECK_EVERY) > 0) {
                heard(!answers());
            } else if (silence.compareTo(PATIENCE.multipliedBy(3)) > 0) {
                throw new IOException("Kafka stopped answering before the end of the log " + settings);
            }
        }

        private boolean answers() {
            try {
                return !consumer.endOffsets(cursors.keySet(), CHECK_EVERY).isEmpty();
            } catch (RetriableException e) {
                return false;
            }
        }

        private void heard(boolean nothing) {
            lastHeard = System.nanoTime();
            if (nothing != down) {
                down = nothing;
                sink.outage(
                        down
                                ? Optional.of("Kafka at " + settings.bootstrapServers() + " does not answer")
                                : Optional.empty());
            }
        }
    }
}
