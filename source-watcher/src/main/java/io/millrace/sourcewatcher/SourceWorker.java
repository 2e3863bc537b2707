package io.millrace.sourcewatcher;

import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.fields.Owners;
import io.millrace.platform.fields.QuotedValues;
import io.millrace.platform.log.Shard;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.Polled;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.SpecEdit;
import io.millrace.platform.service.ResourceMeters;
import io.millrace.platform.text.HeapBudget;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.NotYetException;
import io.millrace.schemas.Causes;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.decide.ArtifactState;
import io.millrace.sourcewatcher.decide.FetchResult;
import io.millrace.sourcewatcher.decide.FetchSchedule;
import io.millrace.sourcewatcher.decide.SourceStatusUpdate;
import io.millrace.sourcewatcher.fetch.FetchRunner;
import io.millrace.sourcewatcher.fetch.Fetcher;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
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
    private final FetchRunner runner;
    private final HostLimiter hostLimiter;
    private final SourceEvents sourceEvents;
    private final ObjectReader home;
    private final ResourceMeters meters;
    private final Clock clock;
    private final Map<SubjectKey, FetchSchedule> schedules = new ConcurrentHashMap<>();
    private final Map<SubjectKey, SpecEdit> edits = new ConcurrentHashMap<>();

    SourceWorker(
            ResourceCache<T> sources,
            Fetcher<T> fetcher,
            FetchRunner runner,
            HostLimiter hostLimiter,
            SourceEvents sourceEvents,
            ObjectReader home,
            ResourceMeters meters,
            Clock clock) {
        this.meters = meters;
        this.home = home;
        this.sources = sources;
        this.fetcher = fetcher;
        this.runner = runner;
        this.hostLimiter = hostLimiter;
        this.sourceEvents = sourceEvents;
        this.clock = clock;
    }

    @Override
    public Optional<Duration> handle(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        Optional<T> found = sources.get(key);
        if (found.isEmpty()) {
            discard(key);
            return Optional.empty();
        }
        meters.show(key);
        sourceEvents.log().requireAvailable();
        T source = sourceEvents.publishPending(sources, found.get(), List.of(), clock.instant());
        edits.put(key, SpecEdit.of(source, edits.get(key), clock.instant()));
        if (source.isMarkedForDeletion()) {
            remove(source);
            return Optional.empty();
        }
        if (!source.hasFinalizer(source.finalizer())) {
            source = sources.setFinalizer(source, true);
        }
        FetchSchedule schedule = schedules.getOrDefault(key, FetchSchedule.NONE);
        String state = FetchSchedule.state(
                source,
                source.upstream().stream()
                        .flatMap(other -> runner.lookup().anySource(other).stream())
                        .toList());
        if (schedule.isDue(source, state, clock.instant())
                || isMissingFromStore(source, schedule)
                || (schedule.artifactState() != ArtifactState.UNKNOWN && fetcher.hasLostAnything(source))) {
            Optional<Runnable> place = hostLimiter.enter(fetcher.origin(source, runner.lookup()));
            if (place.isEmpty()) {
                return Optional.of(BUSY);
            }
            FetchRunner.FetchReport outcome;
            long start = System.nanoTime();
            // Until status is written, the store may hold another file under the artifact's name.
            schedules.remove(key);
            try (HeapBudget.Share unused = HeapBudget.OF_PROCESS.open(() -> true)) {
                outcome = runner.run(fetcher, source, schedule.artifactStateIn(state));
            } catch (HeapBudget.NoRoom e) {
                throw new NotYetException(Texts.describe(e));
            } finally {
                place.get().run();
                meters.show(key).record(Duration.ofNanos(System.nanoTime() - start));
            }
            Instant now = clock.instant();
            SourceStatusUpdate update = sourceEvents.statusUpdate(source, now);
            if (!schedule.suppresses(outcome.fetched())) {
                source = sources.writeStatus(
                        latest(source),
                        update.against(background(source, outcome.fetched()))
                                .edit(masked(source, outcome.fetched()), outcome.restored()));
            }
            schedule = schedule.after(
                    source,
                    state,
                    outcome.fetched(),
                    outcome.restored().isPresent()
                            || (source instanceof ArtifactGenerator
                                    && source.suspended()
                                    && !fetcher.hasLostAnything(source)),
                    now);
            schedules.put(key, schedule);
            sourceEvents.publishPending(sources, source, update.events(), now);
            runner.store().collect(key, source.artifact(), now);
        }
        return Optional.of(Duration.between(clock.instant(), schedule.next()));
    }

    private SourceStatusUpdate.Background background(T source, FetchResult fetched) throws InterruptedException {
        Optional<String> editor = Optional.ofNullable(edits.get(source.key())).flatMap(SpecEdit::manager);
        boolean byAUnit = !(fetched instanceof FetchResult.Stored)
                && SourceStatusUpdate.hasNewSpec(source)
                && editor.filter(SourceStatusUpdate.Background::isAUnit).isPresent();
        Optional<Source> upstream = source.upstream().stream()
                .filter(key -> source instanceof HelmChart || source instanceof ArtifactGenerator)
                .flatMap(key -> runner.lookup().anySource(key).stream())
                .filter(other -> other.artifact().isPresent())
                .max(Comparator.comparing(
                        other -> other.artifact().flatMap(Artifact::updated).orElse(Instant.EPOCH)));
        return new SourceStatusUpdate.Background(
                editor,
                byAUnit ? Owners.changeOf(source, home) : Optional.empty(),
                upstream.flatMap(Source::artifact)
                        .map(artifact -> artifact.metadata().get(Artifact.EVENT_ID)),
                upstream.filter(unused -> source instanceof ArtifactGenerator)
                        .map(other -> Causes.revision(
                                other.key().toString(),
                                other.artifact().orElseThrow().revision())));
    }

    /** A failure may quote the source's spec, or that of the source which it is made from. */
    private FetchResult masked(T source, FetchResult fetched) throws InterruptedException {
        if (!(fetched instanceof FetchResult.Failed failed)) {
            return fetched;
        }
        String message = QuotedValues.hideInherited(failed.message(), source, home);
        for (SubjectKey key : source.upstream()) {
            Optional<Polled> upstream = runner.lookup().source(key);
            message = upstream.isPresent() ? QuotedValues.hideInherited(message, upstream.get(), home) : message;
        }
        return new FetchResult.Failed(failed.reason(), message, failed.retry());
    }

    /** Whether an artifact that this instance held is gone from its store, or status sends readers to a former owner. */
    private boolean isMissingFromStore(T source, FetchSchedule schedule) throws IOException {
        Artifact artifact = source.artifact().orElse(null);
        return artifact != null
                && schedule.artifactState() != ArtifactState.UNKNOWN
                && runner.store()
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

    private void remove(T source) throws IOException, InterruptedException {
        if (source.hasFinalizer(source.finalizer())) {
            fetcher.remove(source);
            sourceEvents.publish(
                    source,
                    List.of(sourceEvents.statusUpdate(source, clock.instant()).removal()));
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
        edits.remove(key);
        meters.forget(key::equals);
        runner.discard(key);
    }

    @Override
    public void forget(Predicate<SubjectKey> subjects) {
        schedules.keySet().removeIf(subjects);
        edits.keySet().removeIf(subjects);
        meters.forget(subjects);
    }
}
