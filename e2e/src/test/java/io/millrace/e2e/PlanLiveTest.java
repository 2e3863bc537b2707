package io.millrace.e2e;

import static io.millrace.e2e.PlanCheckout.findings;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** {@code millrace plan --live} and {@code millrace diff helmrelease}, against a cluster. */
@OnRig
@Slow
class PlanLiveTest {
    private static final String FROZEN =
            "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, annotations: {%s}}, immutable: true, data: {key: '%s'}}";
    private static final String FORCE = "kustomize.toolkit.fluxcd.io/force: enabled";

    @TempDir
    Path folder;

    @Test
    void writesAreTriedAsEachUnitsPresentIdentity(Rig rig, Team team) throws Exception {
        team.apply("{apiVersion: v1, kind: ServiceAccount, metadata: {name: narrow}}");
        team.apply(
                "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: maps}, rules: [{apiGroups: [''], resources: [configmaps], verbs: [get, list, watch, create, patch]}]}");
        team.apply(
                "{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: maps}, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: maps}, subjects: [{kind: ServiceAccount, name: narrow, namespace: "
                        + team.namespace + "}]}");
        team.git
                .write("cluster/tenant.yaml", team.child("tenant", "path: ./tenant, serviceAccountName: narrow"))
                .write("cluster/frozen.yaml", FROZEN.formatted("frozen", "", "1"))
                .write("cluster/forced.yaml", FROZEN.formatted("forced", FORCE, "1"))
                .write("tenant/a.yaml", Team.configMap("a", "1"))
                .write("tenant/b.yaml", Team.configMap("b", "1"));
        team.awaitReady("tenant", team.deploy("path: ./cluster"));
        String version = team.text("ConfigMap", "forced", "/metadata/resourceVersion");

        // With no service account, the tenant would act as whoever runs the plan.
        team.git
                .write(
                        "cluster/tenant.yaml",
                        team.child("tenant", "path: ./tenant") + "---\n" + team.child("fresh", "path: ./fresh"))
                .write("cluster/frozen.yaml", FROZEN.formatted("frozen", "", "2"))
                .write("cluster/forced.yaml", FROZEN.formatted("forced", FORCE, "2"))
                .write("fresh/c.yaml", Team.configMap("c", "1"))
                .write("tenant/a.yaml", Team.configMap("a", "2"))
                .write("tenant/web.yaml", Team.deployment("1"))
                .delete("tenant/b.yaml");
        JsonNode plan = new PlanCheckout(team.git, folder)
                .json(2, "--live", "--source=" + team.namespace + "/app", "--kubeconfig=" + rig.sandbox.kubeconfig());

        assertThat(findings(plan))
                .satisfiesExactly(
                        line -> assertThat(line)
                                .startsWith("refused tenant: ConfigMap/" + team.namespace + "/b cannot be deleted"),
                        line -> assertThat(line)
                                .startsWith("refused tenant: Deployment/")
                                .contains(team.namespace + ":narrow", "forbidden"),
                        line -> assertThat(line).startsWith("immutable app: ConfigMap/" + team.namespace + "/frozen"),
                        line -> assertThat(line).startsWith("replaced app: ConfigMap/" + team.namespace + "/forced"),
                        line -> assertThat(line)
                                .isEqualTo("note fresh: it was not dry-run: it has no identity in the cluster yet"),
                        line -> assertThat(line)
                                .startsWith("note tenant: it was dry-run as system:serviceaccount:" + team.namespace
                                        + ":narrow"));
        assertThat(List.of(team.value("a"), team.value("b"))).containsOnly("1");
        assertThat(team.text("ConfigMap", "forced", "/metadata/resourceVersion"))
                .isEqualTo(version);
        assertThat(team.find("Kustomization", "fresh")).isEmpty();
    }

    @Test
    void theGatesThatWouldHoldAChangeAreNamed(Rig rig, Team team) throws Exception {
        team.git.write("cluster/a.yaml", Team.configMap("a", "1")).write("cluster/b.yaml", Team.configMap("b", "1"));
        team.deploy("path: ./cluster");
        String gate = "{apiVersion: millrace.io/v1alpha1, kind: Gate, metadata: {name: %s}, spec: {%s}}";
        team.apply(gate.formatted("freeze", "windows: [{kind: Deny, until: '2999-01-01T00:00:00Z'}]"));
        team.apply(gate.formatted("deletes", "approval: {count: 1, when: Deletes}"));
        team.apply(gate.formatted("others", "selector: {matchLabels: {tier: prod}}, approval: {count: 1}"));
        PlanCheckout checkout = new PlanCheckout(team.git, folder);
        String[] flags = {"--live", "--source=" + team.namespace + "/app", "--kubeconfig=" + rig.sandbox.kubeconfig()};

        team.git.write("cluster/a.yaml", Team.configMap("a", "2"));
        assertThat(findings(checkout.json(1, flags)))
                .singleElement()
                .asString()
                .startsWith("held app: ")
                .contains("freeze", "closed until 2999");
        team.git.delete("cluster/b.yaml");
        assertThat(checkout.text(1, flags))
                .containsSubsequence(
                        "Held by a gate:", "freeze", "deletes", "needs 1 approval", "1 unit would be held");
    }

    @Test
    void aReleaseIsComparedWithAFileAndWithALocalChart(Rig rig, Team team) throws Exception {
        GitChart chart = new GitChart(team, Map.of("map.yaml", Team.configMap("map", "{{ .Values.key }}")));
        chart.release("values: {key: one}");
        chart.awaitReady();
        assertThat(diff(rig, team, 0)).isEmpty();

        Path file = Files.writeString(
                folder.resolve("release.yaml"),
                "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app}, spec: {interval: 1h, chart: {spec: {chart: ., sourceRef: {kind: GitRepository, name: app}}}, values: {key: two}}}");
        assertThat(diff(rig, team, 1, "--helmrelease-file=" + file).lines())
                .containsExactly(
                        "► Helm would upgrade the release: its values differ",
                        "► ConfigMap/" + team.namespace + "/map would be written: data.key");

        team.git.write("templates/map.yaml", Team.configMap("renamed", "1"));
        assertThat(diff(rig, team, 1, "--path=.")).contains("/map would be deleted", "/renamed would be created");
        assertThat(team.value("map")).isEqualTo("one");
    }

    private String diff(Rig rig, Team team, int exitCode, String... flags) throws Exception {
        Launched diff = new PlanCheckout(team.git, folder)
                .millrace(Stream.concat(
                                Stream.of(
                                        "diff",
                                        "helmrelease",
                                        "app",
                                        "-n",
                                        team.namespace,
                                        "--kubeconfig=" + rig.sandbox.kubeconfig()),
                                Stream.of(flags))
                        .toArray(String[]::new));
        assertThat(diff.exitCode())
                .as("the exit code, after: %s%s", diff.out(), diff.err())
                .isEqualTo(exitCode);
        return diff.out();
    }
}
