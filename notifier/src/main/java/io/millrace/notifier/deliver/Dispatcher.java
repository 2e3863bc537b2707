package io.millrace.notifier.deliver;

import io.micrometer.core.instrument.MeterRegistry;
import io.millrace.events.Delivered;
import io.millrace.events.DeliveryAbandoned;
import io.millrace.notifier.decide.Delivery;
import io.millrace.platform.log.Ownership;
import io.millrace.platform.log.Publisher;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.WorkQueue;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Works through pending deliveries. Each Provider has its own lane, so a dead one holds one worker and delays no
 * other. Within a lane, a subject's deliveries keep their order, and one that fails holds up only its own subject.
 */
public final class Dispatcher implements Ownership.Listener, AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(Dispatcher.class);
    private static final Duration MAX_BACKOFF = Duration.ofMinutes(1);

    private static final class Pending {
        final Delivery delivery;
        final Event event;
        Instant notBefore = Instant.EPOCH;
        int attempts;

        /** Its end, until Kafka has that too. Keeping it spares the Provider a repeat while Kafka is down. */
        @Nullable
        Event end;

        Pending(Delivery delivery, Event event) {
            this.delivery = delivery;
            this.event = event;
        }
    }

    private final Courier courier;
    private final Publisher publisher;
    private final Duration maxAge;
    private final Clock clock;
    private final WorkQueue<String> queue;
    private final Map<String, Map<String, Pending>> lanes = new HashMap<>();

    public Dispatcher(
            Courier courier, Publisher publisher, int workers, MeterRegistry meters, Duration maxAge, Clock clock) {
        this.courier = courier;
        this.publisher = publisher;
        this.maxAge = maxAge;
        this.clock = clock;
        this.queue = new WorkQueue<>("notifier", workers, meters, (provider, queued) -> work(provider));
    }

    public synchronized void add(Delivery delivery) {
        Optional<Event> event = StoredEvent.read(delivery.storedEvent());
        if (event.isEmpty()) {
            LOG.warn("The delivery {} stays in the outbox: a later release wrote it", delivery.key());
            return;
        }
        lanes.computeIfAbsent(delivery.providerName(), unused -> new LinkedHashMap<>())
                .putIfAbsent(delivery.key(), new Pending(delivery, event.get()));
        queue.add(delivery.providerName());
    }

    public synchronized void remove(Delivery delivery) {
        Map<String, Pending> lane = lanes.get(delivery.providerName());
        if (lane != null && lane.remove(delivery.key()) != null) {
            queue.add(delivery.providerName());
        }
    }

    @Override
    public void gained(Predicate<SubjectKey> subjects) {}

    @Override
    public synchronized void lost(Predicate<SubjectKey> subjects) {
        lanes.values().forEach(lane -> lane.values().removeIf(pending -> subjects.test(pending.event.key())));
    }

    private Optional<Duration> work(String provider) throws IOException, InterruptedException {
        Pending next = soonest(provider).orElse(null);
        if (next == null) {
            return Optional.empty();
        }
        if (next.end == null && !clock.instant().isBefore(next.notBefore)) {
            attempt(next);
        } else if (next.end == null) {
            return Optional.of(Duration.between(clock.instant(), next.notBefore));
        }
        if (next.end != null) {
            publisher.publish(next.end);
            remove(next.delivery);
        }
        return Optional.of(Duration.ZERO);
    }

    /** Of each subject's oldest delivery, the one that is due first. */
    private synchronized Optional<Pending> soonest(String provider) {
        Map<SubjectKey, Pending> oldest = new LinkedHashMap<>();
        lanes.getOrDefault(provider, Map.of())
                .values()
                .forEach(pending -> oldest.putIfAbsent(pending.event.key(), pending));
        if (oldest.isEmpty()) {
            lanes.remove(provider);
        }
        return oldest.values().stream().min(Comparator.comparing(pending -> pending.notBefore));
    }

    private void attempt(Pending pending) throws InterruptedException {
        Delivery delivery = pending.delivery;
        Answer answer = courier.send(delivery, pending.event);
        pending.attempts++;
        if (answer instanceof Answer.Later && pending.event.time().plus(maxAge).isBefore(clock.instant())) {
            answer = new Answer.Final("Expired", answer.text());
        }
        String text = Texts.message(answer.text());
        if (answer instanceof Answer.Accepted) {
            end(
                    pending,
                    "delivered",
                    new Delivered(
                            pending.event.id(), delivery.alertName(), delivery.providerName(), pending.attempts, text));
        } else if (answer instanceof Answer.Final last) {
            LOG.warn("Abandoned {} for Alert {}: {}", pending.event.id(), delivery.alertName(), text);
            end(
                    pending,
                    "abandoned",
                    new DeliveryAbandoned(
                            pending.event.id(),
                            delivery.alertName(),
                            delivery.providerName(),
                            pending.attempts,
                            text,
                            last.reason()));
        } else {
            LOG.warn(
                    "Attempt {} to deliver {} for Alert {} failed: {}",
                    pending.attempts,
                    pending.event.id(),
                    delivery.alertName(),
                    text);
            pending.notBefore = clock.instant().plus(Durations.backoff(pending.attempts, MAX_BACKOFF));
        }
    }

    private void end(Pending pending, String word, SpecificRecord payload) {
        Event event = pending.event;
        pending.end = Event.of(
                event.id() + "." + pending.delivery.alertUid() + "." + word,
                clock.instant(),
                publisher.cluster(),
                event.subject(),
                event.id(),
                payload);
    }

    @Override
    public void close() {
        queue.close();
    }
}
