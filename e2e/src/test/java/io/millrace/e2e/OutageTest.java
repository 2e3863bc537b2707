package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.events.Delivered;
import io.millrace.events.Outcome;
import io.millrace.events.RunFinished;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Each test stops a part of the shared rig, and leaves it running again. */
@OnRig
@Alone
class OutageTest {
    @Test
    void withKafkaDownNothingIsAppliedAndWorkResumesByItself(Rig rig, Team team) throws Exception {
        team.git.write("one/a.yaml", configMap("a", "1")).write("two/b.yaml", configMap("b", "1"));
        String revision = team.deploy("path: one");

        rig.sandbox.broker().close();
        try {
            team.unit("app", "path: two");
            Rig.SERVICES
                    .keySet()
                    .forEach(service -> eventually(() -> assertThat(rig.get(service, "/readyz"))
                            .startsWith("503")
                            .contains("Kafka at", "is unavailable")));
            assertThat(team.find("ConfigMap", "b")).isEmpty();
            assertThat(team.value("a")).isEqualTo("1");
            assertThat(rig.get("reconciler", "/healthz")).startsWith("200");
        } finally {
            rig.sandbox.broker().start();
        }

        rig.awaitReady();
        team.awaitReady("app", revision);
        eventually(() -> assertThat(team.changes()).endsWith("CREATED b", "DELETED a"));
    }

    @Test
    void aRunThatKafkaDoesNotAcknowledgeWritesNothingAndIsClosedAsInterrupted(Rig rig, Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "1"));
        team.deploy("");
        String next;

        limitApplies(rig, 100);
        try {
            next = team.git.write("b.yaml", configMap("b", "1")).commit("Add b");
            eventually(() -> assertThat(team.get("Kustomization", "app").at("/status/inventory/entries"))
                    .hasSize(2));
            await().during(Duration.ofSeconds(2))
                    .until(() -> team.find("ConfigMap", "b").isEmpty());
        } finally {
            limitApplies(rig, 1 << 20);
        }

        team.awaitReady("app", next);
        eventually(() -> assertThat(team.events(RunFinished.class))
                .map(RunFinished::getOutcome)
                .containsExactly(Outcome.APPLIED, Outcome.INTERRUPTED, Outcome.APPLIED));
        assertThat(team.changes()).containsExactly("CREATED a", "ADOPTED a", "CREATED b");
    }

    @Test
    void aWipedKafkaGetsANewBaselineAndNothingIsPruned(Rig rig, Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "1"));
        team.deploy("");
        JsonNode live = team.get("ConfigMap", "a");

        rig.wipeKafka();

        eventually(() -> assertThat(team.changes()).containsExactly("ADOPTED a"));
        eventually(() -> assertThat(team.events()).map(Event::type).contains("RevisionChanged", "ReadinessChanged"));
        assertThat(team.get("ConfigMap", "a")).isEqualTo(live);
        team.awaitAlert(
                "ReconciliationSucceeded",
                team.git.write("a.yaml", configMap("a", "2")).commit("Next"));
        rig.awaitReady();
    }

    @Test
    void anAlertOutlastsItsWebhooksOutageAndAKilledNotifier(Rig rig, Team team) throws Exception {
        team.webhookStatus.set(503);
        team.git.write("a.yaml", configMap("a", "1"));
        String revision = team.deploy("");
        eventually(() -> assertThat(team.webhookCalls).hasSizeGreaterThan(5));

        rig.start("notifier");
        team.webhookStatus.set(200);

        team.awaitAlert("NewArtifact", revision);
        team.awaitAlert("ReconciliationSucceeded", revision);
        assertThat(team.inbox.received())
                .map(alert -> Json.text(alert, "/reason"))
                .containsSubsequence("Progressing", "ReconciliationSucceeded");
        eventually(() -> assertThat(team.events(Delivered.class))
                .map(Delivered::getEventId)
                .hasSameElementsAs(team.webhookCalls.stream()
                        .map(headers -> headers.getFirst("Idempotency-Key"))
                        .toList()));
    }

    @Test
    void allFourStopCleanlyOnSigtermAndComeBackWithNothingToSay(Rig rig, Team team) throws Exception {
        team.git.write("web.yaml", Team.deployment("1"));
        String first = team.deploy("wait: true");
        team.awaitAlert("ReconciliationSucceeded", first);
        eventually(() -> assertThat(team.events(Delivered.class)).hasSize(3));
        JsonNode artifact = team.get("GitRepository", "app").at("/status/artifact");

        for (String service : Rig.SERVICES.keySet()) {
            Launched old = rig.process(service);
            int exitCode = old.terminate();
            rig.start(service);
            assertThat(exitCode).as(service).isZero();
            assertThat(old.err().lines())
                    .map(line -> Json.text(Json.parse(line), "/message"))
                    .endsWith("The " + service + " has stopped");
        }
        rig.awaitReady();
        eventually(() -> assertThat(team.events(RunFinished.class))
                .map(RunFinished::getTrigger)
                .contains("takeover"));
        assertThat(team.get("GitRepository", "app").at("/status/artifact")).isEqualTo(artifact);

        String second = team.git.write("web.yaml", Team.deployment("2")).commit("Release 2");
        team.awaitAlert("ReconciliationSucceeded", second);
        team.awaitAlert("NewArtifact", second);
        assertThat(team.inbox.received()).hasSize(6);
    }

    /** A small limit makes the broker refuse every record of the reconciler, while all else works. */
    static void limitApplies(Rig rig, int bytes) throws Exception {
        ConfigResource topic = new ConfigResource(ConfigResource.Type.TOPIC, "millrace.applies");
        ConfigEntry limit = new ConfigEntry("max.message.bytes", Integer.toString(bytes));
        try (Admin admin = rig.admin()) {
            admin.incrementalAlterConfigs(Map.of(topic, List.of(new AlterConfigOp(limit, AlterConfigOp.OpType.SET))))
                    .all()
                    .get();
            eventually(() -> assertThat(admin.describeConfigs(List.of(topic))
                            .all()
                            .get()
                            .get(topic)
                            .get(limit.name())
                            .value())
                    .isEqualTo(limit.value()));
        }
    }
}
