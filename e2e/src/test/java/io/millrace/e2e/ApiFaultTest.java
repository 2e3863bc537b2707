package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The API server fails every replica, while the test itself still reaches it. */
@Tag("faults")
@ExtendWith(Replicas.Shared.class)
class ApiFaultTest {
    private static final Map<String, String> FILES = Map.of(
            "edited.yaml",
            configMap("edited", "1"),
            "kept.yaml",
            configMap("kept", "1"),
            "removed.yaml",
            configMap("removed", "1"));

    /** 0 stands for no answer. With 410, no watch can go on from where it was once the server is back. */
    @ParameterizedTest
    @ValueSource(ints = {0, 429, 500, 410})
    void nothingIsDeletedAndDriftThatWasMissedIsCorrected(int status, Replicas replicas) throws Exception {
        Team team = replicas.deployed(FILES, "");
        String uid = team.text("ConfigMap", "kept", "/metadata/uid");
        Set<String> deletes = ConcurrentHashMap.newKeySet();
        for (Replica replica : replicas.all()) {
            replica.api.fault = call -> status == 0 || call.answer(status == 410 ? 503 : status);
            replica.api.cut();
        }
        for (Replica replica : replicas.running("reconciler")) {
            eventually(
                    () -> assertThat(replica.get("/readyz")).startsWith("503").contains("is the API server up?"));
        }

        team.edit("ConfigMap", "edited", "by-hand", "{data: {key: '2'}}");
        team.delete("ConfigMap", "removed");
        Set<String> expired = ConcurrentHashMap.newKeySet();
        for (Replica replica : replicas.all()) {
            replica.api.fault = call -> {
                if (call.writesIn(team.namespace) && call.line().startsWith("DELETE")) {
                    deletes.add(call.line());
                }
                if (status == 410
                        && call.line().contains("watch=true")
                        && expired.add(replica + call.line().replaceFirst("\\?.*", ""))) {
                    call.rewrite("resourceVersion=[0-9]+", "resourceVersion=1");
                }
                return false;
            };
        }

        eventually(
                () -> assertThat(new Invariants(team).contents()).containsExactly("edited=1", "kept=1", "removed=1"));
        team.git.write("edited.yaml", configMap("edited", "3"));
        team.awaitAlert("ReconciliationSucceeded", team.push("Next"));
        Invariants.await(team);
        assertThat(team.text("ConfigMap", "kept", "/metadata/uid")).isEqualTo(uid);
        assertThat(deletes).isEmpty();
        assertThat(expired.isEmpty()).isEqualTo(status != 410);
    }

    @ParameterizedTest
    @ValueSource(ints = {429, 500, 410})
    void objectsThatCannotBeReadAreNeitherPrunedNorForgotten(int status, Replicas replicas) throws Exception {
        Team team = replicas.deployed(FILES, "retryInterval: 1s");
        replicas.inject(
                "reconciler",
                call -> call.line().contains("/" + team.namespace + "/configmaps/") && call.answer(status));

        team.git.delete("removed.yaml");
        String revision = team.push("Remove one");
        team.awaitFailure("Kustomization", "app", "", "HTTP " + status);

        assertThat(new Invariants(team).contents()).hasSize(3);
        assertThat(team.get("Kustomization", "app").at("/status/inventory/entries"))
                .hasSize(3);
        replicas.inject("reconciler", ApiRelay.Fault.NONE);
        team.awaitReady("app", revision);
        assertThat(new Invariants(team).contents()).containsExactly("edited=1", "kept=1");
        Invariants.await(team);
    }

    @Test
    void aWriteAndADeleteThatLandWithNoAnswerAreRecorded(Replicas replicas) throws Exception {
        Team team = replicas.deployed(FILES, "");
        replicas.inject(
                "reconciler",
                call -> call.writesIn(team.namespace)
                        && call.line().contains("/configmaps/")
                        && !call.land().isEmpty()
                        && call.answer(504));

        team.git.write("edited.yaml", configMap("edited", "2")).delete("removed.yaml");
        team.awaitReady("app", team.push("Edit and remove"));
        replicas.inject("reconciler", ApiRelay.Fault.NONE);

        eventually(() -> assertThat(team.changes()).contains("CONFIGURED edited", "DELETED removed"));
    }
}
