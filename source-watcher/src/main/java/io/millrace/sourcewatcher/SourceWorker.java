package io.millrace.sourcewatcher;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.EventLog;
import io.millrace.platform.log.Publisher;
import io.millrace.platform.log.Shard;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import io.millrace.sourcewatcher.decide.Fetched;
import io.millrace.sourcewatcher.decide.Findings;
import io.millrace.sourcewatcher.decide.Schedule;
import io.millrace.sourcewatcher.store.ArtifactStore;
import io.millrace.sourcewatcher.store.Fetcher;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out what is due for a source of one kind: it fetches, writes status, and then publishes. */
final class SourceWorker<T extends Source> implements Shard.Worker {
    private static final Logger LOG = LoggerFactory.getLogger(SourceWorker.class);

    private final ResourceCache<T> sources;
    private final Fetcher<T> fetcher;
    private final ArtifactStore store;
    private final EventLog log;
    private final Publisher publisher;
    private final Clock clock;
    private final Map<SubjectKey, Schedule> schedules = new ConcurrentHashMap<>();

    SourceWorker(
            ResourceCache<T> sources,
            Fetcher<T> fetcher,
            ArtifactStore store,
            EventLog log,
            Publisher publisher,
            Clock clock) {
        this.sources = sources;
        this.fetcher = fetcher;
        this.store = store;
        this.log = log;
        this.publisher = publisher;
        this.clock = clock;
    }

    @Override
    public Optional<Duration> handle(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        Optional<T> found = sources.get(key);
        if (found.isEmpty()) {
            discard(key);
            return Optional.empty();
        }
        log.requireAvailable();
        T source = publishPending(found.get());
        if (source.isMarkedForDeletion()) {
            remove(source);
            return Optional.empty();
        }
        if (!source.hasFinalizer(Managed.FINALIZER)) {
            source = sources.setFinalizer(source, true);
        }
        Schedule schedule = schedules.getOrDefault(key, Schedule.NONE);
        if (schedule.isDue(source, clock.instant())) {
            Fetched fetched = fetch(source, schedule);
            Instant now = clock.instant();
            source = sources.writeStatus(
                    source, new Findings(source, log.id(Topic.REVISIONS), publisher.cluster(), now).edit(fetched));
            schedule = schedule.after(source, fetched, now);
            schedules.put(key, schedule);
            publishPending(source);
            store.collect(key, source.artifact(), now);
        }
        return Optional.of(Duration.between(clock.instant(), schedule.next()));
    }

    private Fetched fetch(T source, Schedule schedule) throws InterruptedException {
        if (source.suspended()) {
            return new Fetched.Suspended(source.unsupported().isPresent() ? Optional.empty() : fetcher.restore(source));
        }
        Optional<String> unsupported = source.unsupported();
        return unsupported.isPresent()
                ? new Fetched.Failed(Conditions.UNSUPPORTED, unsupported.get(), false)
                : fetcher.fetch(source, schedule.storedUnder(source));
    }

    /** Publishes what status shows and the log may lack, which also mends a crash between the two. */
    private T publishPending(T source) throws IOException, InterruptedException {
        SourceLedger ledger = SourceLedger.of(source);
        if (ledger.unpublished().isEmpty()) {
            return source;
        }
        // Whoever can write this status must not be able to speak for another subject.
        List<Event> events = ledger.unpublished().stream()
                .flatMap(text -> StoredEvent.read(text).stream())
                .filter(event -> event.topic() == Topic.REVISIONS
                        && event.subject().getUid().equals(source.uid())
                        && event.key().equals(source.key()))
                .toList();
        publisher.publish(events);
        events.forEach(event -> LOG.info(
                "{}: {}",
                event.type(),
                source.condition(Conditions.READY).map(Condition::getMessage).orElse("")));
        return sources.writeStatus(
                source, new StatusEdit(source, source.generation(), clock.instant()).ledger(ledger.published()));
    }

    private void remove(T source) throws IOException, InterruptedException {
        if (source.hasFinalizer(Managed.FINALIZER)) {
            publisher.publish(
                    new Findings(source, log.id(Topic.REVISIONS), publisher.cluster(), clock.instant()).removal());
            discard(source.key());
            sources.setFinalizer(source, false);
        }
    }

    private void discard(SubjectKey key) throws IOException {
        schedules.remove(key);
        store.remove(key);
        fetcher.discard(key);
    }

    @Override
    public void forget(Predicate<SubjectKey> subjects) {
        schedules.keySet().removeIf(subjects);
    }
}
