package io.millrace.platform.service;

import io.fabric8.kubernetes.api.model.Condition;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.Unit;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The readiness and the run times of each source or unit that this instance owns, under Flux's names so that dashboards carry over. */
public final class ResourceMeters implements AutoCloseable {
    private static final List<Duration> BUCKETS = Stream.of(10, 100, 500, 1_000, 5_000, 30_000, 300_000)
            .map(millis -> Duration.ofMillis(millis))
            .toList();

    private record Registered(Timer duration, List<Meter> gauges) {}

    private final MeterRegistry registry;
    private final Function<SubjectKey, Optional<? extends Managed>> find;
    private final Map<SubjectKey, Registered> shown = new ConcurrentHashMap<>();

    public ResourceMeters(MeterRegistry registry, Function<SubjectKey, Optional<? extends Managed>> find) {
        this.registry = registry;
        this.find = find;
    }

    /** Starts to show the resource, if need be, and returns the timer of its runs. */
    public Timer show(SubjectKey key) {
        return shown.computeIfAbsent(key, this::register).duration();
    }

    public void forget(Predicate<SubjectKey> which) {
        shown.keySet().stream()
                .filter(which)
                .toList()
                .forEach(key -> Optional.ofNullable(shown.remove(key)).ifPresent(meters -> {
                    registry.remove(meters.duration());
                    meters.gauges().forEach(registry::remove);
                }));
    }

    private Registered register(SubjectKey key) {
        Tags tags = Tags.of("kind", key.kind(), "namespace", key.namespace(), "name", key.name());
        List<Meter> gauges = new ArrayList<>(List.of(gauge("gotk.suspend.status", tags, key, Managed::suspended)));
        for (String status : List.of("True", "False", "Unknown")) {
            gauges.add(gauge(
                    "gotk.reconcile.condition",
                    tags.and("type", Conditions.READY, "status", status),
                    key,
                    resource -> resource.condition(
                                    resource instanceof Unit unit ? unit.readyCondition() : Conditions.READY)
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

    private Gauge gauge(String name, Tags tags, SubjectKey key, Predicate<Managed> holds) {
        return Gauge.builder(name, () -> find.apply(key).filter(holds).isPresent() ? 1 : 0)
                .tags(tags)
                .register(registry);
    }

    @Override
    public void close() {
        forget(key -> true);
    }
}
