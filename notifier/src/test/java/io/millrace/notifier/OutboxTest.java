package io.millrace.notifier;

import static io.millrace.notifier.Samples.NOW;
import static io.millrace.notifier.Samples.UNIT;
import static io.millrace.notifier.Samples.alert;
import static io.millrace.notifier.Samples.applied;
import static io.millrace.notifier.Samples.event;
import static io.millrace.notifier.Samples.failed;
import static io.millrace.notifier.Samples.ready;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Delivered;
import io.millrace.events.DeliveryAbandoned;
import io.millrace.events.DeliveryRetried;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.events.UnitWarned;
import io.millrace.notifier.decide.Delivery;
import io.millrace.notifier.decide.ProviderType;
import io.millrace.notifier.decide.Routing;
import io.millrace.notifier.decide.Subscription;
import io.millrace.notifier.deliver.DeliveryQueue;
import io.millrace.platform.log.FoldTopology;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.Alert;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.TestInputTopic;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.state.KeyValueStore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The outbox in its real topology, with a queue that only takes notes. */
class OutboxTest implements DeliveryQueue {
    private static final String ALERT = "shop/a";

    private final List<Subscription> subscriptions = new ArrayList<>(List.of(subscription(alert("a", ""))));
    private final Set<String> settled = new HashSet<>();
    private final List<Delivery> queued = new ArrayList<>();
    private final List<String> removed = new ArrayList<>();
    private final List<String> repeating = new ArrayList<>();
    private Instant now = NOW;

    private TopologyTestDriver driver;
    private TestInputTopic<String, String> input;

    @BeforeEach
    void start(@TempDir Path folder) {
        Properties settings = new Properties();
        settings.putAll(Map.of("application.id", "notifier", "state.dir", folder.toString()));
        driver = new TopologyTestDriver(
                FoldTopology.of(
                        List.of("events"),
                        Outbox.STORE,
                        this::newOutbox,
                        record -> StoredEvent.read(new String(record.value(), UTF_8))),
                settings);
        input = driver.createInputTopic("events", new StringSerializer(), new StringSerializer());
    }

    @AfterEach
    void stop() {
        driver.close();
    }

    @Test
    void anEventIsQueuedOnceForEachAlertHoweverOftenItIsRead() {
        subscriptions.add(subscription(alert("b", "")));
        read(applied(1, 1), applied(1, 1));
        assertThat(queued).map(Delivery::alertName).containsExactly("shop/a", "shop/b");
    }

    @Test
    void aDeliveryThatHasEndedLeavesTheQueueAndIsNotSentAgain() {
        read(applied(1, 1), delivered(applied(1, 1)), applied(1, 1));
        assertThat(queued).map(Delivery::key).hasSize(1).isEqualTo(removed);
        restart();
        assertThat(queued).isEmpty();
    }

    @Test
    void anEndThatIsReadBeforeItsEventCounts() {
        read(delivered(applied(1, 1)), applied(1, 1), applied(2, 2));
        assertThat(queuedIds()).containsExactly("u.2.finished");
    }

    @Test
    void aRestartQueuesWhatIsPendingInItsOrderAndNewDeliveriesAfterIt() {
        read(applied(9, 1), applied(10, 2), applied(11, 3), delivered(applied(10, 2)));
        restart().accept(store(), applied(12, 4));
        assertThat(queuedIds()).containsExactly("u.9.finished", "u.11.finished", "u.12.finished");
        assertThat(queued).map(Delivery::position).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void aNewConsumerGroupDoesNotSendWhatTheDeliveriesTopicShowsAsEnded() {
        settled.add(Delivery.endedBy(delivered(applied(1, 1))).orElseThrow());
        read(applied(1, 1), applied(2, 2));
        assertThat(queuedIds()).containsExactly("u.2.finished");

        settled.add(queued.get(0).key());
        restart();
        assertThat(queued).isEmpty();
    }

    @Test
    void aNewAlertIsNotSentWhatHappenedBeforeIt() {
        subscriptions
                .get(0)
                .alert()
                .getMetadata()
                .setCreationTimestamp(NOW.plusSeconds(2).toString());
        read(applied(1, 1), applied(2, 2));
        assertThat(queuedIds()).containsExactly("u.2.finished");
    }

    @Test
    void anIncidentRepeatsItsLatestCauseAcrossARestartUntilItEnds() {
        read(failed(1, 1, "one"), failed(2, 2, "two"), failed(3, 2, "two again"));
        assertThat(queuedIds()).containsExactly("u.1.finished", "u.2.finished");
        assertThat(repeating).containsExactly("two");

        restart();
        assertThat(repeating).containsExactly("two (restored)");

        read(ready(4, 3));
        assertThat(repeating).isEmpty();
        assertThat(queued.get(queued.size() - 1).notice().message()).isEqualTo("Recovered from BuildFailed after 3s");
        restart();
        assertThat(repeating).isEmpty();
    }

    @Test
    void anAbandonedDeliveryIsQueuedAgainOnceForEachRequest() {
        Event original = applied(1, 1);
        Event abandoned = Event.of(
                "end",
                NOW,
                "prod",
                UNIT,
                original.id(),
                new DeliveryAbandoned(original.id(), ALERT, "shop/a", 1, "HTTP 403", "Refused"));
        read(original, abandoned, retry(2, original), retry(2, original), retry(3, original));
        assertThat(queuedIds()).containsExactly(original.id(), original.id(), original.id());
        assertThat(queued).map(Delivery::key).doesNotHaveDuplicates();
        assertThat(removed).containsExactly(queued.get(0).key());
    }

    @Test
    void aRetryThatIsTooOldUnreadableOrAboutAnotherSubjectIsSkipped() {
        Event foreign = Event.of(
                "other",
                NOW,
                "prod",
                Samples.subject("Kustomization", "shop", "other"),
                null,
                new UnitWarned("R", "m"));
        read(retry(1, foreign), event(2, "retry", new DeliveryRetried("id", ALERT, "damaged")));
        now = NOW.plus(Duration.ofDays(2));
        read(retry(3, applied(1, 1)));
        assertThat(queued).isEmpty();
    }

    @Test
    void theSweepForgetsEndedDeliveriesAndDeletedSubjectsOnlyOnceTheyHaveExpired() {
        read(
                applied(1, 1),
                delivered(applied(1, 1)),
                event(2, "changed", new UnitChanged(UnitChange.DELETED, 1L, null, false)));
        driver.advanceWallClockTime(Duration.ofMinutes(5));
        assertThat(changelog()).hasSize(2);

        now = NOW.plus(Duration.ofDays(2));
        driver.advanceWallClockTime(Duration.ofMinutes(5));
        assertThat(store().approximateNumEntries()).isZero();
    }

    @Test
    void theChangelogKeepsItsNameAndItsKeys() {
        read(applied(1, 1), delivered(applied(1, 1)), failed(2, 2, "two"));
        Map<String, String> changelog = changelog();
        assertThat(changelog)
                .containsOnlyKeys(
                        "ended|Kustomization/shop/app|u.1.finished|shop/a",
                        "pending|Kustomization/shop/app|u.2.finished|shop/a",
                        "open|Kustomization/shop/app|a-uid",
                        "told|Kustomization/shop/app");
        assertThat(Json.parse(changelog.get("told|Kustomization/shop/app")).propertyNames())
                .contains("standing", "alerts", "uid", "rank")
                .doesNotContain("fingerprint");
    }

    @Override
    public void add(Delivery delivery) {
        queued.add(delivery);
    }

    @Override
    public void remove(SubjectKey subject, String key) {
        removed.add(key);
    }

    @Override
    public void startRepeating(Delivery delivery, boolean restored) {
        repeating.add(delivery.notice().message() + (restored ? " (restored)" : ""));
    }

    @Override
    public void stopRepeating(Delivery delivery) {
        repeating.removeIf(message -> message.startsWith(delivery.notice().message()));
    }

    private Outbox newOutbox() {
        return new Outbox(new Routing(Duration.ofDays(1), "", true), () -> subscriptions, this, settled, () -> now);
    }

    /** Opens the store as the partition's next owner would, whose queue is empty. */
    private Outbox restart() {
        queued.clear();
        repeating.clear();
        Outbox next = newOutbox();
        next.open(store());
        return next;
    }

    private KeyValueStore<String, String> store() {
        return driver.getKeyValueStore(Outbox.STORE);
    }

    /** What compaction leaves of the changelog. */
    private Map<String, String> changelog() {
        Map<String, String> latest = driver.createOutputTopic(
                        "notifier-outbox-changelog", new StringDeserializer(), new StringDeserializer())
                .readKeyValuesToMap();
        latest.values().removeIf(value -> value == null);
        return latest;
    }

    private void read(Event... events) {
        Stream.of(events).forEach(event -> input.pipeInput(event.key().toString(), StoredEvent.write(event)));
    }

    private List<String> queuedIds() {
        return queued.stream()
                .map(delivery ->
                        StoredEvent.read(delivery.storedEvent()).orElseThrow().id())
                .toList();
    }

    private static Subscription subscription(Alert alert) {
        return new Subscription(alert, Optional.of(ProviderType.ALERTMANAGER));
    }

    private static Event delivered(Event event) {
        return Event.of(
                event.id() + ".delivered",
                NOW,
                "prod",
                UNIT,
                event.id(),
                new Delivered(event.id(), ALERT, "shop/a", 1, "HTTP 200"));
    }

    private static Event retry(int number, Event original) {
        return event(number, "retry", new DeliveryRetried(original.id(), ALERT, StoredEvent.write(original)));
    }
}
