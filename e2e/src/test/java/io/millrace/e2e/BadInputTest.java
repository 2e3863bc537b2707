package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.events.DeliveryAbandoned;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.Ports;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Bad input gives Ready=False with its cause and a failure event. Nothing is pruned, and other units carry on. */
@OnRig
class BadInputTest {
    @Test
    void anUnreachableRepository(Rig rig, Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", "1"));
        String revision = team.deploy("");
        String dead = rig.ports.url(Ports.Use.DEMO_GIT);

        team.source(dead + "/app");

        team.awaitFailure("GitRepository", "app", "GitOperationFailed", dead + "/***");
        assertThat(Json.text(team.awaitAlert("GitOperationFailed", ""), "/message"))
                .contains(dead + "/***");
        team.awaitReady("app", revision);
        assertThat(team.value("a")).isEqualTo("1");

        team.source();
        eventually(() -> assertThat(team.events().stream().filter(event -> event.topic() == Topic.REVISIONS))
                .map(Event::type)
                .containsExactly(
                        "RevisionChanged", "SourceChanged", "SourceFailed", "SourceChanged", "SourceRecovered"));
    }

    @Test
    void aRepositoryThatWasNeverReachedBlocksItsUnitWithTheCause(Team team) throws Exception {
        team.source();
        team.unit("app", "");

        team.awaitFailure("Kustomization", "app", "ArtifactFailed", "couldn't find remote ref \"refs/heads/main\"");
        team.awaitReady("app", team.git.write("a.yaml", configMap("a", "1")).commit("First"));
    }

    @Test
    void aMissingPath(Team team) throws Exception {
        team.git.write("deploy/a.yaml", configMap("a", "1"));
        team.deploy("path: ./deploy");

        String moved = team.git
                .delete("deploy")
                .write("moved/a.yaml", configMap("a", "1"))
                .commit("Move");

        team.awaitFailure("Kustomization", "app", "ArtifactFailed", "kustomization path not found: ./deploy");
        team.awaitAlert("ArtifactFailed", moved);
        assertThat(team.value("a")).isEqualTo("1");
    }

    @Test
    void yamlThatDoesNotParse(Team team) throws Exception {
        team.git
                .write("one/a.yaml", configMap("a", "1"))
                .write("one/b.yaml", configMap("b", "1"))
                .write("two/c.yaml", configMap("c", "1"));
        team.deploy("path: one");
        team.unit("other", "path: two");

        String bad = team.git
                .write("one/a.yaml", configMap("a", "2") + "   indented: wrongly\n")
                .delete("one/b.yaml")
                .write("two/c.yaml", configMap("c", "2"))
                .commit("Mistype");

        team.awaitFailure("Kustomization", "app", "BuildFailed", "one/a.yaml: line 7: ");
        team.awaitReady("other", bad);
        assertThat(Json.text(team.awaitAlert("BuildFailed", bad), "/message")).contains("one/a.yaml: line 7: ");
        assertThat(List.of(team.value("a"), team.value("b"), team.value("c"))).containsExactly("1", "1", "2");
        team.awaitReady("app", team.git.write("one/a.yaml", configMap("a", "2")).commit("Mend"));
        assertThat(team.find("ConfigMap", "b")).isEmpty();
    }

    @Test
    void objectsThatTheClusterRefusesAreAllNamedAndTheirStageIsNotWritten(Team team) throws Exception {
        team.git
                .write(
                        "a.yaml",
                        configMap("a", "1") + "---\n" + configMap("Bad_One", "1")
                                + "---\n{apiVersion: example.com/v1, kind: Unknown, metadata: {name: two}}")
                .commit("First");
        team.source();
        team.unit("app", "");

        team.awaitFailure(
                "Kustomization",
                "app",
                "ReconciliationFailed",
                "Bad_One dry-run failed",
                "no matches for kind \"Unknown\"");
        assertThat(team.find("ConfigMap", "a")).isEmpty();
    }

    @Test
    void aCrdThatMadeItsResourcesUnreadableCanBeReverted(Rig rig, Team team) throws Exception {
        String crd = """
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: gadgets.example.com}
        spec:
          group: example.com
          scope: Namespaced
          names: {kind: Gadget, plural: gadgets}
          conversion: %s
          versions:
          - {name: v1, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
          - {name: v2, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
        """;
        String dead = "https://" + rig.ports.address(Ports.Use.DEMO_GIT);
        team.git
                .write("crd.yaml", crd.formatted("{strategy: None}"))
                .write("a.yaml", "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: one}}");
        team.deploy("");
        team.git
                .write(
                        "crd.yaml",
                        crd.formatted(
                                "{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: '"
                                        + dead + "'}}}"))
                .commit("Convert");
        eventually(() -> assertThatThrownBy(
                        () -> team.api.get(ObjectId.of("example.com/v1", "Gadget", team.namespace, "one")))
                .hasMessageContaining("conversion webhook"));

        team.awaitReady(
                "app",
                team.git.write("crd.yaml", crd.formatted("{strategy: None}")).commit("Revert"));
    }

    @Test
    void aFieldThatIsNotImplementedStallsTheUnit(Team team) throws Exception {
        String revision = team.git.write("a.yaml", configMap("a", "1")).commit("First");
        team.source();
        team.unit("app", "fieldOfTomorrow: true");

        team.awaitFailure("Kustomization", "app", "Unsupported", "spec.fieldOfTomorrow");
        assertThat(team.get("Kustomization", "app").at("/status/conditions").findValuesAsString("type"))
                .contains("Stalled");
        assertThat(team.find("ConfigMap", "a")).isEmpty();
        team.unit("app", "");
        team.awaitReady("app", revision);
    }

    @Test
    void aWebhookThatRefusesAnAlertLeavesARecord(Team team) throws Exception {
        team.webhookStatus.set(403);
        team.git.commit("First");
        team.source();

        eventually(() -> assertThat(team.events(DeliveryAbandoned.class))
                .map(end -> end.getReason() + " " + end.getLastAnswer())
                .containsExactly("Refused HTTP 403"));
    }
}
