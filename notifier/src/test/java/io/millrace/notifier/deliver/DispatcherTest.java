package io.millrace.notifier.deliver;

import static io.millrace.notifier.Samples.NOW;
import static io.millrace.notifier.Samples.subject;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.millrace.events.DeliveryAbandoned;
import io.millrace.events.UnitWarned;
import io.millrace.notifier.decide.Delivery;
import io.millrace.notifier.decide.Notices;
import io.millrace.notifier.decide.ProviderType;
import io.millrace.notifier.http.DeliveryResult;
import io.millrace.platform.log.StoredEvent;
import io.millrace.schemas.Event;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The sender is a mock that fails on demand. */
class DispatcherTest implements Sender {
    private final List<String> attempts = new CopyOnWriteArrayList<>();
    private final List<Event> results = new CopyOnWriteArrayList<>();
    private final Map<String, DeliveryResult> answers = new ConcurrentHashMap<>();

    @AutoClose
    private final Dispatcher dispatcher = new Dispatcher(
            this,
            results::add,
            new Dispatcher.Config("prod", 2, Duration.ofHours(1), Duration.ofMillis(20)),
            new SimpleMeterRegistry(),
            Clock.systemUTC());

    @Override
    public DeliveryResult send(Delivery delivery, Event event) throws InterruptedException {
        attempts.add(event.id());
        if (delivery.provider().equals("hung")) {
            new CountDownLatch(1).await();
        }
        return answers.getOrDefault(event.id(), new DeliveryResult.Accepted("HTTP 200"));
    }

    @Override
    public String providerOf(Delivery delivery) {
        return delivery.providerName();
    }

    @Override
    public Optional<ProviderType> typeOf(Delivery delivery) {
        return Optional.of(ProviderType.ALERTMANAGER);
    }

    @Test
    void aHungProviderOrAFailingSubjectDelaysNoOtherAndOrderIsKept() {
        answers.put("a1", new DeliveryResult.Retryable("HTTP 503"));
        Stream.of(
                        delivery("hung", "h1"),
                        delivery("hung", "i1"),
                        delivery("p", "a1"),
                        delivery("p", "a2"),
                        delivery("p", "b1"),
                        delivery("mended", "a3"))
                .forEach(dispatcher::add);
        await().until(() -> Collections.frequency(attempts, "a1") > 1);
        assertThat(results).map(Event::causedBy).containsExactly("b1");
        answers.clear();
        await().untilAsserted(() -> assertThat(results).map(Event::causedBy).containsExactly("b1", "a1", "a2", "a3"));
    }

    @Test
    void aPauseThatAProviderAsksForHoldsItsWholeQueue() {
        answers.put("a1", new DeliveryResult.Retryable("HTTP 429", Duration.ofHours(1)));
        Stream.of(delivery("p", "a1"), delivery("p", "b1"), delivery("q", "c1")).forEach(dispatcher::add);
        await().during(Duration.ofMillis(600))
                .untilAsserted(() -> assertThat(attempts).containsExactlyInAnyOrder("a1", "c1"));
    }

    @Test
    void aRefusalOrTheMaximumAgeAbandonsADelivery() {
        answers.putAll(Map.of(
                "a1",
                new DeliveryResult.Permanent("Refused", "HTTP 403"),
                "a2",
                new DeliveryResult.Retryable("HTTP 503")));
        Stream.of(delivery("p", "a1"), delivery("p", "a2", NOW.minus(Duration.ofDays(9_999))))
                .forEach(dispatcher::add);
        await().untilAsserted(() -> assertThat(results)
                .map(end -> ((DeliveryAbandoned) end.payload()).getReason())
                .containsExactly("Refused", "Expired"));
    }

    @Test
    void anOpenIncidentIsRepeatedUntilItIsReleasedAndNeverAfterItsEnd() {
        Delivery open = delivery("p", "a1");
        dispatcher.startRepeating(open, false);
        await().until(() -> attempts.size() > 2);
        dispatcher.stopRepeating(open);
        dispatcher.add(delivery("p", "a2"));
        await().during(Duration.ofMillis(200))
                .untilAsserted(() -> assertThat(attempts).endsWith("a2"));
        assertThat(results).map(Event::causedBy).containsExactly("a2");
    }

    private static Delivery delivery(String provider, String id) {
        return delivery(provider, id, Instant.now());
    }

    /** The id's letter is the subject. */
    private static Delivery delivery(String provider, String id, Instant time) {
        Event event = Event.of(
                id, time, "prod", subject("Kustomization", "shop", id.substring(0, 1)), null, new UnitWarned("R", "m"));
        return new Delivery(
                0,
                id,
                StoredEvent.write(event),
                Notices.of(event).orElseThrow(),
                "shop",
                "a",
                "a-uid",
                provider,
                null,
                null);
    }
}
