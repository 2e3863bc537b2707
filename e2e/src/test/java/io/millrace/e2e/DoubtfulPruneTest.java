package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static io.millrace.e2e.Team.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.events.RunBlocked;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Deletes that may be an accident. */
@OnRig
@Slow
class DoubtfulPruneTest {

    @Test
    void aKustomizationFileThatIsSavedEmptyPrunesNothing(Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "1")).write("kustomization.yaml", "resources: [a.yaml]");
        team.deploy("");

        team.git.write("kustomization.yaml", "").commit("Oops");

        eventually(() ->
                assertThat(team.alerts("PruneHeld")).singleElement().asString().contains("renders nothing", "/a"));
        assertThat(team.value("a")).isEqualTo("1");
    }

    @Test
    void aRenameWithATypoWaitsForTheFixAndAParentDoesNotWaitForTheChildThatItDeletes(Team team) throws Exception {
        team.git
                .write("root/unit.yaml", team.child("old", "path: db"))
                .write("root/keep.yaml", configMap("keep", "1"))
                .write("db/a.yaml", configMap("a", "1"));
        team.awaitReady("old", team.deploy("path: root"));
        String uid = team.uid("ConfigMap", "a");

        team.git
                .write("root/unit.yaml", team.child("new", "path: stroe"))
                .delete("db")
                .write("store/a.yaml", configMap("a", "1"))
                .commit("Rename");
        team.awaitFailure("Kustomization", "new", "ArtifactFailed", "stroe");
        team.reconcile("app");
        eventually(() -> assertThat(team.events(RunBlocked.class))
                .map(RunBlocked::getMessage)
                .anyMatch(message -> message.matches("Pruning waits .*/new")));
        assertThat(team.get("Kustomization", "old").path("metadata").has("deletionTimestamp"))
                .isFalse();

        team.awaitReady(
                "app",
                team.git
                        .write("root/unit.yaml", team.child("new", "path: store"))
                        .commit("Fix"));
        eventually(() -> assertThat(team.find("Kustomization", "old")).isEmpty());
        assertThat(team.uid("ConfigMap", "a")).isEqualTo(uid);

        team.awaitReady("app", team.git.delete("root/unit.yaml").delete("store").commit("Retire"));
        eventually(() -> assertThat(team.find("ConfigMap", "a")).isEmpty());
    }

    @Test
    void anObjectThatMovesToABrokenReleaseWaitsForItsFix(Team team) throws Exception {
        team.chart("one", configMap("a", "1") + "---\n" + configMap("moves", "1") + "---\n" + configMap("goes", "1"));
        team.chart("two", configMap("b", "1"))
                .write("root/units.yaml", team.childRelease("one", "") + "---\n" + team.childRelease("two", ""));
        team.deploy("path: root, wait: true");
        String uid = team.uid("ConfigMap", "moves");

        team.chart("one", configMap("a", "2"));
        team.awaitRelease(
                "one", team.chart("two", configMap("moves", "2") + "{{ typo }}").commit("Move"));
        team.awaitFailure("HelmRelease", "two", "UpgradeFailed", "typo");
        assertThat(List.of(team.value("a"), team.value("moves"), team.value("goes")))
                .containsExactly("2", "1", "1");

        team.awaitRelease("two", team.chart("two", configMap("moves", "2")).commit("Fix"));
        eventually(() -> assertThat(team.find("ConfigMap", "goes")).isEmpty());
        assertThat(team.uid("ConfigMap", "moves")).isEqualTo(uid);
    }

    @Test
    void forceLeavesWhatAControllerHasSet(Team team) throws Exception {
        String claim =
                "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}, spec: {volumeName: '%s', storageClassName: none, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}";
        team.git.write("claim.yaml", claim.formatted(""));
        team.deploy("force: true");
        team.edit("PersistentVolumeClaim", "data", "binder", "{spec: {volumeName: bound}}");

        team.reconcile("app");
        assertThat(team.ready("Kustomization", "app")).startsWith("True");
        team.git.write("claim.yaml", claim.formatted("another")).commit("Name a volume");
        team.awaitFailure("Kustomization", "app", "ReconciliationFailed", "not to undo what others have set");

        assertThat(team.changes()).containsExactly("CREATED data");
    }

    @Test
    void anUninstallThatOthersBeganIsNotFinished(Rig rig, Team team) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish("1.0.0", "templates/hook.yaml", Charts.hook("hook", "pre-delete", "broken"));
            charts.release("web", "");
            charts.awaitReady("web", "InstallSucceeded");
            String uid = team.uid("ConfigMap", "web");
            assertThatThrownBy(() -> charts.helm("uninstall", "web")).isInstanceOf(IOException.class);
            assertThat(charts.history("web")).containsExactly("uninstalling");

            charts.reconcile("web", "");
            team.awaitFailure("HelmRelease", "web", "PendingRelease", "Somebody else began");
            charts.release("web", "uninstall: {timeout: 1s}");

            charts.awaitReady("web", "UpgradeSucceeded");
            assertThat(team.uid("ConfigMap", "web")).isEqualTo(uid);
        }
    }

    @Test
    void aBrokenReleaseUnderADependentCanStillBeMended(Team team) throws Exception {
        team.chart("web", configMap("web", "1"))
                .write("infra/a.yaml", configMap("a", "1"))
                .write("infra/b.yaml", configMap("b", "1"))
                .write("apps/web.yaml", team.childRelease("web", ""));
        String first = team.deploy("path: infra");
        team.unit("apps", "path: apps, dependsOn: [{name: app}]");
        team.awaitRelease("web", first);

        team.awaitReady(
                "apps",
                team.git
                        .delete("infra/b.yaml")
                        .write(
                                "apps/web.yaml",
                                team.childRelease("web", "values: {a: b}").replace("chart: web", "chart: wbe"))
                        .commit("Typo"));
        team.awaitFailure("HelmRelease", "web", "SourceNotReady", "wbe");
        team.awaitRelease(
                "web",
                team.git.write("apps/web.yaml", team.childRelease("web", "")).commit("Fix"));

        eventually(() -> assertThat(team.find("ConfigMap", "b")).isEmpty());
    }

    /** The receiver is suspended, and so has no turn to wait for. */
    @Test
    void anObjectThatAnotherFolderSpellsOutIsKept(Team team) throws Exception {
        team.chart("web", configMap("web", "1"))
                .write("a/release.yaml", team.childRelease("web", ""))
                .write("a/moves.yaml", configMap("moves", "1"));
        team.deploy("path: a, wait: true");
        team.edit("HelmRelease", "web", "flux", "{spec: {suspend: true}}");
        String uid = team.uid("ConfigMap", "moves");

        String revision = team.chart("web", configMap("moves", "2"))
                .delete("a/moves.yaml")
                .commit("Move");
        eventually(() -> assertThat(team.events(RunBlocked.class).toString()).contains("Pruning waits"));
        team.edit("HelmRelease", "web", "flux", "{spec: {suspend: false}}");

        team.awaitReady("app", revision);
        assertThat(team.uid("ConfigMap", "moves")).isEqualTo(uid);
    }

    @Test
    void anObjectThatASuspendedReleasesValuesNameIsKeptAndOthersArePruned(Rig rig, Team team) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish(
                    "1.0.0",
                    "templates/extra.yaml",
                    "{{ range .Values.extra }}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ . }} } }\n{{ end }}");
            charts.release("web", "values: {}");
            charts.awaitReady("web", "InstallSucceeded");
            team.git
                    .write("stays.yaml", configMap("stays", "1"))
                    .write("goes.yaml", configMap("goes", "1"))
                    .write("moves.yaml", configMap("moves", "1"));
            team.deploy("");
            String uid = team.uid("ConfigMap", "moves");
            charts.release("web", "suspend: true, values: {extra: [moves]}");

            team.awaitReady("app", team.git.delete("goes.yaml").commit("Remove"));
            assertThat(team.find("ConfigMap", "goes")).isEmpty();

            String revision = team.git.delete("moves.yaml").commit("Move");
            eventually(
                    () -> assertThat(team.events(RunBlocked.class).toString()).contains("Pruning waits"));
            charts.release("web", "values: {extra: [moves]}");

            charts.awaitReady("web", "UpgradeSucceeded");
            team.awaitReady("app", revision);
            assertThat(team.uid("ConfigMap", "moves")).isEqualTo(uid);
        }
    }

    /** The chart gives the object only in an upgrade, and under its name only after the post-renderer. */
    @Test
    void anObjectThatTheSameCommitMovesIntoAReleasesValuesIsKept(Rig rig, Team team) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish(
                    "1.0.0",
                    "templates/extra.yaml",
                    "{{ if and .Release.IsUpgrade .Values.extra }}\n" + configMap("extra", "2") + "{{ end }}");
            String values =
                    "{apiVersion: v1, kind: ConfigMap, metadata: {name: values, labels: {reconcile.fluxcd.io/watch: Enabled}}, data: {values.yaml: 'extra: %s'}}";
            team.git.write("values.yaml", values.formatted(false)).write("moves.yaml", configMap("moves", "1"));
            team.deploy("");
            charts.release(
                    "web",
                    "valuesFrom: [{kind: ConfigMap, name: values}], postRenderers: [{kustomize: {patches: [{target: {name: extra}, patch: '- {op: replace, path: /metadata/name, value: moves}'}]}}]");
            charts.awaitReady("web", "InstallSucceeded");
            String uid = team.uid("ConfigMap", "moves");

            team.awaitReady(
                    "app",
                    team.git
                            .write("values.yaml", values.formatted(true))
                            .delete("moves.yaml")
                            .commit("Move"));

            charts.awaitReady("web", "UpgradeSucceeded");
            assertThat(team.uid("ConfigMap", "moves")).isEqualTo(uid);
        }
    }

    @Test
    void anObjectThatAFailingReleasesValuesNameIsKept(Rig rig, Team team) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish("1.0.0", "templates/extra.yaml", "{{ fail \"not yet\" }}");
            team.git.write("stays.yaml", configMap("stays", "1")).write("moves.yaml", configMap("moves", "1"));
            team.deploy("");
            team.apply(
                    "{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: 'extra: [moves]'}}");
            charts.release("web", "valuesFrom: [{kind: ConfigMap, name: values}]");
            team.awaitFailure("HelmRelease", "web", "InstallFailed", "not yet");

            team.git.delete("moves.yaml").commit("Move");

            eventually(
                    () -> assertThat(team.events(RunBlocked.class).toString()).contains("Pruning waits"));
            assertThat(team.value("moves")).isEqualTo("1");
        }
    }

    @Test
    void anObjectThatMovesToASuspendedReleasesNextChartIsKept(Rig rig, Team team) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish("1.0.0");
            charts.publish("2.0.0", "templates/moves.yaml", configMap("moves", "2"));
            String release =
                    "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: web}, spec: {interval: 1h, %s}}";
            team.git
                    .write("release.yaml", release.formatted(charts.chart("1.0.0")))
                    .write("moves.yaml", configMap("moves", "1"));
            team.deploy("");
            charts.awaitReady("web", "InstallSucceeded");
            team.edit("HelmRelease", "web", "flux", "{spec: {suspend: true}}");
            String uid = team.uid("ConfigMap", "moves");

            String revision = team.git
                    .write("release.yaml", release.formatted(charts.chart("2.0.0")))
                    .delete("moves.yaml")
                    .commit("Move");
            eventually(() -> assertThat(team.text("HelmRelease", "web", "/spec/chart/spec/version"))
                    .isEqualTo("2.0.0"));
            eventually(
                    () -> assertThat(team.events(RunBlocked.class).toString()).contains("Pruning waits"));
            team.edit("HelmRelease", "web", "flux", "{spec: {suspend: false}}");

            charts.awaitReady("web", "UpgradeSucceeded");
            team.awaitReady("app", revision);
            assertThat(team.uid("ConfigMap", "moves")).isEqualTo(uid);
        }
    }

    @Test
    void aNamespaceIsNotPrunedFromUnderItsObjects(Team team) throws Exception {
        String name = team.namespace + "-data";
        team.git
                .write("namespace.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: " + name + "}}")
                .write("a.yaml", configMap("a", "1"));
        team.deploy("targetNamespace: " + name);

        team.git.delete("namespace.yaml").commit("Oops");

        eventually(() -> assertThat(team.events(RunBlocked.class).toString()).contains("Pruning waits"));
        assertThat(team.changes()).containsExactly("CREATED " + name, "CREATED a");
    }

    @Test
    void aRemedyLeavesWhatTheFailedReleaseOnlyTookOver(Team team) throws Exception {
        team.apply(configMap("data", "precious"));
        Instant created = Instant.parse(team.text("ConfigMap", "data", "/metadata/creationTimestamp"));
        eventually(() -> assertThat(Instant.now()).isAfter(created.plusSeconds(1)));

        new GitChart(team, Map.of("data.yaml", configMap("data", "precious"), "web.yaml", deployment("broken")))
                .release("timeout: 2s, install: {remediation: {remediateLastFailure: true}}");

        eventually(() -> assertThat(team.changes()).contains("DELETED web", "ORPHANED data"));
        assertThat(team.value("data")).isEqualTo("precious");
    }
}
