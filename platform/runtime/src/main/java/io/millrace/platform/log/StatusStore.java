package io.millrace.platform.log;

import io.millrace.events.SubjectStatus;
import io.millrace.schemas.StatusReader;
import io.millrace.schemas.StatusTopic;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaException;

/** The status topic, as its writer uses it. */
public final class StatusStore implements AutoCloseable {
    /** Only closed segments are compacted. Some hosted services allow none that closes sooner. */
    private static final Map<String, String> COMPACTED = Map.of(
            "cleanup.policy",
            "compact",
            "segment.ms",
            Long.toString(Duration.ofHours(4).toMillis()));

    private final EventLog log;
    private final String name;
    private final Publisher publisher;

    public StatusStore(EventLog log, String cluster) {
        this.log = log;
        this.name = StatusTopic.nameUnder(log.settings().prefix());
        this.publisher = new Publisher(log, name, StatusTopic.schema(), cluster);
    }

    /** What the topic holds. It is created if need be. */
    public Map<SubjectKey, SubjectStatus> read() throws IOException, InterruptedException {
        log.requireAvailable();
        Admin admin = EventLog.newAdmin(log.settings());
        try (StatusReader reader = new StatusReader(log.settings())) {
            if (!admin.listTopics().names().get().contains(name)) {
                admin.createTopics(List.of(new NewTopic(name, Optional.of(log.partitions()), log.replicationFactor())
                                .configs(COMPACTED)))
                        .all()
                        .get();
                return Map.of();
            }
            return reader.readAll().values().stream()
                    .collect(Collectors.toMap(status -> SubjectKey.of(status.getSubject()), status -> status));
        } catch (ExecutionException | KafkaException e) {
            throw new IOException("cannot create or read " + name, e);
        } finally {
            admin.close(Duration.ZERO);
        }
    }

    /** Returns once Kafka has them all. A subject that is gone is empty. */
    public void write(Map<SubjectKey, Optional<SubjectStatus>> changes) throws IOException, InterruptedException {
        publisher.put(changes);
    }

    @Override
    public void close() {
        publisher.close();
    }
}
