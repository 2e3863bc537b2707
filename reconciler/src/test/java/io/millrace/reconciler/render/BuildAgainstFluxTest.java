package io.millrace.reconciler.render;

import static io.millrace.reconciler.Programs.pick;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.Programs;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.sandbox.programs.Program;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** {@code flux build kustomization} is the oracle, byte for byte. */
class BuildAgainstFluxTest {
    private static final String[] WORDS = {
        "a",
        "b c",
        "on",
        "no",
        "7",
        "0644",
        "1e3",
        "1.5",
        "null",
        "",
        " ",
        "  ",
        "\n",
        "\t",
        ": ",
        " #",
        "-",
        "? ",
        "'",
        "\"",
        "\\",
        "é",
        "🚀",
        "*",
        "{",
        "2026-01-06",
        "1:30",
        "~",
        "a10",
        "a2",
        "_",
        "=",
        "some words that go on for long enough to pass the width",
        "${text}",
        "${number}",
        "${flag}",
        "${unset:=a default with spaces}",
        "$${text}",
        "$$"
    };

    @TempDir
    Path folder;

    @TempDir
    Path scratch;

    @BeforeEach
    void writeARepository() throws IOException {
        Programs.write(folder, "base/web.yaml", """
  apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web, annotations: {size: "${size:=small}", shell: "$$HOME $PATH"}}
  spec:
    replicas: ${replicas:=1}
    template: {spec: {containers: [{name: a, image: example.com/a:1}, {name: b, image: example.com/b:1}]}}
  ---
  {apiVersion: v1, kind: Namespace, metadata: {name: last}}
  ---
  {apiVersion: v1, kind: ConfigMap, metadata: {name: raw, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}}, data: {a: "${size}", b: on, c: 0644}}
  ---
  {apiVersion: v1, kind: Secret, metadata: {name: sealed}, stringData: {a: "ENC[x]"}, data: {b: "ENC[y]"}, sops: {mac: "ENC[z]"}}
  """);
        Programs.write(
                folder,
                "overlay/kustomization.yaml",
                "resources: [../base/web.yaml]\nnamespace: own\nnamePrefix: own-\nimages: [{name: example.com/a, newName: example.com/z, newTag: 7}]\npatches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/paused, value: true}'}]");
        Programs.write(folder, "generated/kustomization.yaml", "configMapGenerator: [{name: made, literals: [a=b]}]");
        Programs.write(
                folder,
                "extra/kustomization.yaml",
                "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\ncommonAnnotations: {from: component}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
  base      | prune: true
  generated | prune: true
  overlay   | targetNamespace: t, namePrefix: p-, nameSuffix: -s, commonMetadata: {labels: {team: a}, annotations: {size: common}}
  overlay   | images: [{name: example.com/a, newName: example.com/y, newTag: v8}, {name: example.com/b, digest: 'sha256:0'}]
  overlay   | patches: [{target: {name: w.*}, patch: '- {op: replace, path: /spec/paused, value: false}'}]
  base      | components: [../extra, ../absent], ignoreMissingComponents: true
  base      | postBuild: {substitute: {replicas: '3', size: "lar\\nge"}}
  base      | postBuild: {substituteFrom: [{kind: Secret, name: skipped}]}
  """)
    void theFieldsOfTheSpecAgree(String path, String spec) throws Exception {
        assertThat(ours(path, spec)).isEqualTo(flux(path, spec).orElseThrow());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "components: [../absent]",
                "postBuild: {substitute: {not-a-name: x}}",
                "postBuild: {substitute: {replicas: 'a: b'}}"
            })
    void bothRefuse(String spec) throws Exception {
        assertThat(flux("base", spec)).isEmpty();
        assertThatThrownBy(() -> ours("base", spec)).isInstanceOf(RunFailure.class);
    }

    @Test
    void seededRandomObjectsAgree() throws Exception {
        String spec = "postBuild: {substitute: {text: some text, number: '012', flag: 'yes'}}";
        int compared = 0;
        for (int seed = 0; seed < Programs.rounds(3); seed++) {
            Random random = new Random(seed);
            Programs.write(
                    folder,
                    "random/objects.yaml",
                    IntStream.range(0, 60)
                            .mapToObj(i -> Json.write(Map.of(
                                    "apiVersion",
                                    "example.com/v1",
                                    "kind",
                                    "Sample",
                                    "metadata",
                                    Map.of("name", "n" + i),
                                    "spec",
                                    value(random, 0))))
                            .collect(joining("\n---\n", "---\n", "")));
            Optional<String> built = flux("random", spec);
            if (built.isEmpty()) {
                // The variables have broken the YAML.
                assertThatThrownBy(() -> ours("random", spec))
                        .as("seed " + seed)
                        .hasMessageContaining("post build failed");
                continue;
            }
            compared++;
            List<String> theirs = List.of(built.get().split("(?m)^---\n", -1));
            List<String> ours = List.of(ours("random", spec).split("(?m)^---\n", -1));
            assertThat(ours).hasSize(61);
            for (int i = 0; i < theirs.size(); i++) {
                assertThat(ours.get(i)).as("seed " + seed).isEqualTo(theirs.get(i));
            }
        }
        assertThat(compared).isGreaterThan(Programs.rounds(3) / 2);
    }

    @Test
    void linesThatBeginWithATabSurviveTheSubstitutionThatFailsInFlux() throws Exception {
        String spec = "postBuild: {substitute: {text: some text}}";
        Programs.write(folder, "tab/map.yaml", """
  {apiVersion: v1, kind: ConfigMap, metadata: {name: tab}, data: {a: "\\tone\\ntwo", b: "${text}"}}
  """);

        assertThat(flux("tab", "prune: true")).isPresent();
        assertThat(flux("tab", spec)).isEmpty();
        assertThat(YamlReader.read(ours("tab", spec).getBytes(UTF_8), "the build")
                        .get(0)
                        .content()
                        .path("data"))
                .isEqualTo(Json.parse("{\"a\": \"\\tone\\ntwo\", \"b\": \"some text\"}", JsonNode.class));
    }

    @Test
    void whatThisFluxPredatesWorksToo() throws Exception {
        assertThat(ours("overlay", "images: [{name: example.com/a, newTag: v9}]"))
                .contains("image: example.com/z:v9");
        assertThat(ours("base", "buildMetadata: [originAnnotations], postBuild: {substituteStrategy: Always}"))
                .contains("path: web.yaml", "size: small", "shell: $HOME $PATH");
        assertThat(
                        ours(
                                "base",
                                "patchesStrategicMerge: [{apiVersion: v1, kind: ConfigMap, metadata: {name: raw}, data: {d: merged}}], patchesJson6902: [{target: {version: v1, kind: ConfigMap, name: raw}, patch: [{op: add, path: /data/e, value: added}]}]"))
                .contains("d: merged", "e: added");
    }

    private static Object value(Random random, int depth) {
        Map<String, Object> members = new TreeMap<>();
        return switch (depth == 0 ? 0 : random.nextInt(depth > 2 ? 2 : 0, 9)) {
            case 0 -> {
                IntStream.range(0, random.nextInt(5))
                        .forEach(i -> members.put(text(random).replaceAll("[$\n]", "k"), value(random, depth + 1)));
                yield members;
            }
            case 1 ->
                IntStream.range(0, random.nextInt(4))
                        .mapToObj(i -> value(random, depth + 1))
                        .toList();
            case 2 -> List.of(true, 7, -1.25, 1e-7, 1234567.5, 9_000_000_000L).get(random.nextInt(6));
            default -> text(random);
        };
    }

    /** Never several lines that begin with a tab, for which Flux is no oracle. */
    private static String text(Random random) {
        String text = IntStream.range(0, 1 + random.nextInt(1 + random.nextInt(8)))
                .mapToObj(i -> pick(random, WORDS))
                .collect(joining());
        return text.startsWith("\t") && text.contains("\n") ? "a" + text : text;
    }

    private Optional<String> flux(String path, String spec) throws Exception {
        Programs.write(scratch, "unit.yaml", "---\n" + Programs.unit(spec));
        return Programs.run(
                Program.FLUX,
                folder,
                Map.of(),
                "",
                "build",
                "kustomization",
                "app",
                "-n",
                "shop",
                "--dry-run",
                "--path",
                path,
                "--kustomization-file",
                scratch.resolve("unit.yaml").toString());
    }

    private String ours(String path, String spec) throws Exception {
        return new KustomizeRenderer(
                        Programs.confined(Program.KUSTOMIZE),
                        Optional.empty(),
                        Optional.empty(),
                        Optional.empty(),
                        false,
                        scratch)
                .print(Programs.parse(Programs.unit(spec)), folder, path, file -> false, new ReadSet(), new Mask());
    }
}
