package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.memory.Harness;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** What the reconciler does under gates, with real Helm and real health checks. */
@OnRig
@Slow
class GatesTest {
    private static final String IMAGE = "/spec/template/spec/containers/0/image";
    private static final String CLOSED = "windows: [{kind: Deny, from: '2020-01-01T00:00:00Z'}]";
    private static final String CLAIM =
            "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi} } } }";

    @Test
    @Alone
    void driftIsRepairedToWhatWasAdmittedAfterARestart(Rig rig, Team team) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish("1.0.0");
            charts.release("web", "driftDetection: {mode: enabled}");
            team.apply("{apiVersion: v1, kind: Secret, metadata: {name: vars}, stringData: {word: first-secret}}");
            team.git.write("a.yaml", Team.configMap("a", "${word}"));
            String first = team.deploy("postBuild: {substituteFrom: [{kind: Secret, name: vars}]}");
            charts.awaitReady("web", "InstallSucceeded");
            gate(team, CLOSED);

            team.apply("{apiVersion: v1, kind: Secret, metadata: {name: vars}, stringData: {word: second-secret}}");
            team.git.write("b.yaml", Team.configMap("b", "1")).commit("Second");
            charts.publish("2.0.0");
            charts.release("web", "driftDetection: {mode: enabled}, values: {data: {key: new}}");
            awaitHeld(
                    team,
                    "Kustomization",
                    "app",
                    "WindowClosed",
                    "Gate/" + team.namespace + "/rule",
                    "/b would be created");
            awaitHeld(team, "HelmRelease", "web", "WindowClosed", "2.0.0");

            rig.restart("reconciler");
            team.edit("ConfigMap", "a", "person", "{data: {key: by hand}}");
            team.delete("ConfigMap", "web");
            eventually(() ->
                    assertThat(List.of(team.value("a"), team.value("web"))).containsExactly("first-secret", "default"));
            team.awaitReady("app", first);
            charts.awaitReady("web", "InstallSucceeded");
            assertThat(team.events().toString()).doesNotContain("first-secret", "second-secret");

            gate(team, "windows: [{kind: Deny, until: '" + Instant.now().plusSeconds(2) + "'}]");
            eventually(() ->
                    assertThat(List.of(team.value("a"), team.value("web"))).containsExactly("second-secret", "new"));
        }
    }

    @Test
    void anInvalidGateAlertsAndOnlyAChangeToGatesPassesIt(Team team) throws Exception {
        String gate =
                "{apiVersion: millrace.io/v1alpha1, kind: Gate, metadata: {name: rule}, spec: {windows: [{kind: Allow, cron: '%s', duration: 24h}]}}";
        team.git.write("gate.yaml", gate.formatted("daily")).write("a.yaml", Team.configMap("a", "1"));
        team.deploy("");
        eventually(() -> assertThat(team.alerts("InvalidGate"))
                .singleElement()
                .asString()
                .contains("cron 'daily'"));
        team.git.write("a.yaml", Team.configMap("a", "2")).commit("Held");
        awaitHeld(team, "Kustomization", "app", "InvalidGate");

        team.awaitReady(
                "app",
                team.git
                        .write("a.yaml", Team.configMap("a", "1"))
                        .write("gate.yaml", gate.formatted("0 0 * * *"))
                        .commit("Mend"));
        team.awaitReady(
                "app", team.git.write("a.yaml", Team.configMap("a", "3")).commit("Open"));
    }

    @Test
    void anApprovalThatAUnitAppliesOpensNothing(Rig rig, Team team) throws Exception {
        team.git.write("app/a.yaml", Team.configMap("a", "1")).write("other/b.yaml", Team.configMap("b", "1"));
        team.deploy("path: app");
        team.edit("Kustomization", "app", "person", "{metadata: {labels: {tier: prod}}}");
        gate(team, "selector: {matchLabels: {tier: prod}}, approval: {}");
        team.git.write("app/a.yaml", Team.configMap("a", "2")).commit("Second");
        awaitHeld(team, "Kustomization", "app", "ApprovalNeeded");
        String change = PendingChange.of(
                        Json.parse(team.get("Kustomization", "app").toString(), Kustomization.class))
                .proposals()
                .get(0)
                .change();

        String own = team.git
                .write(
                        "other/b.yaml",
                        "{apiVersion: millrace.io/v1alpha1, kind: Approval, metadata: {name: own}, spec: {unit: {kind: Kustomization, name: app}, change: '%s', approver: 'system:serviceaccount:millrace-system:reconciler'}}"
                                .formatted(change))
                .commit("Approve it");
        team.unit("other", "path: other");
        team.awaitReady("other", own);
        team.reconcile("app");
        assertThat(team.value("a")).isEqualTo("1");

        Launched.millrace(
                        rig.folder,
                        rig.sandbox.environment(),
                        "approve",
                        "ks",
                        "app",
                        "-n",
                        team.namespace,
                        "--change",
                        change)
                .output();
        team.awaitReady("app", own);
    }

    @Test
    void aRevisionThatHasSoakedIsPromotedThoughALaterOneFails(Rig rig, Team team, Team production) throws Exception {
        team.git.write("web.yaml", Team.deployment("1"));
        String first = team.deploy("wait: true, timeout: 30s");
        Path kubeconfig = Path.of(rig.sandbox.environment().get("KUBECONFIG"));
        team.apply("{apiVersion: v1, kind: Secret, metadata: {name: production}, stringData: {value: "
                + Json.write(Files.readString(kubeconfig)) + "}}");
        team.unit("prod", "kubeConfig: {secretRef: {name: production}}, targetNamespace: " + production.namespace);
        team.awaitReady("prod", first);
        gate(team, "after: {units: [Kustomization/" + team.namespace + "/app], healthyFor: 1h}");

        String second = team.git.write("web.yaml", Team.deployment("2")).commit("Second");
        team.awaitReady("app", second);
        awaitHeld(team, "Kustomization", "prod", "Soaking", second, "which is at");
        String third = team.git.write("web.yaml", Team.deployment("broken")).commit("Third");
        awaitHeld(team, "Kustomization", "prod", "Soaking", third, "is not healthy at it yet");
        assertThat(production.text("Deployment", "web", IMAGE)).endsWith(":1");

        gate(team, "after: {units: [Kustomization/" + team.namespace + "/app], healthyFor: 1s}");
        team.awaitReady("prod", second);
        assertThat(production.text("Deployment", "web", IMAGE)).endsWith(":2");
    }

    @Test
    void aChangeThatFailsIsUndoneAndItsClaimStays(Team team) throws Exception {
        team.git.write("job.yaml", HealthTest.job("good", "1", ""));
        String first = team.git.commit("First");
        team.source();
        team.unit("app", "millrace.io/rollback: auto", "wait: true");
        team.awaitReady("app", first);

        team.git
                .write("bad.yaml", HealthTest.job("bad", "broken", ""))
                .write("claim.yaml", CLAIM)
                .commit("Bad");
        awaitHeld(team, "Kustomization", "app", "RolledBack", first);
        team.awaitReady("app", first);
        eventually(() -> assertThat(team.changes()).contains("DELETED bad", "ORPHANED data"));
        eventually(() -> assertThat(team.alerts("RolledBack"))
                .singleElement()
                .asString()
                .contains("Job/" + team.namespace + "/bad"));

        team.awaitReady("app", team.git.delete("bad.yaml").delete("claim.yaml").commit("Revert"));
        assertThat(team.find("PersistentVolumeClaim", "data")).isPresent();
    }

    @Test
    void aReleaseThatFailsIsRolledBackByHelmAndItsClaimStays(Rig rig, Team team) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish("1.0.0", "templates/claim.yaml", "{{ if .Values.claim }}" + CLAIM + "{{ end }}");
            charts.release("web", "");
            charts.awaitReady("web", "InstallSucceeded");
            team.edit("HelmRelease", "web", "person", "{metadata: {annotations: {millrace.io/rollback: auto}}}");

            charts.release("web", "upgrade: {timeout: 3s}, values: {tag: broken, claim: true}");
            awaitHeld(team, "HelmRelease", "web", "RolledBack");
            eventually(() -> assertThat(team.ready("HelmRelease", "web")).startsWith("True RollbackSucceeded"));
            assertThat(team.text("Deployment", "web", IMAGE)).endsWith(":1");
            assertThat(charts.history("web")).containsExactly("superseded", "failed", "deployed");
            assertThat(team.get("PersistentVolumeClaim", "data")
                            .path("metadata")
                            .has("deletionTimestamp"))
                    .isFalse();
        }
    }

    @Test
    void aReleaseWhoseTestFailsIsRolledBack(Rig rig, Team team) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish("1.0.0", "templates/check.yaml", Charts.hook("check", "test", "{{ .Values.data.key }}"));
            charts.release("web", "test: {enable: true}");
            charts.awaitReady("web", "TestSucceeded");
            team.edit("HelmRelease", "web", "person", "{metadata: {annotations: {millrace.io/rollback: auto}}}");
            charts.release("web", "test: {enable: true}, values: {data: {key: broken}}");
            awaitHeld(team, "HelmRelease", "web", "RolledBack");
            charts.awaitReady("web", "TestSucceeded", ".v3 ");
            assertThat(team.value("web")).isEqualTo("default");
        }
    }

    @Test
    void aKubeconfigThatImpersonatesIsWhoActs(Rig rig, Team team) throws Exception {
        ObjectNode config = (ObjectNode) YamlReader.read(
                        Files.readAllBytes(Path.of(rig.sandbox.environment().get("KUBECONFIG"))), "")
                .get(0)
                .content();
        ObjectNode user = ((ObjectNode) config.at("/users/0/user")).put("as", "eve");
        team.apply("{apiVersion: v1, kind: Secret, metadata: {name: eve}, stringData: {value: "
                + Json.write(config.toString()) + "}}");
        team.git.write("a.yaml", Team.configMap("a", "1")).commit("First");
        team.source();
        team.unit("app", "kubeConfig: {secretRef: {name: eve}}");
        team.awaitFailure("Kustomization", "app", "ReconciliationFailed", "User \"eve\"");

        user.putArray("as-groups").add("system:masters");
        Path file = Files.writeString(rig.folder.resolve(team.namespace + ".kubeconfig"), config.toString());
        Launched.millrace(
                        rig.folder,
                        Map.of(),
                        "freeze",
                        "--for=1h",
                        "--reason=Sale",
                        "-n",
                        team.namespace,
                        "--kubeconfig",
                        file.toString())
                .output();
        assertThat(team.api.list(ObjectId.of("millrace.io/v1alpha1", "Gate", team.namespace, ""), ""))
                .map(gate -> Json.text(gate, "/spec/author"))
                .containsExactly("eve");
    }

    @Test
    void aParentDoesNotUndoAPin(Rig rig, Team team) throws Exception {
        team.git
                .write("root/child.yaml", team.child("child", "path: child"))
                .write("child/a.yaml", Team.configMap("a", "1"));
        String first = team.deploy("path: root");
        team.awaitReady("child", first);
        team.awaitReady(
                "child",
                team.git.write("child/a.yaml", Team.configMap("a", "2")).commit("Second"));
        gate(team, CLOSED);
        Launched.millrace(rig.folder, rig.sandbox.environment(), "rollback", "ks", "child", "-n", team.namespace)
                .output();
        team.api.delete(team.api
                .get(ObjectId.of("millrace.io/v1alpha1", "Gate", team.namespace, "rule"))
                .orElseThrow());

        team.awaitReady(
                "app",
                team.git
                        .write("root/child.yaml", team.child("child", "path: child, timeout: 9m"))
                        .commit("Third"));
        team.awaitReady("child", first);
        assertThat(team.value("a")).isEqualTo("1");
    }

    @Test
    void aClusterGateHoldsABundlesCertificatesUntilTheyAreApproved(Rig rig, Team team) throws Exception {
        String name = team.namespace;
        String bundle =
                "{apiVersion: trust.cert-manager.io/v1alpha1, kind: Bundle, metadata: {name: %s, labels: {team: %1$s}}, spec: {sources: [{inLine: %s}], target: {configMap: {key: key}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %1$s}}}}}";
        String first = Harness.certificate("first");
        String second = Harness.certificate("second");
        team.apply(bundle.formatted(name, Json.write(first)));
        eventually(() -> assertThat(team.value(name)).contains(first));
        team.apply(
                "{apiVersion: millrace.io/v1alpha1, kind: ClusterGate, metadata: {name: %s}, spec: {selector: {matchLabels: {team: %1$s}}, approval: {}}}"
                        .formatted(name));

        team.apply(bundle.formatted(name, Json.write(second)));
        ObjectId id = ObjectId.of("trust.cert-manager.io/v1alpha1", "Bundle", "", name);
        eventually(() -> assertThat(team.api.get(id).orElseThrow().toString()).contains("ApprovalNeeded"));
        team.delete("ConfigMap", name);
        eventually(() -> assertThat(team.value(name)).contains(first));

        Launched.millrace(rig.folder, rig.sandbox.environment(), "approve", "bundle", name)
                .output();
        eventually(() -> assertThat(team.value(name)).contains(second).doesNotContain(first));
        team.api.delete(team.api
                .get(ObjectId.of("millrace.io/v1alpha1", "ClusterGate", "", name))
                .orElseThrow());
        eventually(() -> team.api.delete(team.api.get(id).orElseThrow()));
    }

    private static void gate(Team team, String spec) throws Exception {
        team.apply("{apiVersion: millrace.io/v1alpha1, kind: Gate, metadata: {name: rule}, spec: {" + spec + "}}");
    }

    private static void awaitHeld(Team team, String kind, String name, String reason, String... parts) {
        eventually(() -> assertThat(team.get(kind, name)
                        .at("/status/conditions")
                        .valueStream()
                        .filter(condition -> Json.text(condition, "/type").equals(Conditions.HELD))
                        .map(held -> Json.text(held, "/reason") + ": " + Json.text(held, "/message"))
                        .collect(Collectors.joining()))
                .contains(Stream.concat(Stream.of(reason + ": "), Stream.of(parts))
                        .toList()));
    }
}
