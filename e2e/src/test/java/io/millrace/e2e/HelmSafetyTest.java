package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.ObjectId;
import org.junit.jupiter.api.Test;

/** What helm alone would delete or overwrite, and must not. */
@OnRig
@Slow
class HelmSafetyTest {
    /** After a failed upgrade, helm deletes by the last revision that was deployed. */
    @Test
    void anObjectThatPassedOnAfterAFailedUpgradeStaysAndSoDoesAFluxCrd(Rig rig, Team team) throws Exception {
        ObjectId crd =
                ObjectId.of("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "cams.test.toolkit.fluxcd.io");
        try (Charts charts = new Charts(rig, team)) {
            charts.publish(
                    "1.0.0",
                    "templates/passed.yaml",
                    configMap("passed", "1"),
                    "templates/dropped.yaml",
                    configMap("dropped", "1"),
                    "templates/crd.yaml",
                    "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: "
                            + crd.name()
                            + "}, spec: {group: test.toolkit.fluxcd.io, scope: Namespaced, names: {kind: Cam, plural: cams}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object} } }]} }");
            charts.release("web", "");
            charts.awaitReady("web", "InstallSucceeded");
            charts.publish("1.1.0", "templates/hook.yaml", Charts.hook("hook", "pre-upgrade", "broken"));
            eventually(() -> assertThat(charts.condition("web", "Stalled")).startsWith("True RetriesExceeded"));
            team.edit("ConfigMap", "passed", "other", "{metadata: {annotations: {meta.helm.sh/release-name: other}}}");

            charts.publish("1.2.0");

            charts.awaitReady("web", "UpgradeSucceeded", "web@1.2.0");
            assertThat(team.find("ConfigMap", "dropped")).isEmpty();
            assertThat(team.find("ConfigMap", "passed")).isPresent();
            assertThat(team.api.get(crd).orElseThrow().path("metadata").has("deletionTimestamp"))
                    .isFalse();
            team.api.deleteAsItIs(team.api.get(crd).orElseThrow());
        }
    }

    @Test
    void aRenameDoesNotTakeARevisionThatIsStoredForAnotherNamespace(Rig rig, Team team, Team other) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish("1.0.0");
            charts.release("away", "releaseName: taken, targetNamespace: " + other.namespace);
            charts.release("web", "");
            charts.awaitReady("web", "InstallSucceeded");
            eventually(() -> assertThat(team.ready("HelmRelease", "away")).startsWith("True"));

            charts.release("web", "releaseName: taken, values: {data: {key: new}}");

            team.awaitFailure("HelmRelease", "web", "StateError", "already holds");
            assertThat(other.value("taken")).isEqualTo("default");
            assertThat(team.find("Deployment", "web")).isPresent();
        }
    }

    @Test
    void anObjectThatPassesOnWhileAHookRunsStays(Rig rig, Team team) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish("1.0.0", "templates/passed.yaml", configMap("passed", "1"));
            charts.release("web", "");
            charts.awaitReady("web", "InstallSucceeded");
            charts.publish(
                    "1.1.0",
                    "templates/hook.yaml",
                    Charts.hook("hook", "pre-upgrade", "1").replace("backoffLimit", "suspend: true, backoffLimit"));

            eventually(() -> team.get("Job", "hook"));
            team.edit("ConfigMap", "passed", "other", "{metadata: {annotations: {meta.helm.sh/release-name: other}}}");
            team.edit("Job", "hook", "other", "{spec: {suspend: false}}");

            charts.awaitReady("web", "UpgradeSucceeded");
            assertThat(team.find("ConfigMap", "passed")).isPresent();
        }
    }
}
