package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static io.millrace.e2e.Team.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Every unit has an interval of an hour, so whatever corrects drift is a watch. */
@OnRig
class DriftTest {
    @Test
    void aHandEditAndAHandDeleteAreCorrectedAndRecorded(Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "git"));
        team.deploy("");
        team.edit("ConfigMap", "a", "kubectl-edit", "{data: {key: hand, extra: hand}}");
        eventually(() -> assertThat(team.changes()).containsExactly("CREATED a", "DRIFT_CORRECTED a"));
        assertThat(team.events(ObjectChanged.class).get(1).getFields())
                .containsExactly(
                        new FieldChange("data.extra", null, null, true, false, "kubectl-edit"),
                        new FieldChange("data.key", null, "\"git\"", true, false, "kubectl-edit"));
        team.delete("ConfigMap", "a");
        eventually(() -> assertThat(team.changes()).hasSize(3).endsWith("DRIFT_CORRECTED a"));
        assertThat(team.get("ConfigMap", "a").path("data")).hasToString("{\"key\":\"git\"}");
    }

    @Test
    void inReportModeDriftIsToldOnceAndOnlyGitWrites(Team team) throws Exception {
        String first = team.git
                .write("a.yaml", configMap("a", "git"))
                .write("b.yaml", configMap("b", "1"))
                .commit("First");
        team.source();
        team.unit("app", "millrace.io/drift: report", "");
        team.awaitReady("app", first);
        team.edit("ConfigMap", "a", "kubectl-edit", "{data: {key: hand}}");
        eventually(() -> assertThat(team.alerts("DriftDetected"))
                .singleElement()
                .asString()
                .contains("/a ", "data.key by kubectl-edit"));
        team.reconcile("app");
        team.awaitReady("app", team.git.write("b.yaml", configMap("b", "2")).commit("Change another"));
        assertThat(team.value("a")).isEqualTo("hand");
        team.awaitReady("app", team.git.write("a.yaml", configMap("a", "newer")).commit("Change it"));
        eventually(() -> assertThat(team.changes())
                .containsExactly("CREATED a", "CREATED b", "DRIFT_SEEN a", "CONFIGURED b", "CONFIGURED a"));
    }

    @Test
    void anAutoscalerGetsBoundedWritesAndOneAlertThatNamesIt(Team team) throws Exception {
        team.git.write("web.yaml", deployment("1").replace("\nspec:\n", "\nspec:\n  replicas: 1\n"));
        team.deploy("interval: 1s");
        team.apply(
                "{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {name: scaler}, spec: {minReplicas: 2, maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}}");
        eventually(() -> assertThat(team.alerts("DriftDetected"))
                .singleElement()
                .asString()
                .contains(
                        "spec.replicas by kube-controller-manager",
                        "HorizontalPodAutoscaler/" + team.namespace + "/scaler"));
        await().during(Duration.ofSeconds(3))
                .until(() -> team.text("Deployment", "web", "/spec/replicas").equals("2"));
        assertThat(team.changes())
                .containsExactly("CREATED web", "DRIFT_CORRECTED web", "DRIFT_CORRECTED web", "DRIFT_SEEN web");
        team.api.delete(team.api
                .get(ObjectId.of("autoscaling/v2", "HorizontalPodAutoscaler", team.namespace, "scaler"))
                .orElseThrow());
    }

    @Test
    void twoUnitsThatRenderOneObjectAreBothNamedAndDoNotFight(Team team) throws Exception {
        team.git.write("one/a.yaml", configMap("a", "one")).write("two/a.yaml", configMap("a", "two"));
        String revision = team.deploy("path: one");
        team.unit("other", "path: two");
        team.awaitReady("other", revision);
        eventually(() -> assertThat(team.alerts("DriftDetected"))
                .singleElement()
                .asString()
                .contains(team.namespace + "/app ", team.namespace + "/other,"));
        JsonNode live = team.get("ConfigMap", "a");
        team.reconcile("app");
        team.reconcile("other");
        assertThat(team.get("ConfigMap", "a")).isEqualTo(live);
        team.delete("Kustomization", "other");
        eventually(() -> assertThat(team.value("a")).isEqualTo("one"));
        assertThat(team.text("ConfigMap", "a", "/metadata/uid")).isEqualTo(Json.text(live, "/metadata/uid"));
    }

    @Test
    void ignoredFieldsAreSetAtFirstAndThenLeftAsTheyAre(Team team) throws Exception {
        String map =
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {tier: web}}, data: {mine: '%1$s', theirs: '%1$s', edited: '%1$s', untouched: '%1$s'}}";
        team.git.write("a.yaml", map.formatted(1));
        team.deploy(
                "ignore: [{paths: [/data/theirs, /data/edited, /data/untouched, /metadata/annotations/note], target: {kind: Config.*, labelSelector: 'tier in (web)'}}, {paths: [/data/mine], target: {name: b}}]");
        team.edit("ConfigMap", "a", "operator", "{data: {theirs: x}}");
        team.edit("ConfigMap", "a", "kubectl-edit", "{metadata: {annotations: {note: kept}}, data: {edited: z}}");
        team.awaitReady("app", team.git.write("a.yaml", map.formatted(2)).commit("Change all"));
        assertThat(team.get("ConfigMap", "a").path("data"))
                .isEqualTo(Json.tree(Map.of("mine", "2", "theirs", "x", "edited", "z", "untouched", "1")));
        assertThat(team.text("ConfigMap", "a", "/metadata/annotations/note")).isEqualTo("kept");
    }

    @Test
    void whatKubectlSetIsTakenOverUnlessTheObjectSaysMerge(Team team) throws Exception {
        for (String name : List.of("taken", "merged")) {
            team.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: " + name + "}, data: {key: '0'}}");
            team.edit(
                    "ConfigMap",
                    name,
                    "kubectl-client-side-apply",
                    "{metadata: {annotations: {kubectl.kubernetes.io/last-applied-configuration: '{}'}, labels: {kustomize.toolkit.fluxcd.io/prune: disabled}}, data: {old: x}}");
            team.edit("ConfigMap", name, "kubectl-rollout", "{data: {restart: x}}");
        }
        team.git
                .write("a.yaml", configMap("taken", "1"))
                .write(
                        "b.yaml",
                        configMap("merged", "1")
                                .replace(
                                        "metadata:\n",
                                        "metadata:\n  labels: {kustomize.toolkit.fluxcd.io/ssa: merge}\n"));
        team.deploy("");
        assertThat(team.get("ConfigMap", "taken").path("data").propertyNames()).containsOnly("key", "restart");
        assertThat(team.get("ConfigMap", "taken").at("/metadata/annotations")).isEmpty();
        team.reconcile("app");
        assertThat(team.text("ConfigMap", "taken", "/metadata/labels/kustomize.toolkit.fluxcd.io~1prune"))
                .isEqualTo("disabled");
        assertThat(team.changes()).hasSizeLessThan(3);
        assertThat(team.get("ConfigMap", "merged").path("data").propertyNames()).containsOnly("key", "restart", "old");
    }
}
