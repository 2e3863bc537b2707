package io.millrace.healthchecker;

import io.millrace.events.Cause;
import io.millrace.events.State;
import io.millrace.events.SubjectStatus;
import io.millrace.healthchecker.decide.SubjectStatuses;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.Ownership;
import io.millrace.platform.log.StatusStore;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.WatchScope;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Threads;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import org.apache.kafka.common.errors.InterruptException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps the status topic equal to the resources that this instance owns. Its faults hold up no verdict. */
final class StatusPublisher implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(StatusPublisher.class);
    private static final Duration MAX_BACKOFF = Duration.ofSeconds(30);

    /** Changes that come within this time go to Kafka together, and only as their last. */
    private static final Duration GATHER = Duration.ofMillis(100);

    /** Mends what a former owner's late write, or anyone else's, has left on the topic. */
    private static final Duration COMPARE_EVERY = Duration.ofMinutes(5);

    private final StatusStore store;
    private final List<ResourceCache<? extends Managed>> kinds;
    private final WatchScope scope;
    private final Ownership ownership;
    private final Function<Unit, Optional<Cause>> causes;
    private final String cluster;
    private final InstantSource clock;
    private final Set<SubjectKey> due = ConcurrentHashMap.newKeySet();
    private final Map<SubjectKey, SubjectStatus> published = new HashMap<>();
    private final Thread thread;
    private volatile Instant compareAt = Instant.MAX;

    StatusPublisher(
            StatusStore store,
            List<ResourceCache<? extends Managed>> kinds,
            WatchScope scope,
            Ownership ownership,
            Function<Unit, Optional<Cause>> causes,
            String cluster,
            InstantSource clock) {
        this.store = store;
        this.kinds = kinds;
        this.scope = scope;
        this.ownership = ownership;
        this.causes = causes;
        this.cluster = cluster;
        this.clock = clock;
        kinds.forEach(kind -> kind.onChange(resource -> due.add(resource.key())));
        this.thread = Threads.start("status", this::run);
    }

    /** This instance has gained subjects, of which another may have written. */
    void compareAll() {
        compareAt = Instant.MIN;
    }

    private void run() {
        try {
            for (int failures = 0; ; ) {
                Thread.sleep((failures == 0 ? GATHER : Durations.backoff(failures, MAX_BACKOFF)).toMillis());
                try {
                    publishDue();
                    failures = 0;
                } catch (IOException | RuntimeException e) {
                    if (e instanceof InterruptException) {
                        return;
                    }
                    // Two instances that start together both create the topic, and one fails once.
                    if (++failures % 10 == 2) {
                        LOG.warn("The status topic is behind: {}", Texts.describe(e));
                    }
                    compareAll();
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("Stopping");
        }
    }

    private void publishDue() throws IOException, InterruptedException {
        if (clock.instant().isAfter(compareAt)) {
            compareAt = clock.instant().plus(COMPARE_EVERY);
            published.clear();
            published.putAll(store.read());
            due.addAll(published.keySet());
            kinds.forEach(kind -> kind.all().forEach(resource -> due.add(resource.key())));
        }
        Map<SubjectKey, Optional<SubjectStatus>> changes = new HashMap<>();
        for (SubjectKey key : List.copyOf(due)) {
            due.remove(key);
            // A subject that has just been gained waits until the topic has been read.
            if (ownership.owns(key) && clock.instant().isBefore(compareAt) && !compareAt.equals(Instant.MAX)) {
                Optional<SubjectStatus> last = Optional.ofNullable(published.get(key));
                Optional<SubjectStatus> next = kinds.stream()
                        .<Managed>flatMap(kind -> kind.get(key).stream())
                        .filter(scope::covers)
                        .findFirst()
                        .map(resource -> SubjectStatuses.of(
                                resource,
                                last,
                                resource instanceof Unit unit ? causes.apply(unit) : Optional.empty(),
                                cluster,
                                clock.instant()));
                if (!next.equals(last)) {
                    changes.put(key, next);
                }
            }
        }
        store.write(changes);
        if (changes.entrySet().stream()
                .anyMatch(change -> !blameOf(change.getValue())
                        .equals(blameOf(Optional.ofNullable(published.get(change.getKey())))))) {
            // A unit that waits for another has that one's cause.
            published.forEach((key, status) -> {
                if (status.getState() != State.READY) {
                    due.add(key);
                }
            });
        }
        changes.forEach((key, status) -> published.compute(key, (same, last) -> status.orElse(null)));
    }

    private static Optional<Cause> blameOf(Optional<SubjectStatus> status) {
        return status.filter(SubjectStatus::getFailing).map(SubjectStatus::getCause);
    }

    @Override
    public void close() {
        thread.interrupt();
        Threads.join(thread, Duration.ofSeconds(5));
    }
}
