package io.millrace.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** The web app in {@code src/test/sample}, which is laid out as a team would lay out its repository. */
@OnRig
class SampleAppTest {
    private static final Path SAMPLE = Launched.ROOT.resolve("e2e/src/test/sample");

    @Test
    void anOverlayOnABaseBecomesReady(Team team) throws Exception {
        copySample(team);

        team.deploy("path: ./catalog/overlays/production, wait: true");

        JsonNode catalog = team.get("Deployment", "catalog");
        JsonNode container = catalog.at("/spec/template/spec/containers/0");
        assertThat(inventory(team)).hasSize(5);
        assertThat(catalog.at("/status/readyReplicas").asInt()).isPositive();
        assertThat(Json.text(container, "/image")).isEqualTo("example.com/library/catalog:2.4.1");
        assertThat(Json.text(container, "/resources/limits/memory")).isEqualTo("1Gi");
        assertThat(team.get("ConfigMap", Json.text(container, "/envFrom/0/configMapRef/name"))
                        .path("data"))
                .hasToString("{\"LOG_LEVEL\":\"warn\",\"PAGE_SIZE\":\"25\"}");
    }

    @Test
    void aTreeOfPlainManifestsIsAppliedWithItsNamespace(Team team) throws Exception {
        copySample(team);

        team.deploy("path: ./lending, targetNamespace: ''");

        List<ObjectId> objects = List.of(
                ObjectId.of("v1", "Namespace", "", "lending"),
                ObjectId.of("v1", "ServiceAccount", "lending", "loans"),
                ObjectId.of("rbac.authorization.k8s.io/v1", "Role", "lending", "leader-election"),
                ObjectId.of("rbac.authorization.k8s.io/v1", "RoleBinding", "lending", "leader-election"),
                ObjectId.of("apps/v1", "Deployment", "lending", "desk"),
                ObjectId.of("apps/v1", "Deployment", "lending", "loans"),
                ObjectId.of("v1", "Service", "lending", "desk"),
                ObjectId.of("v1", "Service", "lending", "loans"),
                ObjectId.of("autoscaling/v2", "HorizontalPodAutoscaler", "lending", "desk"),
                ObjectId.of("autoscaling/v2", "HorizontalPodAutoscaler", "lending", "loans"));
        assertThat(inventory(team))
                .hasSameElementsAs(objects.stream().map(ObjectId::inventoryId).toList());
        for (ObjectId object : objects) {
            assertThat(team.api.get(object)).as("%s", object).isPresent();
        }
    }

    private static List<String> inventory(Team team) throws Exception {
        return team.get("Kustomization", "app").at("/status/inventory/entries").findValuesAsString("id");
    }

    private static void copySample(Team team) throws IOException {
        try (Stream<Path> files = Files.walk(SAMPLE)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                team.git.write(SAMPLE.relativize(file).toString(), Files.readString(file));
            }
        }
    }
}
