package io.millrace.sourcewatcher.semver;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import io.millrace.sourcewatcher.FetchFixture;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Helm's {@code semverCompare} is the oracle. */
class RangeTest {
    private static final List<String> OPERATORS =
            List.of("", "=", "!=", ">", "<", ">=", "=>", "<=", "=<", "~", "~>", "^");
    private static final List<String> PRERELEASES =
            List.of("", "", "", "", "-0", "-rc.1", "-rc.10", "-rc.2", "-alpha", "-1.a", "-rc");

    @TempDir
    Path chart;

    private final Random random = new Random(4);

    @Test
    void everyRangeAdmitsWhatHelmsDoes() throws Exception {
        List<String> versions =
                Stream.generate(() -> version(false)).distinct().limit(100).toList();
        List<String> ranges = Stream.concat(
                        Stream.of(
                                "*",
                                "^*",
                                "~0.0.0",
                                "<=*",
                                ">*",
                                "!=*",
                                "1.2",
                                ">=1.0.0-0",
                                "!=1.2.x-rc.1",
                                " >= 1 , < 2 ",
                                "1.x.2",
                                "01.2"),
                        Stream.generate(this::range).limit(600))
                .toList();

        List<String> verdicts =
                Json.text(helm(ranges, versions), "/verdicts").lines().toList();

        assertThat(verdicts).hasSameSizeAs(ranges).anyMatch(line -> line.contains("1") && line.contains("0"));
        for (int i = 0; i < ranges.size(); i++) {
            Range range = new Range(ranges.get(i));
            for (int j = 0; j < versions.size(); j++) {
                assertThat(range.admits(SemanticVersion.parse(versions.get(j)).orElseThrow()))
                        .as("%s in '%s'", versions.get(j), ranges.get(i))
                        .isEqualTo(verdicts.get(i).charAt(j) == '1');
            }
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "latest", "1.2.3.4", ">=1,", ">=1<2", "1 ||", "1.0.0-01", "==1", "1.2x"})
    void whatHelmRefusesIsRefused(String text) {
        assertThatThrownBy(() -> helm(List.of(text), List.of("1.0.0"))).hasMessageContaining("constraint");
        assertThatThrownBy(() -> new Range(text)).hasMessageContaining("not a semver range");
    }

    private JsonNode helm(List<String> ranges, List<String> versions) throws Exception {
        Files.writeString(chart.resolve("Chart.yaml"), "{apiVersion: v2, name: oracle, version: 1.0.0}");
        Files.writeString(chart.resolve("values.yaml"), Json.write(Map.of("ranges", ranges, "versions", versions)));
        Files.writeString(Files.createDirectories(chart.resolve("templates")).resolve("verdicts.yaml"), """
        verdicts: "{{ range $r := .Values.ranges }}{{ range $.Values.versions }}{{ ternary 1 0 (semverCompare $r .) }}{{ end }}\\n{{ end }}"
        """);
        return YamlReader.read(
                        Child.run(FetchFixture.TOOLBOX.install(Program.HELM), chart, Map.of(), "template", ".")
                                .getBytes(UTF_8),
                        "helm")
                .get(0)
                .content();
    }

    private String range() {
        return switch (random.nextInt(8)) {
            case 0 -> term() + pick(List.of(" ", ", ", ",")) + term();
            case 1 -> term() + " || " + term();
            case 2 -> version(true) + " - " + version(true);
            default -> term();
        };
    }

    private String term() {
        return pick(OPERATORS) + pick(List.of("", "", " ")) + version(true);
    }

    private String version(boolean loose) {
        List<String> parts = loose ? List.of("0", "0", "1", "1", "2", "2", "x", "*") : List.of("0", "1", "2");
        return pick(List.of("", "", "v"))
                + Stream.generate(() -> pick(parts))
                        .limit(loose ? 1 + random.nextInt(3) : 3)
                        .collect(joining("."))
                + pick(PRERELEASES)
                + pick(List.of("", "", "", "+b.1"));
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
