package io.millrace.platform.log;

import io.millrace.schemas.Event;
import io.millrace.schemas.EventReader;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/** What a topic holds now that a service's consumer group has not read yet. */
public final class UnreadEvents {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private UnreadEvents() {}

    /** Hands on the unread events from {@code since} on. It neither joins the group nor moves its offsets. */
    public static void read(EventLog log, String service, Topic topic, Instant since, Consumer<Event> listener)
            throws IOException {
        Map<String, Object> fixed = Map.of(
                "group.id",
                log.group(service),
                "group.protocol",
                "classic",
                "enable.auto.commit",
                false,
                "auto.offset.reset",
                "earliest");
        try (EventReader reader = log.newReader();
                KafkaConsumer<byte[], byte[]> consumer = new KafkaConsumer<>(
                        log.settings().clientProperties(Map.of("fetch.max.wait.ms", 50), fixed),
                        new ByteArrayDeserializer(),
                        new ByteArrayDeserializer())) {
            Map<TopicPartition, Long> times = IntStream.range(0, log.partitions())
                    .boxed()
                    .collect(Collectors.toMap(
                            number -> new TopicPartition(log.settings().nameOf(topic), number),
                            number -> Math.max(0, since.toEpochMilli())));
            Map<TopicPartition, Long> ends = consumer.endOffsets(times.keySet(), PATIENCE);
            Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(times.keySet(), PATIENCE);
            Map<TopicPartition, OffsetAndTimestamp> recent = consumer.offsetsForTimes(times, PATIENCE);
            consumer.assign(times.keySet());
            ends.forEach((partition, end) -> {
                OffsetAndMetadata read = committed.get(partition);
                OffsetAndTimestamp first = recent.get(partition);
                consumer.seek(
                        partition,
                        Math.min(
                                end, Math.max(read == null ? 0 : read.offset(), first == null ? end : first.offset())));
            });
            while (ends.entrySet().stream()
                    .anyMatch(end -> consumer.position(end.getKey(), PATIENCE) < end.getValue())) {
                log.requireAvailable();
                consumer.poll(Duration.ofMillis(200))
                        .forEach(record -> reader.read(record).ifPresent(listener));
            }
        } catch (KafkaException e) {
            throw new IOException("cannot read " + log.settings().nameOf(topic), e);
        }
    }
}
