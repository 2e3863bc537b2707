package io.millrace.sourcewatcher;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.events.RevisionChanged;
import io.millrace.events.SourceChanged;
import io.millrace.events.SourceFailed;
import io.millrace.events.SourceRemoved;
import io.millrace.platform.cluster.KubeEvents;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.EventLog;
import io.millrace.platform.log.Publisher;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import io.millrace.sourcewatcher.decide.SourceStatusUpdate;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Publishes sources' events to the log, and as Kubernetes Events with Flux's reasons. */
record SourceEvents(EventLog log, Publisher publisher, KubeEvents kubeEvents) {
    private static final Logger LOG = LoggerFactory.getLogger(SourceEvents.class);

    SourceStatusUpdate statusUpdate(Source source, Instant now) {
        return new SourceStatusUpdate(source, log.id(Topic.REVISIONS), publisher.cluster(), now);
    }

    void publish(Source source, List<Event> events) throws IOException, InterruptedException {
        publisher.publish(events);
        Optional<Condition> ready = source.condition(Conditions.READY);
        String message = ready.map(Condition::getMessage).orElse("");
        String reason = ready.map(Condition::getReason).orElse(Conditions.SUCCEEDED);
        for (Event event : events) {
            LOG.info("{}: {}", event.type(), message);
            if (event.payload() instanceof RevisionChanged changed) {
                kubeEvents.record(
                        source,
                        false,
                        source instanceof HelmChart ? reason : "NewArtifact",
                        message,
                        Map.of("revision", changed.getRevision(), "digest", changed.getDigest()));
            } else if (!(event.payload() instanceof SourceRemoved || event.payload() instanceof SourceChanged)) {
                kubeEvents.record(source, event.payload() instanceof SourceFailed, reason, message, Map.of());
            }
        }
    }

    /** Publishes what status shows and the log may lack, which also mends a crash between the two. {@code whole} are the same events uncut, where they are still known. */
    <T extends Source> T publishPending(ResourceCache<T> sources, T source, List<Event> whole, Instant now)
            throws IOException, InterruptedException {
        SourceLedger ledger = SourceLedger.of(source);
        if (ledger.unpublished().isEmpty()) {
            return source;
        }
        // Whoever can write this status must not be able to speak for another subject.
        publish(
                source,
                ledger.unpublished().stream()
                        .flatMap(text -> StoredEvent.read(text).stream())
                        .filter(event -> event.topic() == Topic.REVISIONS
                                && event.subject().getUid().equals(source.uid())
                                && event.key().equals(source.key()))
                        .map(event -> whole.stream()
                                .filter(own -> own.id().equals(event.id()))
                                .findFirst()
                                .orElse(event))
                        .toList());
        return sources.writeStatus(source, new StatusEdit(source, source.generation(), now).ledger(ledger.published()));
    }
}
