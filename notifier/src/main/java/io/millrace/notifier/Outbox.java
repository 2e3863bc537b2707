package io.millrace.notifier;

import io.millrace.events.DeliveryRetried;
import io.millrace.notifier.decide.Delivery;
import io.millrace.notifier.decide.EventCategory;
import io.millrace.notifier.decide.LastNotified;
import io.millrace.notifier.decide.NotificationPolicy;
import io.millrace.notifier.decide.Redeliveries;
import io.millrace.notifier.decide.Routing;
import io.millrace.notifier.decide.Subscription;
import io.millrace.notifier.deliver.DeliveryQueue;
import io.millrace.platform.log.Fold;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One partition's outbox. A delivery enters it with its event, and leaves when the deliveries topic says that it has
 * ended. It is a single store so that its changelog keeps the order of all its writes.
 */
final class Outbox implements Fold {
    /** Part of the changelog topic's name. */
    static final String STORE = "outbox";

    private static final Logger LOG = LoggerFactory.getLogger(Outbox.class);

    /** A delivery that has not ended; the value is a {@link Delivery} as JSON. */
    private static final String PENDING = "pending|";

    /** A delivery that has ended, kept so that a repeat of its event is not sent again; the value is the time. */
    private static final String ENDED = "ended|";

    /** What was last said of a subject; the value is a {@link LastNotified} as JSON. */
    private static final String LAST_NOTIFIED = "told|";

    /** A subject's open incident for one Alert; the value is its last {@link Delivery} as JSON. */
    private static final String OPEN = "open|";

    private final NotificationPolicy policy;
    private final Supplier<List<Subscription>> subscriptions;
    private final DeliveryQueue queue;
    private final Set<String> settled;
    private final InstantSource clock;
    private long position;

    /** {@code settled} holds the keys of deliveries whose end is on the topic, further on than the outbox has read. */
    Outbox(
            Routing routing,
            Supplier<List<Subscription>> subscriptions,
            DeliveryQueue queue,
            Set<String> settled,
            InstantSource clock) {
        this.policy = new NotificationPolicy(routing);
        this.subscriptions = subscriptions;
        this.queue = queue;
        this.settled = settled;
        this.clock = clock;
    }

    @Override
    public void open(KeyValueStore<String, String> store) {
        for (Delivery delivery : deliveries(store, PENDING)
                .sorted(Comparator.comparingLong(Delivery::position))
                .toList()) {
            position = delivery.position();
            if (!settled.contains(delivery.key()) && store.get(ENDED + delivery.key()) == null) {
                queue.add(delivery);
            }
        }
        deliveries(store, OPEN).forEach(delivery -> queue.startRepeating(delivery, true));
    }

    @Override
    public void accept(KeyValueStore<String, String> store, Event event) {
        Delivery.endedBy(event).ifPresent(key -> end(store, key, event));
        if (event.payload() instanceof DeliveryRetried request && !isExpired(event.time())) {
            StoredEvent.read(request.getStoredEvent())
                    .filter(original -> original.key().equals(event.key()))
                    .ifPresentOrElse(
                            original -> enqueue(
                                    store,
                                    Redeliveries.of(
                                            event,
                                            request.getAlert(),
                                            original,
                                            state(store, event),
                                            subscriptions.get(),
                                            policy.routing())),
                            () -> LOG.warn(
                                    "Skipping the retry {}: it carries no readable event of its subject", event.id()));
        } else if (EventCategory.of(event) != EventCategory.NONE) {
            announce(store, event);
        }
    }

    @Override
    public void sweep(KeyValueStore<String, String> store) {
        entries(store, ENDED).stream()
                .filter(entry -> isExpired(Instant.parse(entry.value)))
                .forEach(entry -> store.delete(entry.key));
        entries(store, LAST_NOTIFIED).stream()
                .filter(entry -> Optional.ofNullable(
                                Json.parse(entry.value, LastNotified.class).removed())
                        .filter(this::isExpired)
                        .isPresent())
                .forEach(entry -> store.delete(entry.key));
    }

    private void announce(KeyValueStore<String, String> store, Event event) {
        NotificationPolicy.SubjectState before = state(store, event);
        NotificationPolicy.Effects effects = policy.decide(event, before, subscriptions.get(), clock.instant());
        NotificationPolicy.SubjectState after = effects.state();
        before.open().values().stream()
                .filter(last -> !after.open().containsValue(last))
                .forEach(queue::stopRepeating);
        effects.deliveries().forEach(delivery -> enqueue(store, delivery));
        // Last, so that a crash before this point repeats the event and does not swallow it.
        String open = OPEN + event.key() + "|";
        before.open().keySet().stream()
                .filter(alert -> !after.open().containsKey(alert))
                .forEach(alert -> store.delete(open + alert));
        after.open().values().stream()
                .filter(last -> !before.open().containsValue(last))
                .forEach(last -> {
                    store.put(open + last.alertUid(), Json.write(last));
                    queue.startRepeating(last, false);
                });
        store.put(LAST_NOTIFIED + event.key(), Json.write(after.lastNotified()));
    }

    private void enqueue(KeyValueStore<String, String> store, Delivery unplaced) {
        Delivery delivery = unplaced.at(++position);
        if (!settled.contains(delivery.key())
                && store.get(ENDED + delivery.key()) == null
                && store.putIfAbsent(PENDING + delivery.key(), Json.write(delivery)) == null) {
            queue.add(delivery);
        }
    }

    private void end(KeyValueStore<String, String> store, String key, Event record) {
        if (!isExpired(record.time())) {
            store.put(ENDED + key, record.time().toString());
        }
        if (store.delete(PENDING + key) != null) {
            queue.remove(record.key(), key);
        }
    }

    private boolean isExpired(Instant time) {
        return policy.routing().isExpired(time, clock.instant());
    }

    private static NotificationPolicy.SubjectState state(KeyValueStore<String, String> store, Event event) {
        return new NotificationPolicy.SubjectState(
                Optional.ofNullable(store.get(LAST_NOTIFIED + event.key()))
                        .map(text -> Json.parse(text, LastNotified.class))
                        .orElse(LastNotified.NOTHING),
                deliveries(store, OPEN + event.key() + "|")
                        .collect(Collectors.toMap(Delivery::alertUid, delivery -> delivery)));
    }

    private static Stream<Delivery> deliveries(KeyValueStore<String, String> store, String prefix) {
        return entries(store, prefix).stream().map(entry -> Json.parse(entry.value, Delivery.class));
    }

    private static List<KeyValue<String, String>> entries(KeyValueStore<String, String> store, String prefix) {
        List<KeyValue<String, String>> entries = new ArrayList<>();
        try (KeyValueIterator<String, String> found = store.prefixScan(prefix, new StringSerializer())) {
            found.forEachRemaining(entries::add);
        }
        return entries;
    }
}
