package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.RevisionChanged;
import io.millrace.events.RunStarted;
import io.millrace.platform.cluster.Cluster;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.DataFolder;
import io.millrace.sandbox.kube.ControlPlane;
import io.millrace.sandbox.origins.DockerRegistry;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import io.millrace.schemas.Event;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Charts from each kind of source. Every release has an interval of an hour. */
@OnRig
class HelmSourcesTest {
    @Test
    @Alone
    void aNewVersionUpgradesTheReleasesThatFollowItAndNoOther(Rig rig, Team team, Team other) throws Exception {
        try (Charts charts = new Charts(rig, team)) {
            charts.publish("1.0.0", "templates/old.yaml", configMap("'{{ .Release.Name }}-old'", "1"));
            charts.release("one", "");
            Charts.release(other, "two", charts.chart("1.x"));
            Charts.release(team, "pinned", charts.chart("1.0.0"));
            charts.awaitReady("one", "InstallSucceeded", "/one.v1 with chart web@1.0.0");
            Charts.awaitReady(other, "two", "InstallSucceeded");
            charts.awaitReady("pinned", "InstallSucceeded");
            long pinnedRuns = runsOf(team, "pinned").count();

            charts.publish("1.1.0");
            charts.awaitReady("one", "UpgradeSucceeded", "/one.v2 with chart web@1.1.0");
            Charts.awaitReady(other, "two", "UpgradeSucceeded", "/two.v2 with chart web@1.1.0");
            assertThat(other.text("ConfigMap", "two", "/data/chart")).isEqualTo("1.1.0");
            assertThat(charts.history("one")).containsExactly("superseded", "deployed");
            assertThat(charts.history("pinned")).containsExactly("deployed");
            assertThat(runsOf(team, "pinned")).hasSize((int) pinnedRuns);
            eventually(() -> assertThat(other.changes())
                    .containsExactlyInAnyOrder(
                            "CREATED two", "CREATED two", "CREATED two-old", "CONFIGURED two", "DELETED two-old"));
            Event upgrade =
                    runsOf(other, "two").reduce((first, second) -> second).orElseThrow();
            assertThat(team.events())
                    .filteredOn(event -> event.id().equals(upgrade.causedBy()))
                    .singleElement()
                    .matches(cause -> cause.payload() instanceof RevisionChanged
                            && cause.key().name().equals(other.namespace + "-two"));

            String processes = charts.processes();
            charts.reconcile("one", "");
            charts.awaitReady("one", "UpgradeSucceeded", "/one.v2 ");
            assertThat(charts.processes()).isEqualTo(processes);

            other.delete("HelmRelease", "two");
            eventually(() -> assertThat(other.find("HelmRelease", "two")).isEmpty());
            assertThat(other.find("Deployment", "two")).isEmpty();
            assertThat(other.find("Secret", "sh.helm.release.v1.two.v2")).isEmpty();
            eventually(() -> assertThat(other.changes()).endsWith("DELETED two", "DELETED two"));
            eventually(() -> assertThat(team.api.get(ObjectId.of(
                            "source.toolkit.fluxcd.io/v1", "HelmChart", team.namespace, other.namespace + "-two")))
                    .isEmpty());
        }
    }

    @Test
    void chartsComeFromARegistryAndFromGit(Rig rig, Team team) throws Exception {
        try (Charts charts = new Charts(rig, team);
                DockerRegistry registry =
                        new DockerRegistry(Launched.TOOLBOX, rig.folder.resolve("registry-" + team.namespace), "")) {
            String url = "oci://" + registry.host() + "/charts";
            charts.helm("push", charts.pack("2.0.0"), url, "--plain-http");
            team.apply(
                    "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: web}, spec: {url: '"
                            + url
                            + "/web', insecure: true, interval: 1h, ref: {tag: 2.0.0}, layerSelector: {mediaType: application/vnd.cncf.helm.chart.content.v1.tar+gzip, operation: copy}}}");
            team.apply(
                    "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts}, spec: {type: oci, url: '"
                            + url + "', insecure: true}}");
            for (Map.Entry<String, String> file : Charts.files("3.0.0").entrySet()) {
                team.git.write("charts/web/" + file.getKey(), file.getValue());
            }
            team.git.commit("Add the chart");
            team.source();
            Charts.release(team, "by-ref", "chartRef: {kind: OCIRepository, name: web}");
            charts.release("by-repository", "");
            Charts.release(
                    team,
                    "from-git",
                    "chart: {spec: {chart: charts/web, sourceRef: {kind: GitRepository, name: app}}}");

            charts.awaitReady("by-ref", "InstallSucceeded", "web@2.0.0+");
            String digest = team.text("HelmRelease", "by-ref", "/status/history/0/ociDigest");
            assertThat(team.text("ConfigMap", "by-ref", "/data/chart")).isEqualTo("2.0.0+" + digest.substring(7, 19));
            charts.awaitReady("by-repository", "InstallSucceeded", "web@2.0.0");
            charts.awaitReady("from-git", "InstallSucceeded", "web@3.0.0");
            assertThat(Child.run(
                            Launched.install(Program.FLUX),
                            charts.folder,
                            Map.of(
                                    "HOME",
                                    charts.folder.toString(),
                                    "KUBECONFIG",
                                    rig.sandbox.kubeconfig().toString()),
                            "get",
                            "helmreleases",
                            "from-git",
                            "--namespace=" + team.namespace))
                    .containsPattern("from-git\\s+3.0.0\\s+False\\s+True");
        }
    }

    @Test
    @Slow
    void aKubeconfigIsWhereTheReleaseAndItsStorageGo(Rig rig, Team team, @TempDir Path folder) throws Exception {
        try (Charts charts = new Charts(rig, team);
                DataFolder data = new DataFolder(folder);
                ControlPlane plane = new ControlPlane(data, PortRanges.take(), Launched.TOOLBOX);
                Cluster remote = Cluster.fromKubeconfig(plane.awaitReady(), rig.sandbox.vertx())) {
            charts.publish("1.0.0");
            team.apply("{apiVersion: v1, kind: Secret, metadata: {name: remote}, stringData: {value: "
                    + Json.write(Files.readString(data.resolve("kubeconfig"))) + "}}");
            // That cluster has no node, so the Deployment never turns healthy.
            charts.release(
                    "web",
                    "kubeConfig: {secretRef: {name: remote}}, releaseName: web, targetNamespace: made, storageNamespace: default, install: {createNamespace: true, disableWait: true}");
            eventually(() -> assertThat(team.ready("HelmRelease", "web")).startsWith("True InstallSucceeded"));
            assertThat(remote.asMillrace().get(ObjectId.of("apps/v1", "Deployment", "made", "web")))
                    .isPresent();
            assertThat(remote.secret("default", "sh.helm.release.v1.web.v1")).isPresent();
            assertThat(team.api.get(ObjectId.of("v1", "Namespace", "", "made"))).isEmpty();
        }
    }

    private static Stream<Event> runsOf(Team team, String name) {
        return team.events().stream()
                .filter(event -> event.key().name().equals(name) && event.payload() instanceof RunStarted);
    }
}
