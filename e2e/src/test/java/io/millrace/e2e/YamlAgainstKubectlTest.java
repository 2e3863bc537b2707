package io.millrace.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sandbox.programs.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A manifest must mean to Millrace what it means to kubectl. */
class YamlAgainstKubectlTest {
    private static final String SCALARS =
            "0644 0o644 0x1F 0b11 08 -0 +1 1_000 1e3 1.0 1.5 .5 1. 1e-7 1:30 2026-01-06 9223372036854775807 on off yes No y n True ~ null Null 'on' \"1\" 1.2.3 0x 1e é🚀";

    @Test
    void scalarsMergesAndAnchorsAreReadAlike(@TempDir Path folder) throws Exception {
        String yaml = """
                apiVersion: example.com/v1
                kind: Sample
                metadata: {name: a, labels: {a: b}}
                first: &x {a: 1, b: 2}
                merged: {<<: *x, b: 3}
                second: &x {c: 4}
                again: *x
                tagged: [!!str 1, !!int "2"]
                keys: {1: a, on: b}
                folded: >
                  a
                  b
                scalars:
                """
                + Stream.of(SCALARS.split(" ", -1))
                        .map(text -> "- " + text + "\n")
                        .collect(joining());
        Files.writeString(folder.resolve("sample.yaml"), yaml);

        String kubectl = new Launched(
                        folder,
                        Map.of("KUBECONFIG", "/dev/null"),
                        List.of(
                                Launched.install(Program.KUBECTL).toString(),
                                "label",
                                "--local",
                                "--overwrite",
                                "-f",
                                "sample.yaml",
                                "-o",
                                "json",
                                "a=b"))
                .output();

        assertThat(YamlReader.read(yaml.getBytes(UTF_8), "sample.yaml").get(0).content())
                .isEqualTo(Json.parse(kubectl));
    }
}
