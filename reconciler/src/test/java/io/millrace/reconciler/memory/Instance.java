package io.millrace.reconciler.memory;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.MoreExecutors;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.Engine;
import io.millrace.reconciler.Environment;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.cause.RevisionHistory;
import io.millrace.reconciler.helm.HelmClient;
import io.millrace.reconciler.helm.MemoryHelm;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.render.Renderer;
import io.millrace.reconciler.unit.EventRecorder;
import io.millrace.reconciler.unit.RunLog;
import io.millrace.reconciler.unit.RunMarkers;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;

/** One reconciler process: the real {@link Engine}, with a queue that gives a turn only when it is told to. */
public final class Instance implements AutoCloseable {
    private static final Duration BACKOFF = Duration.ofSeconds(1);
    private static final Duration TURN = Duration.ofMillis(1);

    private final Harness harness;
    private final Request.Interceptor interceptor;
    private final Map<Class<?>, MemoryCache<?>> caches = new LinkedHashMap<>();
    private final Map<SubjectKey, Instant> due = new TreeMap<>(Comparator.comparing(SubjectKey::toString));
    private final RunMarkers markers;
    private final Engine engine;

    /** {@code interceptor} sees each of its requests. */
    public Instance(Harness harness, Policy policy, Request.Interceptor interceptor) {
        this(harness, policy, interceptor, new MemoryMarkers());
    }

    /** One that starts on the disk of another. */
    public Instance(Harness harness, Policy policy, Request.Interceptor interceptor, RunMarkers markers) {
        this.markers = markers;
        this.harness = harness;
        this.interceptor = interceptor;
        try {
            engine = new Engine(new Outside(), policy, Harness.TRUST, Optional.of("digest key"));
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
        engine.onChange(this::wake, this::wakeUnitsOn);
    }

    public MemoryCache<?> cache(Class<? extends HasMetadata> type) {
        return requireNonNull(caches.get(type));
    }

    public Collection<MemoryCache<?>> caches() {
        return caches.values();
    }

    /** Takes an event from the log, as the service's consumers do. */
    public void hear(Event event) {
        if (event.topic() == Topic.REVISIONS) {
            engine.hearOfSource(event);
            wakeUnitsOn(event.key());
        } else if (event.topic() == Topic.READINESS) {
            engine.workers().hear(event);
            wake(event.key());
        }
    }

    /** The units that want a turn now, by name. */
    public List<SubjectKey> due() {
        return due.keySet().stream()
                .filter(key -> !due.get(key).isAfter(harness.clock.instant()))
                .toList();
    }

    /** Gives a unit one turn, which takes a millisecond. One that loses a race or meets an outage is due again in a second. */
    public void turn(SubjectKey unit) {
        due.remove(unit);
        harness.clock.advance(TURN);
        try {
            engine.workers().handle(unit, Duration.ZERO).ifPresent(wait -> wakeIn(unit, wait));
        } catch (NotYetException | IOException e) {
            wakeIn(unit, BACKOFF);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    /** Gives turns until no unit is due. */
    public void settle() {
        for (int round = 0; !due().isEmpty(); round++) {
            if (round == 100) {
                throw new AssertionError("the units come to rest: " + due());
            }
            due().forEach(this::turn);
        }
    }

    private void wake(SubjectKey unit) {
        wakeIn(unit, Duration.ZERO);
    }

    private void wakeIn(SubjectKey unit, Duration wait) {
        due.merge(unit, harness.clock.instant().plus(wait), (one, other) -> one.isBefore(other) ? one : other);
    }

    private void wakeUnitsOn(SubjectKey source) {
        engine.unitsBySource(unit -> true).on(source).forEach(this::wake);
    }

    @Override
    public void close() {
        engine.close();
        caches().forEach(MemoryCache::close);
    }

    private final class Outside implements Environment {
        private final MemoryApi home = new MemoryApi(harness.cluster, interceptor);

        @Override
        public <T extends HasMetadata> Optional<ResourceCache<T>> watch(Class<T> type) {
            MemoryCache<T> cache = new MemoryCache<>(harness.cluster, type, harness.defaults, interceptor);
            caches.put(type, cache);
            return Optional.of(cache);
        }

        @Override
        public ObjectApi home() {
            return home;
        }

        @Override
        public String namespace() {
            return Harness.OWN_NAMESPACE;
        }

        @Override
        public Identities identities() {
            return home.identities();
        }

        @Override
        public EventRecorder kubeEvents(String controller) {
            return (resource, warning, reason, message, metadata) -> harness.kubeEvents.add(reason + ": " + message);
        }

        @Override
        public RunLog log() {
            return harness.log.client(interceptor);
        }

        @Override
        public RevisionHistory.Reader revisions() {
            return (source, since, listener) -> harness.log.events().stream()
                    .filter(event -> event.key().equals(source) && !event.time().isBefore(since))
                    .forEach(listener);
        }

        @Override
        public Artifacts artifacts() {
            return harness.artifacts;
        }

        @Override
        public Renderer<Kustomization> kustomize() {
            return harness.renderer;
        }

        @Override
        public HelmClient.Factory helm() {
            return (client, mask) -> new MemoryHelm(client, mask, harness.clock);
        }

        @Override
        public ExecutorService lanes() {
            return MoreExecutors.newDirectExecutorService();
        }

        @Override
        public RunMarkers markers() {
            return markers;
        }

        @Override
        public MeterRegistry meters() {
            return new SimpleMeterRegistry();
        }

        @Override
        public Clock clock() {
            return harness.clock;
        }
    }
}
