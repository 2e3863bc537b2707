package io.millrace.reconciler.drift;

import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ObjectVersion;
import io.millrace.platform.cluster.ObjectWatches;
import io.millrace.platform.resource.LabelQuery;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.schemas.SubjectKey;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** Watches what each unit has applied, refers to and depends on, and wakes the unit when any of it changes. */
public final class Tracker implements AutoCloseable {
    /** Why a unit watches some objects. */
    public enum Purpose {
        OBJECTS,
        REFERENCES,
        /** A gate selects by its labels. */
        NAMESPACE,
        DEPENDENCIES_AT_HOME,
        DEPENDENCIES
    }

    private record Subscriber(SubjectKey unit, Purpose purpose) {}

    private record Tracked(String uid, ObjectStates states) {}

    private final ObjectWatches<Subscriber> watches = new ObjectWatches<>(this::changed);
    private final Map<SubjectKey, Tracked> units = new ConcurrentHashMap<>();
    private volatile Consumer<SubjectKey> wake = key -> {};

    private final Predicate<JsonNode> watchedConfigs;

    /** A change of a ConfigMap or a Secret starts a run if its labels pass this selector. */
    public Tracker(String watchedConfigs) {
        this.watchedConfigs = LabelQuery.parse(watchedConfigs);
    }

    public void onChange(Consumer<SubjectKey> listener) {
        wake = listener;
    }

    public ObjectStates of(Unit unit) {
        return units.compute(
                        unit.key(),
                        (key, old) -> old != null && old.uid().equals(unit.uid())
                                ? old
                                : new Tracked(unit.uid(), new ObjectStates()))
                .states();
    }

    /** Call it before the objects are read. */
    public void follow(Unit unit, Purpose purpose, ObjectApi api, Collection<ObjectId> objects)
            throws InterruptedException {
        watches.follow(new Subscriber(unit.key(), purpose), api, objects);
        if (purpose == Purpose.OBJECTS) {
            of(unit).retain(objects);
        }
    }

    /** The unit's own objects no longer wake it. */
    public void unfollow(Unit unit) {
        watches.unfollow(new Subscriber(unit.key(), Purpose.OBJECTS));
        of(unit).retain(List.of());
    }

    public boolean covers(ObjectApi api, ObjectId id) {
        return watches.covers(api, id);
    }

    /** Makes a unit of this instance look at an object again. */
    public void doubt(SubjectKey unit, ObjectId id) {
        changed(new Subscriber(unit, Purpose.OBJECTS), id, Optional.empty());
    }

    /** Makes a unit of this instance run, since something that it reads may have changed. */
    public void inputChanged(SubjectKey unit) {
        Optional.ofNullable(units.get(unit))
                .ifPresent(tracked -> tracked.states().referenceChanged(true));
        wake.accept(unit);
    }

    public void forget(Predicate<SubjectKey> which) {
        watches.drop(subscriber -> which.test(subscriber.unit()));
        units.keySet().removeIf(which);
    }

    private void changed(Subscriber subscriber, ObjectId id, Optional<ObjectVersion> sighting) {
        Tracked unit = units.get(subscriber.unit());
        if (unit != null && subscriber.purpose() == Purpose.OBJECTS) {
            unit.states().objectChanged(id, sighting);
        }
        if (unit != null && subscriber.purpose() == Purpose.REFERENCES) {
            unit.states()
                    .referenceChanged(sighting.map(seen ->
                                    watchedConfigs.test(Json.parse(seen.labels().isEmpty() ? "{}" : seen.labels())))
                            .orElse(true));
        }
        if (unit != null && subscriber.purpose() == Purpose.NAMESPACE) {
            unit.states().referenceChanged(true);
        }
        wake.accept(subscriber.unit());
    }

    @Override
    public void close() {
        watches.close();
    }
}
