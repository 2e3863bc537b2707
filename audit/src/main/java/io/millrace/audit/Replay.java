package io.millrace.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.schemas.Event;
import io.millrace.schemas.EventReader;
import io.millrace.schemas.LogSettings;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** Reads the whole log in the order of time, in bounded memory and outside any consumer group. */
public final class Replay implements AutoCloseable {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration POLL = Duration.ofMillis(500);

    /** Takes the events. */
    public interface Sink {
        void accept(Event event);

        /** Called before each wait for Kafka. Returns false to end the replay. */
        default boolean goOn() {
            return true;
        }
    }

    private final LogSettings settings;
    private final KafkaConsumer<byte[], byte[]> consumer;
    private final EventReader reader;

    /** {@code onSkip} is called for each record that cannot be read. */
    public Replay(LogSettings settings, Runnable onSkip) {
        this.settings = settings;
        this.reader = new EventReader(settings, onSkip);
        Map<String, Object> properties = settings.clientProperties(
                Map.of(),
                Map.of(
                        "enable.auto.commit",
                        false,
                        "allow.auto.create.topics",
                        false,
                        "auto.offset.reset",
                        "earliest"));
        properties.remove("group.id");
        this.consumer = new KafkaConsumer<>(properties, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    /** Hands on all that the log holds now, repeats included, and with {@code follow} all that comes after. */
    public void read(boolean follow, Sink sink) throws IOException {
        try {
            List<TopicPartition> partitions = partitions();
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            merge(partitions, consumer.endOffsets(partitions, PATIENCE), follow, sink);
        } catch (KafkaException e) {
            throw new IOException("cannot read the log " + settings + ": " + e.getMessage(), e);
        }
    }

    private void merge(List<TopicPartition> partitions, Map<TopicPartition, Long> ends, boolean follow, Sink sink)
            throws IOException {
        Map<TopicPartition, Deque<Event>> buffers = new HashMap<>();
        partitions.forEach(partition -> buffers.put(partition, new ArrayDeque<>()));
        Comparator<Deque<Event>> earliest = Comparator.<Deque<Event>, Instant>comparing(
                        buffer -> buffer.getFirst().time())
                .thenComparing(buffer -> buffer.getFirst().topic());
        long lastHeard = System.nanoTime();
        while (true) {
            Set<TopicPartition> unread = partitions.stream()
                    .filter(partition -> consumer.position(partition, PATIENCE) < ends.getOrDefault(partition, 0L))
                    .collect(Collectors.toSet());
            // The earliest event is known only while each partition with more to read has one waiting.
            while (unread.stream()
                    .noneMatch(
                            partition -> requireNonNull(buffers.get(partition)).isEmpty())) {
                Optional<Deque<Event>> next = buffers.values().stream()
                        .filter(buffer -> !buffer.isEmpty())
                        .min(earliest);
                if (next.isEmpty()) {
                    break;
                }
                sink.accept(next.get().removeFirst());
            }
            if (!sink.goOn() || (unread.isEmpty() && !follow)) {
                return;
            }
            consumer.resume(partitions);
            consumer.pause(partitions.stream()
                    .filter(partition -> !requireNonNull(buffers.get(partition)).isEmpty())
                    .toList());
            ConsumerRecords<byte[], byte[]> records = consumer.poll(POLL);
            records.partitions()
                    .forEach(partition -> records.records(partition)
                            .forEach(record ->
                                    reader.read(record).ifPresent(requireNonNull(buffers.get(partition))::add)));
            if (!records.isEmpty()) {
                lastHeard = System.nanoTime();
            } else if (!follow && System.nanoTime() - lastHeard > 3 * PATIENCE.toNanos()) {
                throw new IOException("Kafka stopped answering before the end of the log " + settings);
            }
        }
    }

    private List<TopicPartition> partitions() throws IOException {
        List<TopicPartition> partitions = new ArrayList<>();
        for (Topic topic : Topic.values()) {
            consumer.partitionsFor(settings.nameOf(topic), PATIENCE)
                    .forEach(info -> partitions.add(new TopicPartition(info.topic(), info.partition())));
        }
        if (partitions.isEmpty()) {
            throw new IOException("there is no log " + settings + "; has a service run, and is --topic-prefix right?");
        }
        return partitions;
    }

    @Override
    public void close() {
        reader.close();
        consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
}
