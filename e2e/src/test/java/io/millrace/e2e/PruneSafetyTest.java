package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static io.millrace.e2e.Team.deployment;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.events.RunBlocked;
import io.millrace.platform.resource.ObjectId;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

/** Moves, limits and deletion policies. */
@OnRig
@Slow
class PruneSafetyTest {
    @Test
    void anObjectThatMovesToAnotherUnitKeepsItsUidEvenIfThatUnitIsLate(Team team) throws Exception {
        team.git
                .write("a/moves.yaml", configMap("moves", "1"))
                .write("a/goes.yaml", configMap("goes", "1"))
                .write("a/stays.yaml", configMap("stays", "1"))
                .write("b/.keep", "")
                .write("c/.keep", "");
        String first = team.deploy("path: a");
        team.apply(configMap("gate", ""));
        team.unit("b", "millrace.io/depends-on: ConfigMap/gate", "path: b");
        team.unit("dependent", "path: c, dependsOn: [{name: app}]");
        team.awaitReady("b", first);
        team.awaitReady("dependent", first);
        String uid = team.text("ConfigMap", "moves", "/metadata/uid");
        team.delete("ConfigMap", "gate");
        String second = team.git
                .delete("a/moves.yaml")
                .delete("a/goes.yaml")
                .write("b/moves.yaml", configMap("moves", "2"))
                .commit("Move");
        eventually(() -> assertThat(team.events(RunBlocked.class))
                .map(RunBlocked::getMessage)
                .anyMatch(message -> message.matches("Pruning waits [^/]*/[^/]*/b")));
        assertThat(team.value("goes")).isEqualTo("1");
        team.apply(configMap("gate", ""));
        team.awaitReady("dependent", second);
        assertThat(team.text("ConfigMap", "moves", "/metadata/uid")).isEqualTo(uid);
        assertThat(team.value("moves")).isEqualTo("2");
        assertThat(team.find("ConfigMap", "goes")).isEmpty();
    }

    @Test
    void aNamespaceThatCameWithAnInvalidDeploymentIsPrunedByTheRevert(Team team) throws Exception {
        team.git.write(
                "stays.yaml",
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: stays, namespace: " + team.namespace + "}}");
        team.deploy("targetNamespace: ''");
        String name = team.namespace + "-new";
        team.git
                .write(
                        "new.yaml",
                        "{apiVersion: v1, kind: Namespace, metadata: {name: %1$s}}\n---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, namespace: %1$s}}"
                                .formatted(name))
                .commit("Add");
        team.awaitFailure("Kustomization", "app", "ReconciliationFailed", "Deployment/" + name + "/a dry-run failed");
        ObjectId namespace = ObjectId.of("v1", "Namespace", "", name);
        assertThat(team.api.get(namespace)).isPresent();
        team.awaitReady("app", team.git.delete("new.yaml").commit("Revert"));
        assertThat(team.api.get(namespace).filter(live -> !live.path("metadata").has("deletionTimestamp")))
                .isEmpty();
    }

    @Test
    void aBuildThatTurnsEmptyIsHeldUntilThatRevisionIsApproved(Team team) throws Exception {
        String first = team.git
                .write("a.yaml", configMap("a", "1"))
                .write("b.yaml", configMap("b", "1"))
                .commit("First");
        team.source();
        team.unit("app", "millrace.io/prune-limit: 50%", "");
        team.awaitReady("app", first);
        String empty = team.git.write("kustomization.yaml", "resources: []").commit("Oops");
        team.awaitFailure("Kustomization", "app", "PruneHeld", "2 of 2", "millrace.io/approve-prune=" + empty);
        eventually(() -> assertThat(team.alerts("PruneHeld"))
                .singleElement()
                .asString()
                .contains("ConfigMap/" + team.namespace + "/a", "ConfigMap/" + team.namespace + "/b"));
        approve(team, "app", first);
        team.reconcile("app");
        assertThat(team.value("a")).isEqualTo("1");
        approve(team, "app", empty);
        team.awaitReady("app", empty);
        assertThat(team.find("ConfigMap", "a")).isEmpty();
        eventually(
                () -> assertThat(team.text("Kustomization", "app", "/metadata/annotations/millrace.io~1approve-prune"))
                        .isEmpty());
        assertThat(team.alerts("PruneHeld")).hasSize(1);
    }

    @Test
    void aRenamedUnitIsHeldUntilItsSuccessorHasItsObjectsOrItIsApproved(Team team) throws Exception {
        String revision = team.git
                .write("kept/a.yaml", configMap("a", "1"))
                .write("b.yaml", configMap("b", "1"))
                .commit("First");
        team.source();
        team.unit("old", "millrace.io/prune-limit: '0'", "");
        team.awaitReady("old", revision);
        String uid = team.text("ConfigMap", "a", "/metadata/uid");
        team.delete("Kustomization", "old");
        team.awaitFailure("Kustomization", "old", "PruneHeld", "2 of 2");
        team.unit("new", "path: kept");
        team.awaitFailure("Kustomization", "old", "PruneHeld", "delete 1 of", "/b");
        approve(team, "old", revision);
        eventually(() -> assertThat(team.find("Kustomization", "old")).isEmpty());
        assertThat(team.text("ConfigMap", "a", "/metadata/uid")).isEqualTo(uid);
        assertThat(team.find("ConfigMap", "b")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"Orphan, true, true", "Delete, false, false", "MirrorPrune, false, true"})
    void theDeletionPolicyComesBeforePrune(String policy, boolean prune, boolean stays, Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "1"));
        team.deploy("deletionPolicy: " + policy + ", prune: " + prune);
        team.delete("Kustomization", "app");
        eventually(() -> assertThat(team.find("Kustomization", "app")).isEmpty());
        assertThat(team.find("ConfigMap", "a").isPresent()).isEqualTo(stays);
    }

    @Test
    void aUnitCanWaitUntilItsObjectsAreGone(Team team) throws Exception {
        team.git.write(
                "a.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, finalizers: [example.com/slow]}}");
        team.deploy("deletionPolicy: WaitForTermination");
        team.delete("Kustomization", "app");
        eventually(() -> assertThat(team.changes()).endsWith("DELETED a"));
        await().during(Duration.ofSeconds(1))
                .until(() -> team.find("Kustomization", "app").isPresent());
        team.edit("ConfigMap", "a", "operator", "{metadata: {finalizers: null}}");
        eventually(() -> assertThat(team.find("Kustomization", "app")).isEmpty());
    }

    @Test
    void forceReplacesOnlyForAnImmutableFieldAndOnlyWithAValidObject(Team team) throws Exception {
        String service = "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {%s ports: [{port: %d}]}}";
        team.git.write("service.yaml", service.formatted("", 80)).write("web.yaml", deployment("1"));
        team.deploy("");
        JsonNode live = team.get("Service", "web");
        String uid = team.text("Deployment", "web", "/metadata/uid");
        String relabelled = team.git
                .write("web.yaml", deployment("1").replace("app: web", "app: other"))
                .commit("Relabel");
        team.awaitFailure("Kustomization", "app", "ReconciliationFailed", "field is immutable");
        team.unit("app", "force: true");
        team.awaitReady("app", relabelled);
        assertThat(team.text("Deployment", "web", "/metadata/uid")).isNotEqualTo(uid);
        team.git.write("service.yaml", service.formatted("", 99_999)).commit("Bad port");
        team.awaitFailure(
                "Kustomization",
                "app",
                "ReconciliationFailed",
                "Service/" + team.namespace + "/web dry-run failed",
                "99999");
        team.git
                .write("service.yaml", service.formatted("clusterIP: 10.96.200.200,", 88_888))
                .commit("Bad port and a new address");
        team.awaitFailure("Kustomization", "app", "ReconciliationFailed", "88888");
        assertThat(team.get("Service", "web")).isEqualTo(live);
    }

    private static void approve(Team team, String unit, String revision) throws Exception {
        team.edit(
                "Kustomization",
                unit,
                "kubectl-annotate",
                "{metadata: {annotations: {millrace.io/approve-prune: '" + revision + "'}}}");
    }
}
