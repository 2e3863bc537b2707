package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.audit.PlainJson;
import io.millrace.events.Delivered;
import io.millrace.events.RevisionChanged;
import io.millrace.events.SubjectStatus;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.programs.Program;
import io.millrace.sandbox.stack.Sandbox;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import io.millrace.schemas.serde.EventSerde;
import io.millrace.schemas.serde.StatusSerde;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The log as other programs read it. */
@OnRig
@Slow
class SubscriberTest {
    private static final Program CONFLUENT_PYTHON = Program.of(
            "python",
            "python-confluent-kafka=2.14.0",
            "python=3.13",
            "fastavro",
            "httpx",
            "authlib",
            "cachetools",
            "attrs");

    @Test
    void confluentsOwnClientDecodesEveryTopicThroughTheRegistry(Rig rig, Team team) throws Exception {
        team.git.write("a.yaml", Team.configMap("a", "blå"));
        team.deploy("");
        eventually(() -> assertThat(team.events(Delivered.class)).hasSize(3));
        List<Event> written = rig.log();

        List<JsonNode> decoded = new Launched(
                        rig.folder,
                        rig.sandbox.environment(),
                        List.of(
                                Launched.install(CONFLUENT_PYTHON).toString(),
                                Launched.ROOT
                                        .resolve("e2e/src/test/resources/confluent_client.py")
                                        .toString()))
                .output()
                .lines()
                .map(Json::parse)
                .toList();

        assertThat(written).map(Event::topic).containsOnly(Topic.values());
        for (Event event : written) {
            ObjectNode expected = Json.object()
                    .put("topic", event.topic().nameUnder("millrace"))
                    .put("key", event.key().toString())
                    .set("value", PlainJson.of(event));
            assertThat(decoded).contains(Json.parse(expected.toString()));
        }
        for (Topic topic : Topic.values()) {
            assertThat(Rig.fetch(rig.ports.url(Ports.Use.SCHEMA_REGISTRY) + "/config/" + topic.nameUnder("millrace")
                            + "-value"))
                    .contains("FULL_TRANSITIVE");
        }
    }

    @Test
    void thePagerInTheDocsOpensAndResolvesAnIncident(Rig rig, Team team) throws Exception {
        String page = Files.readString(Launched.ROOT.resolve("docs/events.md"));
        String program = page.substring(page.indexOf("## A pager")).split("```(python)?", -1)[1];
        team.git.write("a.yaml", Team.configMap("a", "1"));
        team.deploy("");
        Map<String, String> environment = new HashMap<>(rig.sandbox.environment());
        environment.putAll(Map.of("PAGER_URL", team.webhookUrl(), "PAGER_KEY", "key"));
        Callable<List<String>> pages = () -> team.inbox.received().stream()
                .filter(sent -> Json.text(sent, "/dedup_key").equals(team.key("Kustomization")))
                .map(sent -> Json.text(sent, "/event_action") + " " + Json.text(sent, "/payload/summary"))
                .toList();

        try (Launched pager = new Launched(
                rig.folder,
                environment,
                List.of(Launched.install(CONFLUENT_PYTHON).toString(), "-c", program))) {
            team.git.write("a.yaml", "a: [").commit("Break it");
            eventually(() -> assertThat(pages.call())
                    .as(pager.err())
                    .last()
                    .asString()
                    .startsWith("trigger")
                    .contains("BuildFailed", "Millrace"));
            team.delete("Kustomization", "app");
            eventually(() -> assertThat(pages.call()).last().asString().startsWith("resolve"));
        }
        assertThat(pages.call()).filteredOn(sent -> sent.startsWith("trigger")).hasSize(1);
    }

    @Test
    void theSerdesReadBothKindsOfTopicAndWriteWhatTheyRead(Rig rig, Team team) throws Exception {
        team.git.commit("First");
        team.source();
        eventually(() -> assertThat(team.events(RevisionChanged.class)).hasSize(1));
        Event event = team.events().get(0);
        try (EventSerde events = new EventSerde();
                StatusSerde statuses = new StatusSerde();
                KafkaConsumer<byte[], byte[]> consumer =
                        rig.sandbox.logSettings().newReader(Map.of())) {
            events.configure(rig.sandbox.logSettings().registry(), false);
            byte[] written = events.serializer().serialize("millrace.revisions", event);
            assertThat(events.deserializer().deserialize("millrace.revisions", written))
                    .isEqualTo(event);

            consumer.assign(
                    List.of(new TopicPartition("millrace.status", event.key().partition(Sandbox.PARTITIONS))));
            List<SubjectStatus> read = new ArrayList<>();
            eventually(() -> {
                consumer.poll(Duration.ofMillis(100))
                        .forEach(record -> read.add(
                                statuses.deserializer().deserialize(record.topic(), record.headers(), record.value())));
                assertThat(read)
                        .anyMatch(
                                status -> status != null && status.getSubject().equals(event.subject()));
            });
            assertThat(statuses.deserializer().deserialize("millrace.status", (byte[]) null))
                    .isNull();
        }
    }

    @Test
    void eventsPrintsOnePlainObjectALineAndFollows(Rig rig, Team team) throws Exception {
        team.git.commit("Before");
        team.source();
        eventually(() -> assertThat(team.events(RevisionChanged.class)).hasSize(1));

        try (Launched follower =
                Launched.millrace(rig.folder, rig.sandbox.environment(), "events", "--follow", "-o", "json")) {
            eventually(() -> assertThat(follower.out()).contains("\"Before\""));
            team.git.commit("After \u001b[2J");

            eventually(() -> assertThat(follower.out()
                            .lines()
                            .map(Json::parse)
                            .filter(event ->
                                    Json.text(event, "/subject/namespace").equals(team.namespace)
                                            && Json.text(event, "/type").equals("RevisionChanged")))
                    .map(event -> Json.text(event, "/revisionChanged/commits/0/subject"))
                    .containsExactly("Before", "After \u001b[2J"));
            assertThat(follower.out().lines()).allMatch(line -> line.startsWith("{\"type\":\""));
        }
        assertThat(Launched.millrace(rig.folder, rig.sandbox.environment(), "events")
                        .output())
                .contains("After  [2J")
                .doesNotContain("\u001b");
    }

    @Test
    void eventsSaysWhatIsMissing(Rig rig) throws Exception {
        Launched unset = Launched.millrace(rig.folder, Map.of(), "events");
        Launched elsewhere = Launched.millrace(rig.folder, rig.sandbox.environment(), "events", "--topic-prefix=none");

        assertThat(List.of(unset.exitCode(), elsewhere.exitCode())).containsOnly(1);
        assertThat(unset.err()).contains("MILLRACE_KAFKA_BOOTSTRAP_SERVERS");
        assertThat(elsewhere.err()).contains("there is no log none");
    }
}
