package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.events.UnitChanged;
import io.millrace.platform.resource.ObjectId;
import io.millrace.schemas.Event;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Nothing is deleted by mistake. */
@OnRig
class PruneTest {
    @Test
    void onlyWhatIsStillTheUnitsAndNotProtectedIsDeleted(Team team) throws Exception {
        for (String name : List.of("plain", "protected", "taken")) {
            team.git.write("deploy/" + name + ".yaml", configMap(name, "1"));
        }
        team.git.write("deploy/README.md", "");
        team.apply(configMap("stranger", "1"));
        team.deploy("path: deploy");
        // Otherwise the change of its owner label would be corrected at once.
        team.unit("app", "path: deploy, suspend: true");
        eventually(() -> assertThat(team.events(UnitChanged.class)).hasSize(2));
        team.apply(
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: protected, annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}}}");
        team.apply(
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: taken, labels: {kustomize.toolkit.fluxcd.io/name: other}}}");

        String empty = team.git.delete("deploy").write("deploy/README.md", "").commit("Remove all");
        team.awaitAlert("NewArtifact", empty);
        team.unit("app", "millrace.io/prune-limit: 100%", "path: deploy");
        team.awaitReady("app", empty);

        assertThat(team.find("ConfigMap", "plain")).isEmpty();
        for (String name : List.of("protected", "taken", "stranger")) {
            assertThat(team.value(name)).isEqualTo("1");
        }
        eventually(() -> assertThat(team.changes()).endsWith("ORPHANED taken", "ORPHANED protected", "DELETED plain"));
    }

    @Test
    void anObjectThatCannotBeDeletedStaysInTheInventoryAndKeepsNoOther(Team team) throws Exception {
        team.git
                .write("maps.yaml", configMap("a", "1") + "---\n" + configMap("guarded", "1"))
                .write("stays.yaml", configMap("stays", "1"));
        team.deploy("retryInterval: 1s");
        String policy = "{apiVersion: admissionregistration.k8s.io/v1, kind: %s, metadata: {name: guard}, spec: {%s}}";
        team.apply(
                policy.formatted(
                        "ValidatingAdmissionPolicy",
                        "validations: [{expression: 'false'}], matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], resources: [configmaps], resourceNames: [guarded], operations: [UPDATE, DELETE]}]}"));
        team.apply(
                policy.formatted("ValidatingAdmissionPolicyBinding", "policyName: guard, validationActions: [Deny]"));
        eventually(() ->
                assertThatThrownBy(() -> team.apply(configMap("guarded", "1"))).hasMessageContaining("denied"));

        String revision = team.git.delete("maps.yaml").commit("Remove both");

        team.awaitFailure("Kustomization", "app", "PruneFailed", "guarded delete failed");
        assertThat(team.find("ConfigMap", "a")).isEmpty();
        team.api.delete(team.api
                .get(ObjectId.of("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", "", "guard"))
                .orElseThrow());
        team.awaitReady("app", revision);
        assertThat(team.find("ConfigMap", "guarded")).isEmpty();
    }

    @Test
    void deletingTheSourceDeletesNothing(Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "1"));
        team.deploy("");

        team.delete("GitRepository", "app");

        team.awaitFailure(
                "Kustomization",
                "app",
                "ArtifactFailed",
                "Source 'GitRepository/" + team.namespace + "/app' not found");
        eventually(() -> assertThat(team.events()).map(Event::type).contains("SourceRemoved", "RunBlocked"));
        assertThat(team.value("a")).isEqualTo("1");
    }
}
