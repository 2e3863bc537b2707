package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static io.millrace.e2e.Team.deployment;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.events.UnitChanged;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import java.time.Duration;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The main job, through four processes. */
@OnRig
class CommitToAlertTest {
    @Test
    void aCommitIsAppliedBecomesReadyIsAnnouncedAndIsLaterPruned(Team team) throws Exception {
        team.git.write("deploy/web.yaml", deployment("1")).write("deploy/old.yaml", configMap("old", "1"));
        String first = team.deploy("path: ./deploy, wait: true");

        JsonNode unit = team.get("Kustomization", "app");
        assertThat(Json.text(unit, "/status/lastAppliedRevision")).isEqualTo(first);
        assertThat(unit.at("/status/inventory/entries").findValuesAsString("id"))
                .containsExactly(team.namespace + "_old__ConfigMap", team.namespace + "_web_apps_Deployment");
        assertThat(Json.text(team.get("Deployment", "web"), "/status/readyReplicas"))
                .isEqualTo("1");
        assertThat(team.get("ConfigMap", "old").findValuesAsString("manager")).containsExactly("kustomize-controller");
        JsonNode alert = team.awaitAlert("ReconciliationSucceeded", first);
        assertThat(alert.propertyNames())
                .containsExactly(
                        "involvedObject",
                        "severity",
                        "timestamp",
                        "message",
                        "reason",
                        "metadata",
                        "reportingController",
                        "reportingInstance");
        assertThat(Json.text(alert, "/involvedObject/uid")).isEqualTo(Json.text(unit, "/metadata/uid"));

        String second = team.git
                .write("deploy/web.yaml", deployment("2"))
                .delete("deploy/old.yaml")
                .commit("Release 2");
        team.awaitReady("app", second);

        assertThat(team.find("ConfigMap", "old")).isEmpty();
        assertThat(Json.text(team.awaitAlert("Progressing", second), "/message"))
                .isEqualTo("Deployment/%1$s/web configured\nConfigMap/%1$s/old deleted".formatted(team.namespace));
        eventually(() -> assertThat(team.changes())
                .containsExactly("CREATED old", "CREATED web", "CONFIGURED web", "DELETED old"));
        eventually(() -> assertThat(team.events().stream()
                        .filter(event -> event.type().equals("Delivered"))
                        .map(event -> causes(team, event)))
                .contains(List.of("Delivered", "ReadinessChanged", "RunFinished", "RunStarted", "RevisionChanged")));
        assertThat(team.events()).map(Event::id).doesNotHaveDuplicates();
    }

    @Test
    void aBrokenImageFailsItsHealthCheckAndTheFixRecovers(Team team) throws Exception {
        team.git.write("web.yaml", deployment("1"));
        String good = team.deploy("healthChecks: [{kind: Deployment, name: web}], timeout: 30s");

        String broken = team.git.write("web.yaml", deployment("broken")).commit("Break it");
        team.awaitFailure(
                "Kustomization",
                "app",
                "HealthCheckFailed",
                "timeout waiting for: [Deployment/" + team.namespace + "/web");
        assertThat(Json.text(team.awaitAlert("HealthCheckFailed", broken), "/severity"))
                .isEqualTo("error");
        assertThat(Json.text(team.get("Kustomization", "app"), "/status/lastAppliedRevision"))
                .isEqualTo(good);

        team.awaitAlert(
                "ReconciliationSucceeded",
                team.git.write("web.yaml", deployment("2")).commit("Mend it"));
    }

    @Test
    void aNewCommitDoesNotWaitForAPendingHealthCheck(Team team) throws Exception {
        team.git.write("web.yaml", deployment("broken")).commit("Break it");
        team.source();
        team.unit("app", "wait: true, timeout: 1h");
        eventually(() -> assertThat(team.events(ReadinessChanged.class)).isNotEmpty());

        team.awaitReady("app", team.git.write("web.yaml", deployment("2")).commit("Mend it"));

        eventually(() -> assertThat(team.events(ReadinessChanged.class))
                .map(ReadinessChanged::getState)
                .containsSubsequence(Readiness.PROGRESSING, Readiness.SUPERSEDED, Readiness.READY));
    }

    @Test
    void anObjectThatTheRunLeavesAloneIsNotWaitedFor(Team team) throws Exception {
        team.apply(deployment("broken"));
        team.git.write(
                "web.yaml",
                deployment("1")
                        .replace(
                                "{name: web}",
                                "{name: web, annotations: {kustomize.toolkit.fluxcd.io/ssa: IfNotPresent}}"));

        team.deploy("wait: true");

        assertThat(team.get("Deployment", "web").findValuesAsString("image")).containsExactly("example.com/web:broken");
    }

    @Test
    void aCrdAndItsResourceLandInOneCommit(Team team) throws Exception {
        team.git
                .write("a.yaml", "{apiVersion: example.com/v1, kind: Widget, metadata: {name: one}}")
                .write("crd.yaml", """
                apiVersion: apiextensions.k8s.io/v1
                kind: CustomResourceDefinition
                metadata: {name: widgets.example.com}
                spec:
                  group: example.com
                  scope: Cluster
                  names: {kind: Widget, plural: widgets}
                  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
                """);

        team.deploy("wait: true");

        assertThat(team.api.get(ObjectId.of("example.com/v1", "Widget", "", "one")))
                .isPresent();
    }

    @Test
    void aHandEditIsCorrectedAtTheIntervalAndQuietRunsLeaveNoTrace(Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "git"));
        team.awaitAlert("ReconciliationSucceeded", team.deploy("interval: 200ms"));
        JsonNode settled = team.get("Kustomization", "app");
        await().during(Duration.ofSeconds(2))
                .until(() -> team.get("Kustomization", "app").equals(settled));

        team.apply(configMap("a", "by hand"));

        eventually(() -> assertThat(team.changes()).containsExactly("CREATED a", "DRIFT_CORRECTED a"));
        assertThat(team.value("a")).isEqualTo("git");
        assertThat(team.events(ObjectChanged.class).get(1).getFields())
                .containsExactly(new FieldChange("data.key", null, "\"git\"", true, false, "tester"));
        assertThat(team.events(RunStarted.class)).hasSize(2);
    }

    @Test
    void aSuspendedUnitStaysBehindUntilItIsResumed(Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "1"));
        team.deploy("");
        team.unit("app", "suspend: true");
        eventually(() -> assertThat(team.events(UnitChanged.class)).hasSize(2));

        String next = team.git.write("a.yaml", configMap("a", "2")).commit("Next");
        team.awaitAlert("NewArtifact", next);
        await().during(Duration.ofSeconds(1)).until(() -> team.value("a").equals("1"));
        team.unit("app", "");

        team.awaitReady("app", next);
        eventually(() -> assertThat(team.events(UnitChanged.class))
                .map(change -> change.getChange() + " " + change.getManager())
                .containsExactly("CREATED tester", "SUSPENDED tester", "RESUMED tester"));
    }

    @Test
    void noSecretReachesATopicALogAStatusOrAnAlert(Rig rig, Team team) throws Exception {
        String secret = "{apiVersion: v1, kind: Secret, metadata: {name: %s}, %s}";
        team.apply(secret.formatted(
                "hook", "stringData: {address: '" + team.webhookUrl() + "/hunter0', headers: 'X-Key: hunter1'}"));
        team.alertTo("type: generic, secretRef: {name: hook}");
        team.git.write("s.yaml", secret.formatted("s", "stringData: {password: hunter2}"));
        team.deploy("");
        team.awaitReady(
                "app",
                team.git
                        .write("s.yaml", secret.formatted("s", "stringData: {password: hunter3}"))
                        .commit("Rotate"));

        team.awaitAlert(
                "ReconciliationFailed",
                team.git
                        .write("s.yaml", secret.formatted("s", "data: {password: [hunter4]}"))
                        .commit("Mistype"));

        eventually(() -> assertThat(team.events(RunFinished.class)).hasSize(3));
        StringBuilder said = new StringBuilder()
                .append(team.events())
                .append(team.inbox.received())
                .append(team.get("Kustomization", "app"));
        for (String service : Rig.SERVICES.keySet()) {
            said.append(rig.process(service).err());
        }
        assertThat(said)
                .contains("data.password")
                .doesNotContain("hunter", Base64.getEncoder().encodeToString("hunter".getBytes(UTF_8)));
        assertThat(team.webhookCalls).allMatch(headers -> "hunter1".equals(headers.getFirst("X-Key")));
    }

    private static List<String> causes(Team team, Event last) {
        Map<String, Event> byId = new HashMap<>();
        team.events().forEach(event -> byId.put(event.id(), event));
        return Stream.iterate(last, java.util.Objects::nonNull, event -> byId.get(event.causedBy()))
                .map(Event::type)
                .toList();
    }
}
