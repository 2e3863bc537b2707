package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Delivered;
import io.millrace.events.RunFinished;
import io.millrace.platform.text.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;

/** Each test stops a part of the shared rig, and leaves it running again. */
@ExtendWith(Rig.Shared.class)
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
}
