package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Releases that were there first. */
@OnRig
@Slow
class HelmAdoptionTest {
    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    @Alone
    void whatHelmInstalledIsAdoptedAsItIsAndLosesTheFieldsThatTheChartDrops(boolean serverSide, Rig rig, Team team)
            throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish("1.0.0");
            charts.helm(
                    "install", "web", "web-1.0.0.tgz", "--set=data.extra=x,replicas=2", "--server-side=" + serverSide);
            String processes = charts.processes();
            charts.release("web", "values: {data: {extra: x}, replicas: 2}, driftDetection: {mode: enabled}");
            charts.awaitReady("web", "UpgradeSucceeded", "/web.v1 ");
            assertThat(charts.processes()).isEqualTo(processes);

            charts.release("web", "values: {replicas: 2}");
            charts.awaitReady("web", "UpgradeSucceeded", "/web.v2 ");
            assertThat(team.get("ConfigMap", "web").path("data").propertyNames())
                    .containsOnly("chart", "key");
            assertThat(team.text("Deployment", "web", "/metadata/generation"))
                    .as("no rollout")
                    .isEqualTo("1");
            eventually(() -> assertThat(team.changes())
                    .containsExactly("ADOPTED web", "ADOPTED web", "CONFIGURED web", "CONFIGURED web"));
        }
    }

    /** No build of Flux's controller exists to run, so the release is laid out by hand as Flux leaves one. */
    @Test
    void whatFluxInstalledStaysInItsStorageNamespace(Rig rig, Team team, Team target) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            String name = target.namespace + "-web";
            charts.publish("1.0.0");
            charts.helm("install", name, "web-1.0.0.tgz", "--namespace=" + target.namespace, "--set=data.extra=x");
            ObjectNode stored = (ObjectNode) target.get("Secret", "sh.helm.release.v1." + name + ".v1");
            target.api.delete(stored);
            stored.withObjectProperty("metadata").retain("name", "labels");
            team.apply(stored.toString());
            JsonNode map = target.get("ConfigMap", name);
            target.edit(
                    "ConfigMap",
                    name,
                    "tester",
                    "{metadata: {managedFields: "
                            + map.at("/metadata/managedFields").toString().replace("\"helm\"", "\"helm-controller\"")
                            + "}}");

            charts.release("web", "targetNamespace: " + target.namespace + ", values: {data: {extra: x}}");
            eventually(() -> assertThat(team.ready("HelmRelease", "web"))
                    .startsWith("True")
                    .contains(name + ".v1 "));
            charts.release("web", "targetNamespace: " + target.namespace);
            eventually(() -> assertThat(team.ready("HelmRelease", "web"))
                    .startsWith("True")
                    .contains(name + ".v2 "));

            assertThat(charts.history(name)).containsExactly("superseded", "deployed");
            assertThat(target.api.list(ObjectId.of("v1", "Secret", target.namespace, ""), "owner=helm"))
                    .isEmpty();
            JsonNode upgraded = target.get("ConfigMap", name);
            assertThat(upgraded.path("data").propertyNames()).containsOnly("chart", "key");
            assertThat(upgraded.at("/metadata/uid")).isEqualTo(map.at("/metadata/uid"));
            assertThat(upgraded.at("/metadata/managedFields").findValuesAsString("manager"))
                    .containsOnly("helm-controller");

            team.delete("HelmRelease", "web");
            eventually(() -> assertThat(team.find("HelmRelease", "web")).isEmpty());
            assertThat(target.find("Deployment", name)).isEmpty();
            assertThat(team.api.list(ObjectId.of("v1", "Secret", team.namespace, ""), "owner=helm"))
                    .isEmpty();
        }
    }
}
