package io.millrace.platform.fields;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.rules.Health;
import io.millrace.platform.text.Json;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class UnprovenTest {
    private static final String IMAGE =
            "{'f:spec': {'f:template': {'f:spec': {'f:containers': {'k:{}': {'f:image': {}}}}}}}";
    private static final Kustomization UNIT = Json.parse("{\"spec\": {}}", Kustomization.class);

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
        app:2 | 1 | kube-controller-manager | {'f:spec': {'f:replicas': {}}} | true
        app:2 | 3 | kubectl | {'f:spec': {'f:replicas': {}}} | true
        app:2 | 1 | kubectl-rollout | {'f:spec': {'f:template': {'f:metadata': {'f:annotations': {}}}}} | true
        app:2 | 0 | flagger | {'f:spec': {'f:replicas': {}}} | true
        app:1 | 1 | anybody | {} | false
        app:2 | 1 | kubectl-set | {'f:spec': {'f:template': {'f:spec': {'f:containers': {'k:{}': {'f:env': {}}}}}}} | false
        """)
    void onlyTheAppliedFormCanPass(String image, int replicas, String manager, String fields, boolean passes)
            throws Exception {
        JsonNode applied = deployment("app:2", 1, "nobody", "{}");
        Unproven unproven = new Unproven(Map.of(Unproven.nameOf(ObjectId.of(applied)), Unproven.formOf(applied, UNIT)));

        assertThat(unproven.judge(deployment(image, replicas, manager, fields), UNIT, Health.current(""), null)
                                .status()
                        == Health.Status.CURRENT)
                .isEqualTo(passes);
    }

    private static JsonNode deployment(String image, int replicas, String manager, String fields) {
        return Json.parse("""
            {'apiVersion': 'apps/v1', 'kind': 'Deployment', 'spec': {'replicas': %d, 'template': {'spec': {'containers': [{'image': '%s'}]}}},
             'metadata': {'name': 'web', 'managedFields': [{'manager': 'kustomize-controller', 'fieldsV1': %s}, {'manager': '%s', 'fieldsV1': %s}]}}
            """.formatted(replicas, image, IMAGE, manager, fields).replace('\'', '"'));
    }
}
