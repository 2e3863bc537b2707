package io.millrace.platform.rules;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import java.io.InputStream;
import java.time.Instant;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

class HealthRulesTest {
    private static final Instant NOW = Instant.parse("2026-01-06T10:00:00Z");

    static Stream<Arguments> fixtures() throws Exception {
        try (InputStream in = HealthRulesTest.class.getResourceAsStream("/health.yaml")) {
            return YamlReader.read(in.readAllBytes(), "health.yaml").stream()
                    .map(document -> Arguments.of(
                            Json.text(document.content(), "/expect"), document.line(), document.content()));
        }
    }

    @ParameterizedTest(name = "line {1}: {0}")
    @MethodSource("fixtures")
    void anObjectIsJudgedAsItsFixtureSays(String expected, int line, JsonNode object) {
        Health health = HealthRules.of(object, NOW);

        assertThat(health.status().word() + ", " + health.message())
                .as("health.yaml, line %d", line)
                .startsWith(expected);
    }
}
