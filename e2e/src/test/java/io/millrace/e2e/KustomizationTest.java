package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.programs.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Variables, secrets, older versions, and what status, Events and metrics show. */
@OnRig
class KustomizationTest {
    @Test
    void variablesComeInFluxsOrderAndAWatchedObjectStartsARun(Rig rig, Team team) throws Exception {
        String variables =
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: vars, labels: {reconcile.fluxcd.io/watch: Enabled}}, data: {a: \"%s\\n\", b: map, c: map}}";
        team.apply(variables.formatted("one"));
        team.git
                .write("app/a.yaml", configMap("a", "${a}-${b}-${c}-${d:=default}"))
                .commit("First");
        team.source();
        team.unit(
                "app",
                "path: app, postBuild: {substitute: {c: inline}, substituteFrom: [{kind: ConfigMap, name: vars}, {kind: Secret, name: vars}, {kind: Secret, name: none, optional: true}]}");
        team.awaitFailure("Kustomization", "app", "BuildFailed", "substitute from 'Secret/vars'");
        team.apply("{apiVersion: v1, kind: Secret, metadata: {name: vars}, stringData: {b: pw, c: hunter2}}");
        eventually(() -> assertThat(team.value("a")).isEqualTo("one-pw-inline-default"));
        team.apply(variables.formatted("two"));
        eventually(() -> assertThat(team.events(ObjectChanged.class))
                .last()
                .returns(
                        List.of(new FieldChange("data.key", null, null, true, false, "kustomize-controller")),
                        ObjectChanged::getFields));
        assertThat(Launched.millrace(
                                team.git.path(),
                                rig.sandbox.environment(),
                                "build",
                                "ks",
                                "app",
                                "-n",
                                team.namespace,
                                "--path",
                                "app")
                        .output())
                .contains("key: two-pw-inline-default\n");
        team.git.write("app/a.yaml", configMap("a", "${unset}")).commit("Mistype");
        team.awaitFailure("Kustomization", "app", "BuildFailed", "variable not set (strict mode): \"unset\"");
    }

    @Test
    void aDecryptedValueAndASecretVariableAreMaskedInTheApiServersErrors(Rig rig, Team team, @TempDir Path folder)
            throws Exception {
        String key = new Launched(
                        folder,
                        Map.of(),
                        List.of(Launched.install(Program.of("age-keygen", "age"))
                                .toString()))
                .output();
        team.apply("{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {a.agekey: " + Json.write(key)
                + "}}");
        team.apply("{apiVersion: v1, kind: Secret, metadata: {name: vars}, stringData: {token: 'canary one!'}}");
        Callable<String> encrypted = () -> new Launched(
                        folder,
                        Map.of("SOPS_DISABLE_VERSION_CHECK", "1"),
                        List.of(
                                Launched.install(Program.SOPS).toString(),
                                "--encrypt",
                                "--age",
                                key.replaceFirst("(?s).*public key: (\\w+).*", "$1"),
                                "--encrypted-regex",
                                "^(data|stringData|spec)$",
                                "plain.yaml"))
                .output();
        Files.writeString(
                folder.resolve("plain.yaml"),
                "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {key: canary-two}}");
        team.git.write("s.yaml", encrypted.call());
        team.deploy(
                "decryption: {provider: sops, secretRef: {name: keys}}, postBuild: {substituteFrom: [{kind: Secret, name: vars}]}");
        assertThat(Base64.getDecoder().decode(team.text("Secret", "s", "/data/key")))
                .asString()
                .isEqualTo("canary-two");
        Files.writeString(
                folder.resolve("plain.yaml"),
                "{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: canary-three, ports: [{port: 80}]}}");
        team.awaitAlert(
                "ReconciliationFailed",
                team.git
                        .write("t.yaml", encrypted.call())
                        .write(
                                "u.yaml",
                                "{apiVersion: v1, kind: ConfigMap, metadata: {name: u, labels: {a: '${token^^}'}}}")
                        .commit("Mistype"));
        team.awaitFailure(
                "Kustomization", "app", "ReconciliationFailed", "Unsupported value: \"***\"", "Invalid value: \"***\"");
        eventually(
                () -> assertThat(kubeEvents(team)).anyMatch(event -> event.startsWith("Warning ReconciliationFailed")));
        assertThat("" + team.events() + team.inbox.received() + team.get("Kustomization", "app") + kubeEvents(team)
                        + rig.process("reconciler").err())
                .doesNotContainIgnoringCase("canary");
    }

    @ParameterizedTest
    @CsvSource({"v1beta1, none, true", "v1beta2, server, false", "v1beta1, client, false"})
    void inTheBetaVersionsValidationSaysWhetherAStageIsDryRun(
            String version, String validation, boolean lands, Team team) throws Exception {
        team.git
                .write("a.yaml", configMap("Bad_One", "1") + "---\n" + configMap("good", "1"))
                .commit("First");
        team.source();
        team.apply(
                "{apiVersion: kustomize.toolkit.fluxcd.io/%s, kind: Kustomization, metadata: {name: app}, spec: {validation: %s, sourceRef: {kind: GitRepository, name: app}, interval: 1h, prune: true, targetNamespace: %s}}"
                        .formatted(version, validation, team.namespace));
        team.awaitFailure("Kustomization", "app", "ReconciliationFailed", "Bad_One");
        assertThat(team.find("ConfigMap", "good").isPresent()).isEqualTo(lands);
    }

    @Test
    void asInFluxAFieldThatABuiltInKindLacksIsLeftOut(Team team) throws Exception {
        team.git.write(
                "web.yaml",
                Team.deployment("1")
                                .replace("name: app,", "name: app, limits: {}, ports: [{containerPort: 80, a.b: 1}],")
                        + "replicas: 2\n");
        team.deploy("");
        team.reconcile("app");
        eventually(() -> assertThat(team.events(ObjectChanged.class))
                .singleElement()
                .extracting(ObjectChanged::getMessage)
                .asString()
                .contains(".replicas", ".limits", ".a.b"));
    }

    @Test
    void aSecretVariableThatIsReadAsYamlIsMaskedInItsParts(Team team) throws Exception {
        team.apply("{apiVersion: v1, kind: Secret, metadata: {name: vars}, stringData: {all: '{key: canary}'}}");
        team.git.write("a.yaml", configMap("a", "1"));
        team.deploy("postBuild: {substituteFrom: [{kind: Secret, name: vars}]}");
        team.git
                .write("a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: '${all}'}")
                .commit("Take it from the Secret");
        eventually(() -> assertThat(team.changes()).endsWith("CONFIGURED a"));
        assertThat(team.value("a")).isEqualTo("canary");
        assertThat(team.events().toString()).doesNotContain("canary");
    }

    @Test
    void historyEventsAndMetricsFollowTheRuns(Rig rig, Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "1"));
        team.deploy("wait: true");
        team.awaitReady("app", team.git.write("a.yaml", configMap("a", "2")).commit("Second"));
        String third = team.git.write("a.yaml", configMap("a", "1")).commit("Back");
        team.awaitReady("app", third);
        assertThat(team.get("Kustomization", "app").at("/status/history").findValuesAsString("totalReconciliations"))
                .containsExactly("2", "1");
        assertThat(team.text("Kustomization", "app", "/status/history/0/metadata/revision"))
                .isEqualTo(third);
        eventually(() -> assertThat(new Launched(
                                rig.folder,
                                Map.of(
                                        "KUBECONFIG",
                                        rig.sandbox.kubeconfig().toString(),
                                        "HOME",
                                        rig.folder.toString()),
                                List.of(
                                        Launched.install(Program.FLUX).toString(),
                                        "events",
                                        "--for",
                                        "Kustomization/app",
                                        "-n",
                                        team.namespace))
                        .output())
                .contains("ConfigMap/" + team.namespace + "/a configured", "ReconciliationSucceeded"));
        String labels = "{kind=\"Kustomization\",name=\"app\",namespace=\"" + team.namespace + "\"";
        assertThat(rig.get("reconciler", "/metrics"))
                .contains(
                        "gotk_reconcile_condition" + labels + ",status=\"True\",type=\"Ready\"} 1.0",
                        "gotk_reconcile_duration_seconds_count" + labels);
        team.delete("Kustomization", "app");
        eventually(() -> assertThat(rig.get("reconciler", "/metrics")).doesNotContain(labels));
    }

    @Test
    @Slow
    void aRemoteBaseIsFetchedAgainAtEachRunAndASlowOneOnlyPutsItsUnitOff(Rig rig, Team team, Team upstream)
            throws Exception {
        upstream.git
                .write("base/kustomization.yaml", "resources: [a.yaml]")
                .write("base/a.yaml", configMap("a", "1"))
                .commit("First");
        java.util.concurrent.CountDownLatch answer = new java.util.concurrent.CountDownLatch(1);
        AtomicInteger asked = new AtomicInteger();
        try (LocalServer slow = LocalServer.http(0, exchange -> {
            asked.incrementAndGet();
            await().atMost(Duration.ofMinutes(2)).until(() -> answer.getCount() == 0);
            exchange.sendResponseHeaders(200, 0);
            exchange.getResponseBody().write(configMap("b", "file").getBytes(UTF_8));
            exchange.close();
        })) {
            team.git
                    .write(
                            "git/kustomization.yaml",
                            "resources: ['" + rig.gitUrl + "/" + upstream.namespace + "//base?ref=main']")
                    .write("file/kustomization.yaml", "resources: ['" + slow.url() + "/b.yaml']")
                    .commit("First");
            team.source();
            for (int i = 0; i < 9; i++) {
                team.unit("slow-" + i, "path: file, nameSuffix: '-" + i + "'");
            }
            eventually(() -> assertThat(asked).hasValue(9));
            String revision = team.deploy("path: git");
            answer.countDown();
            team.awaitReady("slow-8", revision);
            assertThat(team.value("b-8")).isEqualTo("file");
        }
        upstream.git.write("base/a.yaml", configMap("a", "2")).commit("Second");
        team.reconcile("app");
        assertThat(team.value("a")).isEqualTo("2");
    }

    private static List<String> kubeEvents(Team team) throws Exception {
        return team.api.list(ObjectId.of("v1", "Event", team.namespace, ""), "").stream()
                .map(event -> Json.text(event, "/type") + " " + Json.text(event, "/reason") + " " + event)
                .toList();
    }
}
