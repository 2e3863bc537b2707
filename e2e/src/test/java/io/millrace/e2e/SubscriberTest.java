package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.audit.PlainJson;
import io.millrace.events.Delivered;
import io.millrace.events.RevisionChanged;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.programs.Program;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.util.List;
import java.util.Map;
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
