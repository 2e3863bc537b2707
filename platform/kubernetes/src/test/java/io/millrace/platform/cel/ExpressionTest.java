package io.millrace.platform.cel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.text.Json;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

class ExpressionTest {
    private static final JsonNode OBJECT = Json.parse("""
  {"metadata": {"generation": 2, "name": "Web"}, "none": null,
   "status": {"ratio": 0.5, "conditions": [{"type": "Ready", "status": "True", "observedGeneration": 2}]}}""");

    @ParameterizedTest
    @ValueSource(
            strings = {
                "status.conditions.filter(e, e.type == 'Ready').all(e, e.observedGeneration == metadata.generation && e.status == 'True')",
                "!has(status.phase) && status.?phase.orValue('') == ''",
                "metadata.generation > status.ratio",
                "none == null",
                "metadata.name.lowerAscii().matches('^w')",
                "sets.contains([1, 2], [metadata.generation])",
                "base64.encode(b'a') == 'YQ=='",
                "timestamp('2026-01-01T00:00:00Z') + duration('1h') > timestamp('2026-01-01T00:00:00Z')"
            })
    void whatFluxUsersWriteHolds(String text) throws Exception {
        assertThat(new Expression(text).test(OBJECT)).isTrue();
        assertThat(new Expression("!(" + text + ")").test(OBJECT)).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"status.(, parse", "status.phase == 'x', evaluate", "spec.x == 1, evaluate", "metadata.name, evaluate"})
    void aFaultNamesTheExpression(String text, String verb) {
        assertThatThrownBy(() -> new Expression(text).test(OBJECT))
                .hasMessageStartingWith("failed to " + verb)
                .hasMessageContaining(text);
    }

    @Test
    void anExpressionThatWouldRunForHoursIsCutShort() {
        String ten = "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9].all(x, ";
        assertThatThrownBy(() -> new Expression(ten.repeat(12) + "true" + ")".repeat(12)).test(OBJECT))
                .isInstanceOf(Expression.Failure.class);
    }
}
