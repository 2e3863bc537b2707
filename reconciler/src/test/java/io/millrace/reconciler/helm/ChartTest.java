package io.millrace.reconciler.helm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.reconciler.plan.RunFailure;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChartTest {
    @TempDir
    Path artifact;

    @ParameterizedTest
    @CsvSource({
        "'#/$defs/a', false",
        "file:///outside.json, true",
        "outside.json, true",
        "https://example.com/a.json, true"
    })
    void aSchemaThatRefersOutsideItselfIsFoundInAPackedSubchartToo(String target, boolean found, @TempDir Path subchart)
            throws Exception {
        Files.writeString(subchart.resolve("Chart.yaml"), "{name: sub, version: 1.0.0}");
        Files.writeString(
                subchart.resolve("values.schema.json"),
                "{\"$schema\": \"http://json-schema.org/draft-07/schema#\", \"allOf\": [{\"$ref\": \"" + target
                        + "\"}]}");
        new Chart(subchart)
                .pack(Files.createDirectories(artifact.resolve("web/charts")).resolve("sub.tgz"), "1.0.0");
        Files.writeString(artifact.resolve("web/Chart.yaml"), "\uFEFFname: web\r\nversion: 1.0.0\r\n");
        assertThat(new Chart(artifact).openSchema().isPresent()).isEqualTo(found);
    }

    @ParameterizedTest
    @CsvSource({
        "README.md, text, holds no Chart.yaml",
        "Chart.yaml, 'name: web', needs a name and a version",
        "Chart.yaml, 'a: [', Chart.yaml: line 1"
    })
    void whatIsNoChartIsRefusedWithTheCause(String file, String content, String cause) throws Exception {
        Files.writeString(artifact.resolve(file), content);
        assertThatThrownBy(() -> new Chart(artifact))
                .isInstanceOf(RunFailure.class)
                .hasMessageContaining(cause);
    }
}
