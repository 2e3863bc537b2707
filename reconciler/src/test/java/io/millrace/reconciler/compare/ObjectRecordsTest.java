package io.millrace.reconciler.compare;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Action;
import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class ObjectRecordsTest {
    private final Mask mask = new Mask();

    @Test
    void aChangeNamesEachFieldAndTheManagerThatHadIt() {
        String deployment = """
                {'apiVersion': 'apps/v1', 'kind': 'Deployment', 'status': {'replicas': %1$s},
                 'metadata': {'name': 'web', 'resourceVersion': '%1$s', 'labels': {'a.b/c': '%1$s'}, 'managedFields': [
                   {'manager': 'kubectl-edit', 'fieldsV1': {'f:spec': {'f:containers': {'k:{\\'name\\':\\'app\\'}': {'f:image': {}}}}}}]},
                 'spec': {'containers': [{'name': 'proxy', 'image': 'proxy:1'}, {'name': 'app', 'image': 'app:%1$s'}]}}
                """;

        ObjectChanged change = change(deployment.formatted(1), deployment.formatted(2), Optional.empty());

        assertThat(change.getImages()).containsExactly("proxy:1", "app:2");
        assertThat(change.getFields())
                .containsExactly(
                        new FieldChange("metadata.labels[\"a.b/c\"]", "\"1\"", "\"2\"", false, false, null),
                        new FieldChange(
                                "spec.containers[name=app].image",
                                "\"app:1\"",
                                "\"app:2\"",
                                false,
                                false,
                                "kubectl-edit"));
    }

    @Test
    void theRolloutNumberThatKubernetesWritesIsNobodysChange() {
        String deployment =
                "{'apiVersion': 'apps/v1', 'kind': 'Deployment', 'spec': {'replicas': %1$s}, 'metadata': {'name': 'web', 'annotations': {'deployment.kubernetes.io/revision': '%1$s'}}}";

        assertThat(change(deployment.formatted(1), deployment.formatted(2), Optional.empty())
                        .getFields())
                .map(FieldChange::getPath)
                .containsExactly("spec.replicas");
    }

    @Test
    void aSecretsValuesAreWithheldAndItsDigestIsKeyed() {
        String secret = "{'apiVersion': 'v1', 'kind': 'Secret', 'metadata': {'name': 's'}, 'data': {'pin': '%s'}}";
        String before = secret.formatted("MQ==");
        String after = secret.formatted("Mg==");

        assertThat(change(before, after, Optional.empty()).getFields())
                .containsExactly(new FieldChange("data.pin", null, null, true, false, null));
        assertThat(change(before, after, Optional.empty()).getContentDigest()).isNull();
        assertThat(change(before, after, Optional.of("one")).getContentDigest())
                .startsWith("hmac-sha256:")
                .isNotEqualTo(change(before, after, Optional.of("two")).getContentDigest());
    }

    @Test
    void aSecretValueIsWithheldInOtherObjectsToo() {
        mask.add("hunter2");

        assertThat(change(map("'url': 'db'"), map("'url': 'user:hunter2@db'"), Optional.empty())
                        .toString())
                .contains("data.url")
                .doesNotContain("hunter2");
    }

    @Test
    void theLargestChangeStaysFarBelowKafkasLimit() {
        UnaryOperator<String> data = value -> map(IntStream.range(0, 300)
                .mapToObj(i -> "'" + i + "k".repeat(2_000) + "': '" + value.repeat(2_000) + "'")
                .collect(joining(",")));

        ObjectChanged change = change(data.apply("€"), data.apply("é"), Optional.empty());

        assertThat(change.getTruncated()).isTrue();
        assertThat(change.getFields()).hasSize(100).allMatch(FieldChange::getTruncated);
        assertThat(change.toString().getBytes(UTF_8).length).isLessThan(500_000);
    }

    private static String map(String data) {
        return "{'apiVersion': 'v1', 'kind': 'ConfigMap', 'metadata': {'name': 'a'}, 'data': {" + data + "}}";
    }

    private ObjectChanged change(String before, String after, Optional<String> key) {
        JsonNode live = Json.parse(after.replace('\'', '"'));
        mask.disclosure().learn(List.of(Json.parse(before.replace('\'', '"')), live), Set.of());
        return new ObjectRecords("u.1", mask, key)
                .present(Action.CONFIGURED, live, Optional.of(Json.parse(before.replace('\'', '"'))), live);
    }
}
