package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.EventReceived;
import io.millrace.events.RunFinished;
import io.millrace.events.SourceFailed;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.Ports;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What takes the place of Flux's source-watcher, and what its other controllers need. */
@OnRig
class BesideFluxTest {
    private static final String GENERATOR = "source.extensions.fluxcd.io/v1beta1";

    @Test
    void aGeneratorFeedsOnlyTheUnitsWhoseFilesChangeAndAFailureKeepsTheLastArtifact(Team team) throws Exception {
        team.git
                .write("apps/one/a.yaml", Team.configMap("a", "1"))
                .write("apps/two/b.yaml", Team.configMap("b", "1"))
                .commit("First");
        team.source();
        generator(team, "**");
        team.unit("one", "sourceRef: {kind: ExternalArtifact, name: one}");
        eventually(() -> assertThat(team.ready("Kustomization", "one")).contains("Applied revision: latest@sha256:"));
        eventually(() -> assertThat(artifact(team, "two")
                        .orElseThrow()
                        .at("/metadata/labels/app")
                        .asString())
                .isEqualTo("two"));

        team.git.write("apps/two/b.yaml", Team.configMap("b", "2")).commit("Change the other");
        team.git.write("apps/one/a.yaml", "broken: [").commit("Break it");
        eventually(() -> assertThat(team.events(RunFinished.class))
                .last()
                .extracting(run -> run.getCause().getCommits())
                .asString()
                .contains("Break it")
                .doesNotContain("Change the other"));
        assertThat(team.events())
                .filteredOn(event -> event.key().toString().equals("ExternalArtifact/" + team.namespace + "/one"))
                .hasSize(2)
                .last()
                .extracting(Event::causedBy)
                .asString()
                .startsWith(team.uid("GitRepository", "app"));

        generator(team, "absent/**");
        eventually(() -> assertThat(team.events(SourceFailed.class))
                .last()
                .asString()
                .contains("BuildFailed", "no files match"));
        assertThat(artifact(team, "two")
                        .orElseThrow()
                        .at("/status/artifact/revision")
                        .isString())
                .isTrue();

        team.git.delete("apps/two/b.yaml").commit("Remove the other");
        generator(team, "**");
        eventually(() -> assertThat(artifact(team, "two")).isEmpty());
        team.git.write("apps/_template/c.yaml", "").commit("Add a template");
        eventually(() -> assertThat(team.events(SourceFailed.class))
                .last()
                .extracting(failed -> String.valueOf(failed.getCause()))
                .asString()
                .contains("of GitRepository/"));
        ObjectId generator = ObjectId.of(GENERATOR, "ArtifactGenerator", team.namespace, "split");
        team.api.deleteAsItIs(team.api.get(generator).orElseThrow());
        eventually(() -> assertThat(team.api.get(generator)).isEmpty());
        assertThat(artifact(team, "one")).isEmpty();
        assertThat(team.value("a")).isEqualTo("1");
    }

    @Test
    void aPostedEventReachesItsAlertOnce(Rig rig, Team team) throws Exception {
        team.apply(
                "{apiVersion: notification.toolkit.fluxcd.io/v1beta3, kind: Alert, metadata: {name: all}, spec: {providerRef: {name: hook}, eventMetadata: {env: prod}, eventSources: [{kind: GitRepository, name: '*'}, {kind: ImagePolicy, name: '*'}]}}");
        team.source(team.webhookUrl().replaceFirst(":[0-9]+", ":1"));
        eventually(() -> assertThat(team.alerts("GitOperationFailed")).isNotEmpty());
        assertThat(rig.get("source-watcher", "/metrics"))
                .contains("gotk_reconcile_condition{kind=\"GitRepository\",name=\"app\",namespace=\"" + team.namespace
                        + "\",status=\"False\",type=\"Ready\"} 1");

        String event = Json.write(Map.of(
                "involvedObject",
                Map.of(
                        "apiVersion",
                        "image.toolkit.fluxcd.io/v1",
                        "kind",
                        "ImagePolicy",
                        "namespace",
                        team.namespace,
                        "name",
                        "web"),
                "severity",
                "info",
                "timestamp",
                "0001-01-01T00:00:00Z",
                "reason",
                "Succeeded",
                "message",
                "a new tag",
                "reportingController",
                "image-reflector-controller",
                "metadata",
                Map.of(
                        "image.toolkit.fluxcd.io/revision",
                        "1.2",
                        "image.toolkit.fluxcd.io/digest",
                        "x",
                        "event.toolkit.fluxcd.io/env",
                        "annotated",
                        "other.example.com/key",
                        "y")));
        assertThat(List.of(post(rig, event), post(rig, event), post(rig, "{"), post(rig, "{}")))
                .containsExactly(202, 429, 400, 400);
        JsonNode alert = team.awaitAlert("Succeeded", "1.2");
        assertThat(alert.path("metadata")).isEqualTo(Json.tree(Map.of("env", "prod", "revision", "1.2")));
        assertThat(Json.text(alert, "/reportingController")).isEqualTo("image-reflector-controller");
        eventually(() -> assertThat(team.events(EventReceived.class)).hasSize(1));
    }

    private static int post(Rig rig, String body) throws IOException {
        HttpURLConnection connection = (HttpURLConnection)
                URI.create(rig.ports.url(Ports.Use.EVENTS)).toURL().openConnection(Proxy.NO_PROXY);
        connection.setDoOutput(true);
        connection.getOutputStream().write(body.getBytes(UTF_8));
        return connection.getResponseCode();
    }

    private static void generator(Team team, String pattern) throws Exception {
        team.apply(
                "{apiVersion: %s, kind: ArtifactGenerator, metadata: {name: split}, spec: {sources: [{alias: repo, kind: GitRepository, name: app}], pathPattern: '@repo/apps/{app}', artifacts: [{name: '{app}', copy: [{from: '@repo/apps/{app}/%s', to: '@artifact/'}]}]}}"
                        .formatted(GENERATOR, pattern));
    }

    private static Optional<JsonNode> artifact(Team team, String name) throws Exception {
        return team.api.get(ObjectId.of("source.toolkit.fluxcd.io/v1", "ExternalArtifact", team.namespace, name));
    }
}
