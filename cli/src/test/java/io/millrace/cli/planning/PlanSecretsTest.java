package io.millrace.cli.planning;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import io.millrace.reconciler.RenderChanges;
import java.util.Base64;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What a plan shows in the place of secret values. */
class PlanSecretsTest {
    private final Placeholders placeholders = new Placeholders();

    @Test
    void aPlaceholderDependsOnItsHolderAndKeyAndNotOnItsValue() {
        String one = placeholders.value(secret("one", "A", "x"), "A");
        assertThat(List.of(
                        one,
                        placeholders.value(secret("one", "B", "x"), "B"),
                        placeholders.value(secret("two", "A", "x"), "A")))
                .doesNotHaveDuplicates()
                .allMatch(text -> text.matches("value-of-a-secret-[0-9a-f]{7}"));
        assertThat(new Placeholders().value(secret("one", "A", "y"), "A")).isEqualTo(one);

        placeholders.endBase();
        assertThat(placeholders.value(secret("one-7g2hk5m9bt", "A", "x"), "A")).isEqualTo(one);
        assertThat(placeholders.value(secret("one", "A", "y"), "A")).isEqualTo("new-" + one);
    }

    @Test
    void aSecretNumberStaysANumber() {
        JsonNode values = placeholders
                .values(secret("v", "k", "{port: 5432, sealed: 'ENC[AES256_GCM,data:x,type:int]', text: '1'}"), "k")
                .orElseThrow();
        assertThat(values.path("port").intValue()).isBetween(60_000, 64_999);
        assertThat(values.path("sealed").isInt()).isTrue();
        assertThat(values.path("text").isString()).isTrue();
        assertThat(placeholders.scalar(secret("v", "port", "5432"), "port")).matches("6[0-4][0-9]{3}");

        placeholders.endBase();
        assertThat(placeholders
                        .values(secret("v", "k", "port: 1"), "k")
                        .orElseThrow()
                        .path("port")
                        .intValue())
                .isEqualTo(values.path("port").intValue() + 1);
    }

    @Test
    void patchesThatMaySetASecretAreWithheld() {
        String operation = "'patch': '[{op: add, path: /data/p, value: %s}]'";
        assertThat(withheld("'patches': [{'patch': '{kind: Secret, data: {p: %s}}'}]"))
                .isTrue();
        assertThat(withheld("'patches': [{'target': {'name': 's'}, " + operation + "}]"))
                .isTrue();
        assertThat(withheld("'postRenderers': [{'kustomize': {'patches': [{'target': {'kind': 'Secret'}, " + operation
                        + "}]}}]"))
                .isTrue();
        assertThat(withheld("'patches': [{'target': {'kind': 'ConfigMap'}, " + operation + "}]"))
                .isFalse();
    }

    private static boolean withheld(String spec) {
        String unit =
                ("{'apiVersion': 'kustomize.toolkit.fluxcd.io/v1', 'kind': 'Kustomization', 'metadata': {'name': 'u'}, 'spec': {"
                                + spec + "}}")
                        .replace('\'', '"');
        List<RenderChanges.Field> fields = new RenderChanges(Stream.empty())
                .between(Json.parse(unit.replace("%s", "hunter1")), Json.parse(unit.replace("%s", "hunter2")));
        assertThat(fields).hasSize(1);
        return !fields.toString().contains("hunter");
    }

    private static JsonNode secret(String name, String key, String value) {
        ObjectNode secret = Json.object().put("apiVersion", "v1").put("kind", "Secret");
        secret.putObject("metadata").put("name", name).put("namespace", "shop");
        secret.putObject("data").put(key, Base64.getEncoder().encodeToString(value.getBytes(UTF_8)));
        return secret;
    }
}
