package io.millrace.sourcewatcher;

import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.fields.Echoes;
import io.millrace.platform.log.Shard;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.Polled;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import io.millrace.sourcewatcher.decide.Fetched;
import io.millrace.sourcewatcher.decide.Schedule;
import io.millrace.sourcewatcher.decide.Standing;
import io.millrace.sourcewatcher.fetch.Fetcher;
import io.millrace.sourcewatcher.fetch.Fetching;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Carries out what is due for a source of one kind: it fetches, writes status, and then publishes. */
final class SourceWorker<T extends Polled> implements Shard.Worker {
    private static final Logger LOG = LoggerFactory.getLogger(SourceWorker.class);

    /** How soon a source asks again for a place at a busy server. */
    private static final Duration BUSY = Duration.ofMillis(100);

    private final ResourceCache<T> sources;
    private final Fetcher<T> fetcher;
    private final Fetching fetching;
    private final Servers servers;
    private final Announcer announcer;
    private final ObjectReader home;
    private final Clock clock;
    private final Map<SubjectKey, Schedule> schedules = new ConcurrentHashMap<>();

    SourceWorker(
            ResourceCache<T> sources,
            Fetcher<T> fetcher,
            Fetching fetching,
            Servers servers,
            Announcer announcer,
            ObjectReader home,
            Clock clock) {
        this.home = home;
        this.sources = sources;
        this.fetcher = fetcher;
        this.fetching = fetching;
        this.servers = servers;
        this.announcer = announcer;
        this.clock = clock;
    }

    @Override
    public Optional<Duration> handle(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        Optional<T> found = sources.get(key);
        if (found.isEmpty()) {
            discard(key);
            return Optional.empty();
        }
        announcer.log().requireAvailable();
        T source = publishPending(found.get());
        if (source.isMarkedForDeletion()) {
            remove(source);
            return Optional.empty();
        }
        if (!source.hasFinalizer(Managed.FINALIZER)) {
            source = sources.setFinalizer(source, true);
        }
        Schedule schedule = schedules.getOrDefault(key, Schedule.NONE);
        String state = Schedule.state(
                source,
                source.upstream().stream()
                        .flatMap(other -> fetching.lookup().source(other).stream())
                        .toList());
        if (schedule.isDue(source, state, clock.instant()) || isMislaid(source, schedule)) {
            Optional<Runnable> place = servers.enter(fetcher.origin(source, fetching.lookup()));
            if (place.isEmpty()) {
                return Optional.of(BUSY);
            }
            Fetching.Outcome outcome;
            // Until status is written, the store may hold another file under the artifact's name.
            schedules.remove(key);
            try {
                outcome = fetching.run(fetcher, source, schedule.standingIn(state));
            } finally {
                place.get().run();
            }
            Instant now = clock.instant();
            if (!schedule.overlooks(outcome.fetched())) {
                source = sources.writeStatus(
                        latest(source),
                        announcer.findings(source, now).edit(masked(source, outcome.fetched()), outcome.restored()));
            }
            schedule = schedule.after(
                    source, state, outcome.fetched(), outcome.restored().isPresent(), now);
            schedules.put(key, schedule);
            publishPending(source);
            fetching.store().collect(key, source.artifact(), now);
        }
        return Optional.of(Duration.between(clock.instant(), schedule.next()));
    }

    /** A failure may quote the source's spec, or that of the source which it is made from. */
    private Fetched masked(T source, Fetched fetched) throws InterruptedException {
        if (!(fetched instanceof Fetched.Failed failed)) {
            return fetched;
        }
        String message = Echoes.hideInherited(failed.message(), source, home);
        for (SubjectKey key : source.upstream()) {
            Optional<Polled> upstream = fetching.lookup().source(key);
            message = upstream.isPresent() ? Echoes.hideInherited(message, upstream.get(), home) : message;
        }
        return new Fetched.Failed(failed.reason(), message, failed.retry());
    }

    /** Whether an artifact that this instance held is gone from its store, or status sends readers to a former owner. */
    private boolean isMislaid(T source, Schedule schedule) throws IOException {
        Artifact artifact = source.artifact().orElse(null);
        return artifact != null
                && schedule.standing() != Standing.UNKNOWN
                && fetching.store()
                        .find(artifact, false)
                        .filter(held -> held.url().equals(artifact.url()))
                        .isEmpty();
    }

    /** A webhook that came during the fetch must not void it, or a stream of them would let no fetch count. */
    private T latest(T source) {
        return sources.get(source.key())
                .filter(now -> now.uid().equals(source.uid())
                        && now.generation() == source.generation()
                        && Objects.equals(now.getStatus(), source.getStatus()))
                .orElse(source);
    }

    /** Publishes what status shows and the log may lack, which also mends a crash between the two. */
    private T publishPending(T source) throws IOException, InterruptedException {
        SourceLedger ledger = SourceLedger.of(source);
        if (ledger.unpublished().isEmpty()) {
            return source;
        }
        // Whoever can write this status must not be able to speak for another subject.
        announcer.publish(
                source,
                ledger.unpublished().stream()
                        .flatMap(text -> StoredEvent.read(text).stream())
                        .filter(event -> event.topic() == Topic.REVISIONS
                                && event.subject().getUid().equals(source.uid())
                                && event.key().equals(source.key()))
                        .toList());
        return sources.writeStatus(
                source, new StatusEdit(source, source.generation(), clock.instant()).ledger(ledger.published()));
    }

    private void remove(T source) throws IOException, InterruptedException {
        if (source.hasFinalizer(Managed.FINALIZER)) {
            announcer.publish(
                    source, List.of(announcer.findings(source, clock.instant()).removal()));
            discard(source.key());
            sources.setFinalizer(source, false);
        }
    }

    /** Removes what is left here of another instance's source, once that source is gone. */
    void tidy(SubjectKey key) {
        try {
            if (sources.get(key).isEmpty()) {
                discard(key);
            }
        } catch (IOException e) {
            LOG.warn("Cannot remove the files of {}: {}", key, Texts.describe(e));
        }
    }

    private void discard(SubjectKey key) throws IOException {
        schedules.remove(key);
        fetching.discard(key);
    }

    @Override
    public void forget(Predicate<SubjectKey> subjects) {
        schedules.keySet().removeIf(subjects);
    }
}
