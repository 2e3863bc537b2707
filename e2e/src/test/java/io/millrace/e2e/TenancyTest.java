package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.ObjectChanged;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunStarted;
import io.millrace.platform.cluster.Cluster;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.DataFolder;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.kube.ControlPlane;
import io.millrace.sandbox.kube.SimulatedNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Service accounts, other clusters, and the flags that fence tenants in. */
@OnRig
class TenancyTest {
    @Test
    void aServiceAccountIsWhatAppliesAndWhatChecks(Team team) throws Exception {
        team.git.write("job.yaml", HealthTest.job("good", "1", "")).commit("First");
        team.source();
        team.unit("app", "serviceAccountName: tenant, wait: true, retryInterval: 300ms");
        team.awaitFailure(
                "Kustomization",
                "app",
                "ReconciliationFailed",
                "system:serviceaccount:" + team.namespace + ":tenant",
                "forbidden");
        grant(team);
        jobsAreJudged(team);
        assertThat(team.events(RunStarted.class))
                .map(RunStarted::getIdentity)
                .containsOnly("system:serviceaccount:" + team.namespace + ":tenant");
        team.unit(
                "app",
                "serviceAccountName: tenant, healthChecks: [{apiVersion: v1, kind: Service, name: kubernetes, namespace: default}]");
        eventually(() -> assertThat(team.events(ReadinessChanged.class))
                .last()
                .asString()
                .contains("forbidden"));
    }

    @Test
    @Slow
    void aKubeconfigIsWhereObjectsAreAppliedCheckedCorrectedAndPruned(Rig rig, Team team, @TempDir Path folder)
            throws Exception {
        try (DataFolder data = new DataFolder(folder);
                ControlPlane plane = new ControlPlane(data, PortRanges.take(), Launched.TOOLBOX);
                Cluster remote = Cluster.fromKubeconfig(plane.awaitReady(), rig.sandbox.vertx());
                SimulatedNode node = new SimulatedNode(remote)) {
            team.git
                    .write("job.yaml", HealthTest.job("good", "1", ""))
                    .write("a.yaml", configMap("a", "1"))
                    .commit("First");
            team.source();
            team.unit("app", "kubeConfig: {secretRef: {name: remote}}, targetNamespace: default, wait: true");
            team.awaitFailure(
                    "Kustomization",
                    "app",
                    "ReconciliationFailed",
                    "KubeConfig secret '" + team.namespace + "/remote': not found");
            kubeconfig(team, Files.readString(data.resolve("kubeconfig")));
            jobsAreJudged(team);
            ObjectId map = ObjectId.of("v1", "ConfigMap", "default", "a");
            assertThat(team.api.get(map)).isEmpty();
            remote.asMillrace().delete(remote.asMillrace().get(map).orElseThrow());
            eventually(() -> assertThat(team.changes()).endsWith("DRIFT_CORRECTED a"));
            team.delete("Kustomization", "app");
            eventually(() -> assertThat(team.find("Kustomization", "app")).isEmpty());
            assertThat(remote.asMillrace().get(map)).isEmpty();
        }
    }

    @Test
    void aKubeconfigThatRunsAProgramReadsAFileOrSkipsTlsIsRefused(Rig rig, Team team) throws Exception {
        team.git.commit("First");
        team.source();
        team.unit("app", "kubeConfig: {secretRef: {name: remote}}");
        String config =
                "{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}], clusters: [{name: a, cluster: {server: 'https://"
                        + rig.ports.address(Ports.Use.DEMO_GIT) + "', %s}}], users: [{name: a, user: {%s}}]}";
        for (List<String> form : List.of(
                List.of("", "exec: {command: 'true'}", "exec"),
                List.of("", "tokenFile: token", "files"),
                List.of("insecure-skip-tls-verify: true", "", "tls"))) {
            kubeconfig(team, config.formatted(form.get(0), form.get(1)));
            team.awaitFailure(
                    "Kustomization",
                    "app",
                    "ReconciliationFailed",
                    "refused without --insecure-kubeconfig-" + form.get(2));
        }
    }

    @Test
    void deletingTheNamespaceEndsTheUnitAndRecordsWhatItCouldNotPrune(Team team, Team elsewhere) throws Exception {
        grant(team);
        elsewhere.apply(binding(team));
        team.git.write("a.yaml", configMap("a", "1"));
        team.deploy("serviceAccountName: tenant, targetNamespace: " + elsewhere.namespace);
        // Otherwise the account could go first, which is the easier case.
        team.edit("ServiceAccount", "tenant", "tester", "{metadata: {finalizers: [example.com/last]}}");
        elsewhere.delete("RoleBinding", "tenant");
        team.delete("RoleBinding", "tenant");
        team.api.delete(
                team.api.get(ObjectId.of("v1", "Namespace", "", team.namespace)).orElseThrow());
        eventually(() -> assertThat(team.find("Kustomization", "app")).isEmpty());
        eventually(() ->
                assertThat(team.events(ObjectChanged.class)).last().asString().contains("ORPHANED", "forbidden"));
        assertThat(elsewhere.value("a")).isEqualTo("1");
    }

    @Test
    @Alone
    void theOperatorsFlagsBindEveryUnit(Rig rig, Team team) throws Exception {
        rig.restart(
                "reconciler",
                "--default-service-account=tenant",
                "--no-cross-namespace-refs",
                "--no-remote-bases=true",
                "--prune-limit=1",
                "--prune-wait=1s");
        try {
            grant(team);
            team.git
                    .write("app/a.yaml", configMap("a", "1") + "---\n" + configMap("b", "1"))
                    .write("remote/kustomization.yaml", "resources: ['" + rig.gitUrl + "/a/b']");
            team.deploy("path: app");
            team.unit("outside", "path: app, targetNamespace: default");
            team.unit("stranger", "sourceRef: {kind: GitRepository, name: app, namespace: default}");
            team.unit("remote", "path: remote");
            team.unit("checked", "path: app, namePrefix: c-, wait: true, prune: false");
            eventually(() -> assertThat(team.events(ReadinessChanged.class).toString())
                    .contains("give the health-checker the reconciler's --default-service-account"));

            team.awaitFailure("Kustomization", "outside", "ReconciliationFailed", ":tenant", "forbidden");
            team.awaitFailure(
                    "Kustomization", "stranger", "AccessDenied", "cross-namespace references have been blocked");
            team.awaitFailure("Kustomization", "remote", "BuildFailed", "--no-remote-bases");
            team.git.write("app/a.yaml", "").commit("Empty");
            team.awaitFailure("Kustomization", "app", "PruneHeld", "the limit is 1");
        } finally {
            rig.restart("reconciler");
        }
    }

    @Test
    @Alone
    void eachKindWorksWithoutClusterAdmin(Rig rig, Team team) throws Exception {
        List<String> services = List.of("reconciler", "health-checker");
        Launched.millrace(
                        rig.folder,
                        rig.sandbox.environment(),
                        "install",
                        "--default-service-account=tenant",
                        "--kafka-bootstrap-servers=" + rig.ports.address(Ports.Use.KAFKA),
                        "--schema-registry-url=" + rig.ports.url(Ports.Use.SCHEMA_REGISTRY))
                .output();
        try (Charts charts = new Charts(rig, team)) {
            assertThat(team.api.get(ObjectId.of(
                            "rbac.authorization.k8s.io/v1", "ClusterRoleBinding", "", "millrace-reconciler-admin")))
                    .isEmpty();
            for (String service : services) {
                rig.restart(service);
            }
            grant(team);
            team.git.write("a.yaml", configMap("a", "1")).write("b.yaml", configMap("b", "1"));
            team.deploy("wait: true");
            team.edit("ConfigMap", "a", "person", "{data: {key: edited}}");
            eventually(() -> assertThat(team.value("a")).isEqualTo("1"));
            team.awaitReady("app", team.git.delete("b.yaml").commit("Remove"));
            assertThat(team.find("ConfigMap", "b")).isEmpty();

            charts.publish("1.0.0");
            charts.release("web", "");
            charts.awaitReady("web", "InstallSucceeded");

            TestBundle bundle = new TestBundle(rig, team);
            String namespace = bundle.namespace("a", true);
            TestCa ca = TestCa.named("One");
            bundle.put(TestBundle.inLine(ca.pem()));
            bundle.awaitPem(namespace, ca);

            team.delete("Kustomization", "app");
            team.delete("HelmRelease", "web");
            team.api.deleteAsItIs(bundle.get(bundle.id()));
            eventually(() -> {
                assertThat(team.find("ConfigMap", "a")).isEmpty();
                assertThat(team.find("HelmRelease", "web")).isEmpty();
                assertThat(team.find("Deployment", "web")).isEmpty();
                assertThat(team.api.get(bundle.id())).isEmpty();
                assertThat(team.api.get(bundle.target(namespace))).isEmpty();
            });
        } finally {
            rig.install(rig.ports.address(Ports.Use.KAFKA));
            for (String service : services) {
                rig.restart(service);
            }
        }
    }

    private static void jobsAreJudged(Team team) throws Exception {
        team.awaitReady("app", team.git.commit("Again"));
        team.git.write("job.yaml", HealthTest.job("bad", "broken", "")).commit("Fail");
        team.awaitFailure("Kustomization", "app", "HealthCheckFailed", "Job Failed");
        team.git
                .write("job.yaml", HealthTest.job("paused", "1", "suspend: true,"))
                .commit("Never end");
        eventually(() -> assertThat(team.events(ReadinessChanged.class))
                .last()
                .asString()
                .contains("PROGRESSING", "paused", "Job in progress"));
    }

    private static void grant(Team team) throws Exception {
        team.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant}}");
        team.apply(binding(team));
    }

    private static String binding(Team team) {
        return "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: tenant, namespace: "
                + team.namespace + "}]}";
    }

    private static void kubeconfig(Team team, String text) throws Exception {
        team.apply("{apiVersion: v1, kind: Secret, metadata: {name: remote}, stringData: {value: " + Json.write(text)
                + "}}");
    }
}
