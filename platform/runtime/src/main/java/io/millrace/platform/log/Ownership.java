package io.millrace.platform.log;

import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;

/** Which subjects this instance works on: those whose partition its consumer group has given it. */
public final class Ownership {

    /** Told when subjects come and go, on the consumer's thread. */
    public interface Listener {
        void gained(Predicate<SubjectKey> subjects);

        /** Must end all work on these subjects, since the next owner starts when this returns. */
        void lost(Predicate<SubjectKey> subjects);
    }

    private final EventLog log;
    private final Set<Integer> partitions = ConcurrentHashMap.newKeySet();
    private volatile boolean joined;

    public Ownership(EventLog log) {
        this.log = log;
    }

    public boolean owns(SubjectKey key) {
        return partitions.contains(log.partitionOf(key));
    }

    public Optional<String> problem() {
        return joined ? Optional.empty() : Optional.of("it has not joined its consumer group yet");
    }

    /** Joins the service's group on a topic, and hands on the new events of owned subjects. */
    public Follower join(String service, Topic topic, Listener listener, Consumer<Event> events) {
        Map<String, Object> properties = Map.of(
                "group.id",
                log.group(service),
                "group.protocol",
                "classic",
                "partition.assignment.strategy",
                CooperativeStickyAssignor.class.getName());
        return new Follower(
                log,
                properties,
                consumer -> consumer.subscribe(List.of(log.settings().nameOf(topic)), rebalancer(consumer, listener)),
                event -> {
                    if (owns(event.key())) {
                        events.accept(event);
                    }
                });
    }

    void gain(Set<Integer> gained, Listener listener) {
        partitions.addAll(gained);
        joined = true;
        listener.gained(key -> gained.contains(log.partitionOf(key)));
    }

    void lose(Set<Integer> lost, Listener listener) {
        partitions.removeAll(lost);
        listener.lost(key -> lost.contains(log.partitionOf(key)));
    }

    private ConsumerRebalanceListener rebalancer(KafkaConsumer<byte[], byte[]> consumer, Listener listener) {
        return new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> assigned) {
                if (!assigned.isEmpty()) {
                    // The position is fixed before work starts, so that no answer to that work is missed.
                    consumer.seekToEnd(assigned);
                    assigned.forEach(consumer::position);
                }
                gain(numbers(assigned), listener);
            }

            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> revoked) {
                lose(numbers(revoked), listener);
            }
        };
    }

    private static Set<Integer> numbers(Collection<TopicPartition> partitions) {
        return partitions.stream().map(TopicPartition::partition).collect(Collectors.toUnmodifiableSet());
    }
}
