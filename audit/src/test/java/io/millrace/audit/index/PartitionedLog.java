package io.millrace.audit.index;

import io.millrace.audit.Gap;
import io.millrace.audit.History;
import io.millrace.audit.Replay;
import io.millrace.schemas.AvroCodec;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Events as Kafka holds them, merged as a replay does. */
final class PartitionedLog implements History {
    static final int PARTITIONS = 2 * Topic.values().length;

    /** How many records retention has taken from the start of each partition. */
    int expired;

    int handedOn;

    private final List<List<Event>> partitions =
            Stream.<List<Event>>generate(ArrayList::new).limit(PARTITIONS).toList();

    void add(Event event) {
        partitions
                .get(2 * List.of(Topic.values()).indexOf(event.topic())
                        + event.key().partition(2))
                .add(event);
    }

    @Override
    public void read(Replay.Sink sink) {
        int[] next = new int[PARTITIONS];
        for (int i = 0; i < PARTITIONS; i++) {
            int begin = Math.min(expired, partitions.get(i).size());
            next[i] = (int) sink.resumeAt(
                    new TopicPartition(name(i), i % 2), begin, partitions.get(i).size());
        }
        for (int i = 0; i < PARTITIONS; i++) {
            int begin = Math.min(expired, partitions.get(i).size());
            if (next[i] < begin) {
                sink.gap(new Gap(name(i), i % 2, next[i], begin, null));
                next[i] = begin;
            }
        }
        while (true) {
            int first = IntStream.range(0, PARTITIONS)
                    .filter(i -> next[i] < partitions.get(i).size())
                    .boxed()
                    .min(Comparator.comparing(
                            i -> partitions.get(i).get(next[i]).time()))
                    .orElse(-1);
            if (first < 0) {
                return;
            }
            Event event = partitions.get(first).get(next[first]);
            handedOn++;
            sink.record(
                    new ConsumerRecord<>(name(first), first % 2, next[first]++, null, AvroCodec.encode(event.value())),
                    event);
        }
    }

    private static String name(int partition) {
        return List.of(Topic.values()).get(partition / 2).shortName();
    }

    @Override
    public void close() {}
}
