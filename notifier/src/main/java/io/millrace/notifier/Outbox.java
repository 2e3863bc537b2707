package io.millrace.notifier;

import io.millrace.events.Delivered;
import io.millrace.events.DeliveryAbandoned;
import io.millrace.events.SourceRemoved;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.notifier.decide.Delivery;
import io.millrace.notifier.decide.Notice;
import io.millrace.notifier.decide.Notices;
import io.millrace.notifier.decide.Routing;
import io.millrace.notifier.decide.Told;
import io.millrace.notifier.deliver.Dispatcher;
import io.millrace.platform.log.Fold;
import io.millrace.platform.resource.Alert;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;

/**
 * One partition's outbox. A delivery enters it with its event, and leaves when the deliveries topic says that it has
 * ended. It is a single store so that its changelog keeps the order of all its writes.
 */
final class Outbox implements Fold {
    /** A delivery that has not ended; the value is a {@link Delivery} as JSON. */
    private static final String PENDING = "pending|";

    /** A delivery that has ended, kept so that a repeat of its event is not sent again; the value is the time. */
    private static final String ENDED = "ended|";

    /** What was last said of a subject; the value is a {@link Told} as JSON. */
    private static final String TOLD = "told|";

    private final Routing routing;
    private final Supplier<List<Alert>> alerts;
    private final Dispatcher dispatcher;
    private final Clock clock;
    private long position;

    Outbox(Routing routing, Supplier<List<Alert>> alerts, Dispatcher dispatcher, Clock clock) {
        this.routing = routing;
        this.alerts = alerts;
        this.dispatcher = dispatcher;
        this.clock = clock;
    }

    @Override
    public void open(KeyValueStore<String, String> store) {
        List<Delivery> pending = entries(store, PENDING).stream()
                .map(entry -> Json.parse(entry.value, Delivery.class))
                .sorted(Comparator.comparingLong(Delivery::position))
                .toList();
        for (Delivery delivery : pending) {
            position = delivery.position();
            dispatcher.add(delivery);
        }
    }

    @Override
    public void accept(KeyValueStore<String, String> store, Event event) {
        if (event.payload() instanceof Delivered delivered) {
            end(store, Delivery.key(event.key(), delivered.getEventId(), delivered.getAlert()), event);
        } else if (event.payload() instanceof DeliveryAbandoned abandoned) {
            end(store, Delivery.key(event.key(), abandoned.getEventId(), abandoned.getAlert()), event);
        } else if (event.payload() instanceof SourceRemoved
                || (event.payload() instanceof UnitChanged changed && changed.getChange() == UnitChange.DELETED)) {
            store.delete(TOLD + event.key());
        } else {
            Notices.of(event).ifPresent(notice -> announce(store, event, notice));
        }
    }

    @Override
    public void sweep(KeyValueStore<String, String> store) {
        entries(store, ENDED).stream()
                .filter(entry -> routing.isExpired(Instant.parse(entry.value), clock.instant()))
                .forEach(entry -> store.delete(entry.key));
    }

    private void announce(KeyValueStore<String, String> store, Event event, Notice notice) {
        Told before = Optional.ofNullable(store.get(TOLD + event.key()))
                .map(text -> Json.parse(text, Told.class))
                .orElse(Told.NOTHING)
                .about(event);
        List<Alert> audience = routing.audience(event, notice, alerts.get(), clock.instant()).stream()
                .filter(alert -> !before.has(alert))
                .toList();
        for (Alert alert : audience) {
            Delivery delivery = Delivery.of(++position, event, Routing.addressed(notice, event, alert), alert);
            if (store.get(ENDED + delivery.key()) == null
                    && store.putIfAbsent(PENDING + delivery.key(), Json.write(delivery)) == null) {
                dispatcher.add(delivery);
            }
        }
        // Last, so that a crash before this point repeats the event and does not swallow it.
        store.put(TOLD + event.key(), Json.write(before.and(audience)));
    }

    private void end(KeyValueStore<String, String> store, String key, Event record) {
        if (!routing.isExpired(record.time(), clock.instant())) {
            store.put(ENDED + key, record.time().toString());
        }
        String pending = store.delete(PENDING + key);
        if (pending != null) {
            dispatcher.remove(Json.parse(pending, Delivery.class));
        }
    }

    private static List<KeyValue<String, String>> entries(KeyValueStore<String, String> store, String prefix) {
        List<KeyValue<String, String>> entries = new ArrayList<>();
        try (KeyValueIterator<String, String> found = store.prefixScan(prefix, new StringSerializer())) {
            found.forEachRemaining(entries::add);
        }
        return entries;
    }
}
