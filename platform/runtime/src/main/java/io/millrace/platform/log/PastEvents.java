package io.millrace.platform.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.schemas.Event;
import io.millrace.schemas.EventReader;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;

/** Reads one subject's events back from a topic. */
public final class PastEvents {
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private PastEvents() {}

    /** Hands on those from {@code since} to the present end, repeats included. */
    public static void read(EventLog log, Topic topic, SubjectKey subject, Instant since, Consumer<Event> listener)
            throws IOException {
        TopicPartition partition = new TopicPartition(log.settings().nameOf(topic), log.partitionOf(subject));
        byte[] key = subject.toString().getBytes(UTF_8);
        KafkaConsumer<byte[], byte[]> consumer = log.settings().newReader(Map.of("fetch.max.wait.ms", 0));
        try (EventReader reader = log.newReader()) {
            consumer.assign(List.of(partition));
            long end = consumer.endOffsets(List.of(partition), PATIENCE).getOrDefault(partition, 0L);
            OffsetAndTimestamp first = consumer.offsetsForTimes(
                            Map.of(partition, Math.max(0, since.toEpochMilli())), PATIENCE)
                    .get(partition);
            consumer.seek(partition, first == null ? end : first.offset());
            while (consumer.position(partition, PATIENCE) < end) {
                log.requireAvailable();
                for (ConsumerRecord<byte[], byte[]> record : consumer.poll(Duration.ofMillis(200))) {
                    if (Arrays.equals(record.key(), key)) {
                        reader.read(record).ifPresent(listener);
                    }
                }
            }
        } catch (KafkaException e) {
            throw new IOException("cannot read " + partition.topic(), e);
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ZERO));
        }
    }
}
