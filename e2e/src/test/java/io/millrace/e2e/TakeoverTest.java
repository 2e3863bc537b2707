package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.platform.cluster.Cluster;
import io.millrace.platform.cluster.FluxControllers;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Inventory;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Address;
import io.millrace.platform.service.Closer;
import io.millrace.platform.service.Reactor;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.platform.yaml.YamlWriter;
import io.millrace.sandbox.DataFolder;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.kube.ControlPlane;
import io.millrace.sandbox.kube.SimulatedNode;
import io.millrace.sandbox.programs.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A cluster of its own, with all that {@code flux install} puts in one, and a Kafka that wants SASL over TLS. */
@OwnStack
class TakeoverTest {
    private static final List<String> FLAGS = List.of(
            "--default-service-account=default",
            "--no-cross-namespace-refs=true",
            "--no-remote-bases=true",
            "--watch-label-selector=!shard",
            "--watch-configs-label-selector=owner!=helm",
            "--sops-age-secret=age",
            "--feature-gates=DisableChartDigestTracking=true,DefaultToRetryOnFailure=true,UseHelm3Defaults=true,AdditiveCELDependencyCheck=true,DisableFailFastBehavior=true");

    @TempDir
    Path folder;

    @AutoClose
    final Closer closer = new Closer();

    private Rig rig;
    private List<JsonNode> flux;

    @Test
    void aClusterThatFluxLeftIsAdoptedWithNoWriteAndThenWorksAsAnyOther() throws Exception {
        startWithFlux();
        rig.sandbox
                .cluster()
                .asMillrace()
                .apply(
                        Json.tree(Map.of(
                                "apiVersion",
                                "v1",
                                "kind",
                                "Namespace",
                                "metadata",
                                Map.of("name", "moved", "labels", Map.of("made-by", "flux")))),
                        "kustomize-controller");
        Team team = new Team(rig, "moved");
        String revision = leaveAsFluxWould(team);
        Team charts = new Team(rig, "charts");
        team.apply(
                "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: tenants}, roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: 'system:serviceaccounts:moved'}, {kind: Group, name: 'system:serviceaccounts:charts'}, {kind: Group, name: 'system:serviceaccounts:new'}]}");
        FluxReleases releases = closer.own(new FluxReleases(rig, charts));
        Map<String, String> released = releases.fingerprint();
        ObjectNode built = (ObjectNode) team.get("ConfigMap", "a");
        built.withObjectProperty("metadata").retain("name", "namespace", "labels");
        team.edit("ConfigMap", "a", "person", "{data: {key: edited}}");
        assertThat(Launched.millrace(folder, rig.sandbox.environment(), "migrate", "check")
                        .output())
                .containsSubsequence("Kustomization/moved/app: a takeover would write", "ConfigMap/moved/a", "edited");
        team.api.apply(built, "kustomize-controller");
        JsonNode map = team.get("ConfigMap", "a");
        assertThat(Launched.millrace(folder, rig.sandbox.environment(), "migrate", "check")
                        .output())
                .contains(
                        "Flux's controllers are running",
                        "Kustomization/moved/app holds Flux's CRDs",
                        "Kustomization/moved/app: a takeover writes nothing",
                        "carries over --default-service-account=default",
                        "HelmRelease/charts/askew: a takeover would write:\n► Helm would upgrade the release: its values differ",
                        "planned 7 of 7 units, and 1 would write");

        rig.startAll();
        for (String service : List.of("source-watcher", "reconciler")) {
            eventually(() ->
                    assertThat(rig.get(service, "/readyz")).contains("Deployment/flux-system/kustomize-controller"));
        }
        assertThat(team.get("Kustomization", "app").toString()).doesNotContain("millrace.io/Ledger");
        scaleFlux(0);
        rig.start("reconciler", "--no-remote-bases=false");
        eventually(() -> assertThat(rig.get("reconciler", "/readyz"))
                .contains(
                        "--no-remote-bases=true in Deployment/flux-system/", "--allow-weaker-fences=no-remote-bases"));
        rig.start("reconciler");
        rig.awaitReady();
        eventually(() -> assertThat(team.changes()).hasSize(4).allMatch(change -> change.startsWith("ADOPTED")));
        team.awaitReady("app", revision);
        assertThat(team.get("ConfigMap", "a")).isEqualTo(map);
        assertThat(team.text("Deployment", "web", "/metadata/generation")).isEqualTo("1");

        assertThatReleasesAreAdopted(charts, releases, released);

        team.awaitReady("app", team.git.delete("flux.yaml").commit("Remove Flux"));
        eventually(() ->
                assertThat(team.changes()).endsWith("ORPHANED moved", "ORPHANED buckets.source.toolkit.fluxcd.io"));
        new CommitToAlertTest().aCommitIsAppliedBecomesReadyIsAnnouncedAndIsLaterPruned(new Team(rig, "new"));

        scaleFlux(1);
        eventually(() -> assertThat(rig.get("reconciler", "/readyz")).contains("Flux's controllers are running"));

        for (JsonNode deployment : FluxControllers.in(team.api)) {
            team.api.deleteAsItIs(deployment);
        }
        rig.install(rig.ports.address(Ports.Use.API_SERVER));
        assertThat(rig.asInstalled("reconciler", Map.of()))
                .as("the fences outlast Flux")
                .containsEntry("MILLRACE_DEFAULT_SERVICE_ACCOUNT", "default");
    }

    private void assertThatReleasesAreAdopted(Team team, FluxReleases releases, Map<String, String> before)
            throws Exception {
        eventually(() -> assertThat(team.events())
                .filteredOn(event -> event.payload() instanceof ReadinessChanged verdict
                        && verdict.getState() == Readiness.READY
                        && verdict.getChecked() == 2)
                .map(event -> event.key().name())
                .containsAll(FluxReleases.SOUND));
        eventually(() -> assertThat(releases.charts.condition(FluxReleases.ASKEW, "Held"))
                .contains("its values differ", "Deployment/charts/askew would be written"));
        assertThat(team.ready("HelmRelease", FluxReleases.ASKEW)).startsWith("True");
        assertThat(releases.fingerprint()).isEqualTo(before);
        assertThat(Json.text(
                        team.api
                                .get(ObjectId.of(
                                        "source.toolkit.fluxcd.io/v1", "ExternalArtifact", team.namespace, "web"))
                                .orElseThrow(),
                        "/status/artifact/revision"))
                .isEqualTo("latest@" + Digests.of("by Flux"));
        assertThat(millrace("get", "all", "-A", "--status-selector=held=true", "--no-header")
                        .lines())
                .singleElement()
                .asString()
                .contains("helmrelease/askew", "The takeover is held");

        team.edit("ConfigMap", "no-renderers", "person", "{data: {key: edited}}");
        eventually(() -> assertThat(team.value("no-renderers")).isEqualTo("default"));
        millrace("approve", "helmrelease", "-A");
        releases.charts.awaitReady(FluxReleases.ASKEW, "UpgradeSucceeded", ".v2 ");
    }

    private String millrace(String... arguments) throws Exception {
        return Launched.millrace(folder, rig.sandbox.environment(), arguments).output();
    }

    private void startWithFlux() throws Exception {
        ControlPlane plane = closer.own(new ControlPlane(
                closer.own(new DataFolder(folder.resolve("cluster"))), PortRanges.take(), Launched.TOOLBOX));
        flux = documents(fluxCommand(folder, "install", "--export", "--components-extra=source-watcher"));
        for (JsonNode object : flux) {
            String name = ObjectId.of(object).name();
            if (object.at("/spec/template/spec/containers/0/args") instanceof ArrayNode arguments
                    && name.matches("(kustomize|helm)-controller")) {
                FLAGS.forEach(arguments::add);
            }
            if (name.startsWith("helmreleases.")
                    && object.at("/spec/versions/0/schema/openAPIV3Schema/properties/status/properties")
                            instanceof ObjectNode fields) {
                // As before Flux 2.8.
                assertThat(fields.remove("inventory")).isNotNull();
            }
        }
        Path kubeconfig = plane.awaitReady();
        Cluster cluster = closer.own(
                Cluster.fromKubeconfig(kubeconfig, closer.own(new Reactor()).vertx()));
        for (JsonNode object : flux) {
            cluster.asMillrace().apply(object, "flux");
        }
        closer.own(new SimulatedNode(cluster));
        rig = closer.own(new Rig("takeover", PortRanges.take(), Optional.of(kubeconfig)));
        Address secure = rig.ports.address(Ports.Use.API_SERVER);
        Map<String, String> credentials = SecureKafka.configure(rig.sandbox.broker(), rig.ports, secure, folder);
        rig.sandbox.broker().close();
        rig.sandbox.broker().start();
        rig.install(secure);
        cluster.asMillrace()
                .apply(
                        Json.tree(Map.of(
                                "apiVersion",
                                "v1",
                                "kind",
                                "Secret",
                                "metadata",
                                Map.of("namespace", Installed.NAMESPACE, "name", "millrace-kafka"),
                                "stringData",
                                credentials)),
                        "tester");
    }

    /** The objects are what Flux's own command builds, under Flux's field manager, with Flux's finalizers and status. */
    private String leaveAsFluxWould(Team team) throws Exception {
        JsonNode crd = flux.stream()
                .filter(object -> ObjectId.of(object).name().equals("buckets.source.toolkit.fluxcd.io"))
                .findFirst()
                .orElseThrow();
        String revision = team.git
                .write("a.yaml", Team.configMap("a", "1"))
                .write("web.yaml", Team.deployment("1"))
                .write(
                        "flux.yaml",
                        YamlWriter.write(crd) + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: moved}}")
                .commit("First");
        team.source();
        team.unit("app", "wait: true");
        List<ObjectId> inventory = new ArrayList<>();
        for (JsonNode object : documents(fluxCommand(
                team.git.path(),
                "--kubeconfig=" + rig.sandbox.kubeconfig(),
                "build",
                "ks",
                "app",
                "-n",
                "moved",
                "--path",
                "."))) {
            inventory.add(ObjectId.of(team.api.apply(object, "kustomize-controller")));
        }
        Path archive = folder.resolve("artifact.tar.gz");
        team.git.run("archive", "--output", archive.toString(), "HEAD");
        LocalServer store = closer.own(LocalServer.http(0, exchange -> {
            exchange.sendResponseHeaders(200, 0);
            Files.copy(archive, exchange.getResponseBody());
            exchange.close();
        }));
        String time = "2026-01-06T10:00:00Z";
        FluxReleases.leave(
                rig,
                team,
                "GitRepository",
                "app",
                "Succeeded",
                Map.of(
                        "artifact",
                        new Artifact(
                                "gitrepository/moved/app/old.tar.gz",
                                store.url() + "/old.tar.gz",
                                revision,
                                Digests.of(archive),
                                time,
                                Files.size(archive),
                                Map.of())));
        FluxReleases.leave(
                rig,
                team,
                "Kustomization",
                "app",
                "ReconciliationSucceeded",
                Map.of(
                        "inventory",
                        Inventory.of(inventory),
                        "lastAppliedRevision",
                        revision,
                        "lastAttemptedRevision",
                        revision));
        return revision;
    }

    private void scaleFlux(int replicas) throws Exception {
        for (JsonNode object : flux) {
            if (ObjectId.of(object).kind().equals("Deployment")) {
                rig.sandbox
                        .cluster()
                        .asMillrace()
                        .merge(ObjectId.of(object), Json.tree(Map.of("spec", Map.of("replicas", replicas))), "kubectl");
            }
        }
    }

    private String fluxCommand(Path in, String... arguments) throws Exception {
        return new Launched(
                        folder,
                        Map.of("HOME", folder.toString()),
                        Stream.concat(
                                        Stream.of(
                                                "sh",
                                                "-c",
                                                "cd \"$0\" && exec \"$@\"",
                                                in.toString(),
                                                Launched.install(Program.FLUX).toString()),
                                        Stream.of(arguments))
                                .toList())
                .output();
    }

    private static List<JsonNode> documents(String yaml) throws YamlException {
        return YamlReader.read(yaml.getBytes(UTF_8), "flux").stream()
                .map(YamlDocument::content)
                .toList();
    }
}
