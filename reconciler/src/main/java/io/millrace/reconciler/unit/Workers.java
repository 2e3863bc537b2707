package io.millrace.reconciler.unit;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.micrometer.core.instrument.MeterRegistry;
import io.millrace.events.ReadinessChanged;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.Shard;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.service.ResourceMeters;
import io.millrace.reconciler.cause.Attributor;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.gate.Gate;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.version.RenderStore;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Makes the worker of each kind of unit, and hands each unit to the worker of its kind. */
public final class Workers implements Shard.Worker, AutoCloseable {
    private final Map<String, UnitWorker<?>> kinds = new ConcurrentHashMap<>();
    private final Observer observer;
    private volatile Consumer<SubjectKey> afterTurn = key -> {};
    private final CachedPeers peers;
    private final Gate gates;
    private final Identities identities;
    private final ObjectApi home;
    private final Tracker tracker;
    private final Attributor attributor;
    private final Steering.Parts steering;
    private final RunLog log;
    private final CrashGuard crashes;
    private final Function<String, EventRecorder> recorders;
    private final Optional<String> digestKey;
    private final ResourceMeters meters;
    private final Clock clock;

    public Workers(
            CachedPeers peers,
            Gate gates,
            GateResources resources,
            RenderStore store,
            Identities identities,
            ObjectApi home,
            Tracker tracker,
            Attributor attributor,
            RunLog log,
            Function<String, EventRecorder> recorders,
            Optional<String> digestKey,
            Policy policy,
            CrashGuard crashes,
            MeterRegistry registry,
            Clock clock) {
        this.peers = peers;
        this.gates = gates;
        this.identities = identities;
        this.home = home;
        this.tracker = tracker;
        this.attributor = attributor;
        this.log = log;
        this.crashes = crashes;
        this.recorders = recorders;
        this.digestKey = digestKey;
        this.clock = clock;
        this.meters = new ResourceMeters(registry, peers::find);
        this.steering = new Steering.Parts(resources, store, attributor, peers, identities, digestKey, clock);
        this.observer = new Observer(
                peers.sources(),
                new OutsideDependencies(home, identities, tracker, peers, clock),
                identities,
                tracker,
                new GateSignals(resources, peers, tracker, home, clock),
                policy,
                clock);
    }

    /** Serves a kind of unit. */
    public <T extends Unit> void add(Class<T> type, ResourceCache<T> units, Driver<T> driver) {
        peers.add(type, units);
        UnitEvents kubeEvents = new UnitEvents(recorders.apply(driver.controller()), clock);
        Recorder<T> recorder = new Recorder<>(units, log, kubeEvents, peers, attributor, clock);
        Lifecycle<T> lifecycle = new Lifecycle<>(
                units,
                recorder,
                log,
                kubeEvents,
                gates,
                identities,
                home,
                tracker,
                peers,
                attributor,
                steering,
                digestKey,
                clock);
        kinds.put(
                HasMetadata.getKind(type),
                new UnitWorker<>(units, driver, observer, gates, recorder, lifecycle, crashes, log, meters, clock));
    }

    /** Tells the listener of each unit that a change of a unit or of an object may concern. */
    public void onChange(Consumer<SubjectKey> wake) {
        tracker.onChange(wake);
        steering.resources()
                .onChange(
                        wake,
                        namespace -> units().filter(key -> namespace.isEmpty() || namespace.equals(key.namespace()))
                                .forEach(wake));
        kinds.values()
                .forEach(kind -> kind.units()
                        .onChange(unit -> Stream.of(
                                        Stream.of(unit.key()),
                                        peers.waitingFor(unit),
                                        observer.gates().awaiting(unit))
                                .flatMap(keys -> keys)
                                .forEach(wake)));
    }

    /** Tells the listener whenever a unit has had its turn, however that ended. */
    public void afterTurn(Consumer<SubjectKey> listener) {
        afterTurn = listener;
    }

    public Stream<SubjectKey> units() {
        return kinds.values().stream()
                .flatMap(kind -> kind.units().all().stream().map(Unit::key));
    }

    /** The cluster that a unit's turn may have to wait for; empty for the home cluster. */
    public String clusterOf(SubjectKey key) {
        return peers.find(key).map(identities::clusterOf).orElse("");
    }

    /** Takes an event of the health-checker's. */
    public void hear(Event event) {
        if (event.payload() instanceof ReadinessChanged verdict) {
            Optional.ofNullable(kinds.get(event.key().kind())).ifPresent(kind -> kind.hear(event.key(), verdict));
        }
    }

    @Override
    public Optional<Duration> handle(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        UnitWorker<?> worker = kinds.get(key.kind());
        try {
            Optional<Duration> again = worker == null ? Optional.empty() : worker.turn(key, queued);
            if (worker != null
                    && worker.remembers(key)
                    && worker.units()
                            .get(key)
                            .filter(observer.policy().scope()::covers)
                            .isEmpty()) {
                forget(key::equals);
            }
            return again;
        } finally {
            identities.release(key);
            afterTurn.accept(key);
        }
    }

    @Override
    public void forget(Predicate<SubjectKey> subjects) {
        kinds.values().forEach(kind -> kind.forget(subjects));
        meters.forget(subjects);
        tracker.forget(subjects);
        observer.gates().forget(subjects);
        identities.forget(subjects);
    }

    @Override
    public void close() {
        meters.close();
    }
}
