package io.millrace.reconciler.unit;

import io.fabric8.kubernetes.api.model.Condition;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.peers.Peers;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The readiness and the run times of each unit that this instance owns, under Flux's names so that dashboards carry over. */
final class UnitMeters implements AutoCloseable {
    private static final List<Duration> BUCKETS = Stream.of(10, 100, 500, 1_000, 5_000, 30_000, 300_000)
            .map(millis -> Duration.ofMillis(millis))
            .toList();

    private record Registered(Timer duration, List<Meter> gauges) {}

    private final MeterRegistry registry;
    private final Peers peers;
    private final Map<SubjectKey, Registered> units = new ConcurrentHashMap<>();

    UnitMeters(MeterRegistry registry, Peers peers) {
        this.registry = registry;
        this.peers = peers;
    }

    /** Starts to show the unit, if need be, and returns the timer of its runs. */
    Timer show(SubjectKey key) {
        return units.computeIfAbsent(key, this::register).duration();
    }

    void forget(Predicate<SubjectKey> which) {
        units.keySet().stream()
                .filter(which)
                .toList()
                .forEach(key -> Optional.ofNullable(units.remove(key)).ifPresent(meters -> {
                    registry.remove(meters.duration());
                    meters.gauges().forEach(registry::remove);
                }));
    }

    private Registered register(SubjectKey key) {
        Tags tags = Tags.of("kind", key.kind(), "namespace", key.namespace(), "name", key.name());
        List<Meter> gauges = new ArrayList<>(List.of(gauge("gotk.suspend.status", tags, key, Unit::suspended)));
        for (String status : List.of("True", "False", "Unknown")) {
            gauges.add(gauge(
                    "gotk.reconcile.condition",
                    tags.and("type", Conditions.READY, "status", status),
                    key,
                    unit -> unit.condition(unit.readyCondition())
                            .map(Condition::getStatus)
                            .orElse("Unknown")
                            .equals(status)));
        }
        return new Registered(
                Timer.builder("gotk.reconcile.duration")
                        .tags(tags)
                        .serviceLevelObjectives(BUCKETS.toArray(Duration[]::new))
                        .register(registry),
                gauges);
    }

    private Gauge gauge(String name, Tags tags, SubjectKey key, Predicate<Unit> holds) {
        return Gauge.builder(name, () -> peers.find(key).filter(holds).isPresent() ? 1 : 0)
                .tags(tags)
                .register(registry);
    }

    @Override
    public void close() {
        forget(key -> true);
    }
}
