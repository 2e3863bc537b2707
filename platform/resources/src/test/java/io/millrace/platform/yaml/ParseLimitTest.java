package io.millrace.platform.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ParseLimitTest {
    private static final String REFUSAL = "parsing would take more than the limit of 1 MiB";

    private final ParseLimit limit = new ParseLimit(1 << 20);

    static Stream<String> smallTextsThatGrow() {
        return Stream.of(
                "- {a: 1, b: x}\n".repeat(4_000),
                "[" + "{},".repeat(10_000) + "]",
                "--- a\n".repeat(25_000),
                "a: &a [" + "{},".repeat(100) + "]\nb: [" + "*a,".repeat(100) + "]",
                "a: &a " + "x".repeat(10_000) + "\nb: [" + "*a,".repeat(100) + "]",
                "%TAG !t! tag:" + "x".repeat(10_000) + "\n---\n[" + "!t!a b,".repeat(100) + "]",
                "[".repeat(150) + "a ".repeat(10_000) + "]".repeat(150));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("smallTextsThatGrow")
    void whatParsingMakesIsBounded(String yaml) {
        assertThat(yaml.length()).isLessThan(200_000);
        assertThatThrownBy(() -> YamlReader.read(yaml.getBytes(UTF_8), "f.yaml", limit))
                .hasMessageStartingWith("f.yaml: " + REFUSAL)
                .matches(error -> ((YamlException) error).decisive());
    }

    @Test
    void filesThatShareALimitCountTogether() throws YamlException {
        byte[] file = "- {a: 1, b: x}\n".repeat(2_000).getBytes(UTF_8);
        YamlReader.read(file, "first.yaml", limit);

        assertThatThrownBy(() -> YamlReader.read(file, "second.yaml", limit))
                .hasMessageStartingWith("second.yaml: " + REFUSAL);
    }

    @Test
    void jsonCountsByItsStructureAndNotByWhatItsStringsHold() {
        String dense = "[" + "{},".repeat(10_000) + "{}]";
        limit.add(ParseLimit.ofJson(Json.write(List.of("\"" + dense))));

        assertThatThrownBy(() -> limit.add(ParseLimit.ofJson(dense))).hasMessageStartingWith(REFUSAL);
    }

    /** The installed reconciler has 60% of 1 GiB as its heap. */
    @Test
    void fiveThousandDeploymentsFitTheInstalledLimit() throws YamlException {
        String deployment = """
                ---
                apiVersion: apps/v1
                kind: Deployment
                metadata:
                  name: storefront
                  namespace: shop
                  labels: {app.kubernetes.io/name: storefront, app.kubernetes.io/part-of: shop, team: web}
                spec:
                  replicas: 2
                  selector:
                    matchLabels: {app.kubernetes.io/name: storefront}
                  template:
                    metadata:
                      labels: {app.kubernetes.io/name: storefront, team: web}
                    spec:
                      serviceAccountName: storefront
                      containers:
                      - name: storefront
                        image: registry.example.com/shop/storefront:1.24.3
                        ports: [{name: http, containerPort: 8080}]
                        env: [{name: MODE, value: live}, {name: REGION, value: north}, {name: LOG, value: info}]
                        readinessProbe: {httpGet: {path: /readyz, port: http}, periodSeconds: 5}
                        livenessProbe: {httpGet: {path: /healthz, port: http}}
                        resources:
                          requests: {cpu: 100m, memory: 256Mi}
                          limits: {memory: 1Gi}
                """;

        assertThat(YamlReader.read(
                        deployment.repeat(5_000).getBytes(UTF_8), "f.yaml", new ParseLimit((590L << 20) / 8)))
                .hasSize(5_000);
    }
}
