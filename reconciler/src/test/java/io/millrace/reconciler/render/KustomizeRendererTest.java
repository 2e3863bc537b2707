package io.millrace.reconciler.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.tool.Tool;
import io.millrace.sandbox.programs.Program;
import io.millrace.sandbox.programs.ProgramCache;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

/** Builds with the real kustomize. */
class KustomizeRendererTest {
    private static final String MAP =
            "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: %s\ndata:\n  text: |\n    é\n    two\n";
    private static final String SECRET = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: s\n";
    private static Path kustomize;

    @TempDir
    Path folder;

    private final Mask mask = new Mask();

    @BeforeAll
    static void install() throws Exception {
        kustomize = new ProgramCache(System.getenv(), System.err::println).install(Program.KUSTOMIZE);
    }

    @Test
    void anOverlayGetsTheTargetNamespaceAndOwnerLabels() throws Exception {
        write("base/map.yaml", MAP.formatted("a"));
        write("base/kustomization.yaml", "resources: [map.yaml]");
        write("common/settings.env", "MODE=live\n");
        write(
                "app/kustomization.yaml",
                "namespace: other\nnamePrefix: x-\nresources: [../base]\nconfigMapGenerator:\n- {name: b, envs: [../common/settings.env], options: {disableNameSuffixHash: true}}");

        List<ObjectNode> objects = render("./app");

        assertThat(objects)
                .map(object -> ObjectId.of(object).toString())
                .containsExactly("ConfigMap/target/x-a", "ConfigMap/target/x-b");
        assertThat(Json.text(objects.get(1), "/data/MODE")).isEqualTo("live");
        assertThat(objects.get(0).at("/metadata/labels"))
                .isEqualTo(Json.tree(Map.of(
                        "kustomize.toolkit.fluxcd.io/name", "app", "kustomize.toolkit.fluxcd.io/namespace", "shop")));
    }

    /** kustomize finds the merge keys of a nested object by its kind, or by a comment. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "\n    apiVersion: v1\n    kind: Pod",
                " # {\"$ref\": \"#/definitions/io.k8s.api.core.v1.PodTemplateSpec\"}"
            })
    void aPatchMergesTheListsOfAnObjectInsideACustomResource(String type) throws Exception {
        String head = "apiVersion: example.com/v1\nkind: Wrapper\nmetadata: {name: web}\nspec:\n  template:";
        write(
                "object.yaml",
                head + type + "\n    spec: {containers: [{name: web, image: old}, {name: side, image: side}]}\n");
        write("patch.yaml", head + "\n    spec: {containers: [{name: web, image: new}]}\n");
        write("kustomization.yaml", "resources: [object.yaml]\npatches: [{path: patch.yaml}]");

        assertThat(render("./").get(0).findValuesAsString("image")).containsExactly("new", "side");
    }

    @Test
    void aFolderWithNoKustomizationIsWalkedAsFluxDoes() throws Exception {
        write("a.yaml", MAP.formatted("a"));
        write("deep/er/b.yml", MAP.formatted("b"));
        write("c.json", "{}");
        write("own/kustomization.yaml", "resources: [d.yaml]");
        write("own/d.yaml", MAP.formatted("d"));
        write("own/unlisted.yaml", "not: a manifest");

        assertThat(render(".")).map(object -> ObjectId.of(object).name()).containsExactly("a", "b", "d");
    }

    @Test
    void anEmptyFolderBuildsToNothingAndAMissingOneFails() throws Exception {
        write("app/README.md", "nothing here");

        assertThat(render("app")).isEmpty();
        assertThat(failure("apps"))
                .returns(Result.ARTIFACT_FAILED, Result.Failed::reason)
                .extracting(Result.Failed::message)
                .asString()
                .startsWith("kustomization path not found: apps");
        assertThat(failure("../..").message()).endsWith("it points outside the artifact");
    }

    static Stream<java.util.function.Function<String, byte[]>> editors() {
        return Stream.of(
                text -> ("\uFEFF" + text).getBytes(UTF_8),
                text -> text.replace("\n", "\r\n").getBytes(UTF_8),
                text -> text.replace("\n", "\r").getBytes(UTF_8),
                text -> ("\uFEFF" + text.replace("\n", "\r\n")).getBytes(StandardCharsets.UTF_16LE),
                text -> ("\uFEFF# note\n---\n---\n" + text + "--- # end\n# nothing\n").getBytes(UTF_8));
    }

    @ParameterizedTest
    @MethodSource("editors")
    void filesAsPeopleSaveThemGiveTheSameObjects(java.util.function.Function<String, byte[]> editor) throws Exception {
        Map<String, String> files = Map.of(
                "maps.yaml",
                MAP.formatted("a") + "---\n" + MAP.formatted("b"),
                "patch.yaml",
                MAP.formatted("a").replace("text", "more"),
                "kustomization.yaml",
                "resources:\n- maps.yaml\npatches:\n- path: patch.yaml\n");
        for (var file : files.entrySet()) {
            write("clean/" + file.getKey(), file.getValue());
            Files.write(write("saved/" + file.getKey(), ""), editor.apply(file.getValue()));
        }

        assertThat(render("saved")).hasSize(2).isEqualTo(render("clean"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        'kind: ConfigMap;  data: x'                      | app/bad.yaml: line 2: mapping values are not allowed
        'apiVersion: v1;kind: A;metadata: {name: x};...;kind: B' | app/bad.yaml: line 5: text follows the end of a document
        '{apiVersion: v1, kind: A, metadata: {name: x}};{kind: B}' | app/bad.yaml: line 2: text follows the end of a document
        'kind: ConfigMap;metadata: {name: x}'            | app/bad.yaml: line 1: this is not a Kubernetes object: it has no apiVersion
        'apiVersion: v1;kind: ConfigMap;metadata: {name: a}' | app/good.yaml: line 1: ConfigMap/a is also in app/bad.yaml: line 1
        'data:;  a: 1; b: 2'                             | app/bad.yaml: line 3: the indentation does not fit
        'replicas: 3'                                    | app/bad.yaml: line 1: this is not a Kubernetes object
        'apiVersion: v1;kind: ConfigMap;metadata: {}'    | app/bad.yaml: line 1: this is not a Kubernetes object: it has no metadata.name
        'apiVersion: v1;kind: A;kind: B;metadata: {name: x}' | app/bad.yaml: line 3: a key is repeated
        """)
    void aBadFileIsNamedWithItsLine(String content, String message) throws Exception {
        write("app/good.yaml", MAP.formatted("a"));
        write("app/bad.yaml", content.replace(';', '\n'));

        assertThat(failure("app").message()).contains(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        resources: [../outside.yaml]                                  | points outside the artifact
        Resources: [../artifact/../outside.yaml]                      | points outside the artifact
        configMapGenerator: [{name: a, files: [k=OUTSIDE]}]           | points outside the artifact
        patches: [{path: OUTSIDE}]                                    | points outside the artifact
        resources: ["http://127.0.0.1:1/base"]                        | --no-remote-bases forbids that
        resources: [missing.yaml]                                     | kustomization.yaml: missing.yaml does not exist
        helmCharts: [{name: a}]                                       | helmCharts is not allowed
        resourcez: [a.yaml]                                           | kustomization.yaml: unknown field "resourcez"
        resources: [.]                                                | cycle
        """)
    void aBuildReadsOnlyItsArtifact(String kustomization, String message) throws Exception {
        write(
                "kustomization.yaml",
                kustomization.replace(
                        "OUTSIDE",
                        Files.writeString(folder.resolve("outside.yaml"), MAP.formatted("a"))
                                .toString()));

        assertThat(failure(".").message()).contains(message);
    }

    @Test
    void aGeneratorsOwnConfigurationCannotReachOutEither() throws Exception {
        Path outside = Files.writeString(folder.resolve("outside"), "theirs");
        write("kustomization.yaml", "generators: [generator.yaml]");
        write(
                "generator.yaml",
                "apiVersion: builtin\nkind: ConfigMapGenerator\nmetadata: {name: a}\nfiles: [" + outside + "]\n");

        assertThat(failure(".").message()).containsAnyOf("permission denied", "has no Landlock");
        assertThatThrownBy(() -> render(".", new Tool(kustomize, false))).hasMessageContaining("has no Landlock");
    }

    @Test
    void stringDataBecomesDataSoThatARemovedKeyGoes() throws Exception {
        write("s.yaml", SECRET + "data: {a: b2xk}\nstringData: {b: hunter2}\n");
        write("t.yaml", SECRET.replace("name: s", "name: t") + "stringData: {database: target}\n");

        assertThat(render(".").get(0).remove("data")).hasToString("{\"a\":\"b2xk\",\"b\":\"aHVudGVyMg==\"}");
        assertThat(mask.hide("target got hunter2 as aHVudGVyMg==")).isEqualTo("target got *** as ***");
    }

    @Test
    void aFailedBuildRepeatsNoSecret() throws Exception {
        write("literal/kustomization.yaml", "secretGenerator: [{name: s, literals: [hunter2]}]");
        write("unnamed/s.yaml", "apiVersion: v1\nkind: Secret\nstringData: {password: hunter3}\n");
        write("sops/s.yaml", SECRET + "stringData: {a: 'ENC[x]'}\nsops: {mac: x}\n");

        assertThat(failure("literal").message()).contains("***").doesNotContain("hunter");
        assertThat(failure("unnamed").message()).contains("unnamed/s.yaml").doesNotContain("hunter");
        assertThat(failure("sops").message()).contains("Secret/target/s is SOPS encrypted");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            patches: [{target: {kind: Secret}, patch: 'stringData: {p: hunter2}'}]   | ""
            patchesJson6902: [{target: {kind: Secret, name: s}, path: extra}]        | {op: add, path: /stringData/p, value: hunter2}
            secretGenerator: [{name: t, envs: [extra]}]                              | P=hunter2é
            generators: [extra]   | {apiVersion: builtin, kind: SecretGenerator, metadata: {name: t}, literals: [p=hunter2, oops]}
            transformers: [extra] | {apiVersion: builtin, kind: PatchTransformer, metadata: {name: t}, target: {kind: Secret}, patch: 'p: hunter2'}
            """)
    void norDoesAFailedPatchOrGenerator(String field, String extra) throws Exception {
        write("s.yaml", SECRET);
        write("kustomization.yaml", "resources: [s.yaml]\n" + field);
        Files.writeString(write("extra", ""), extra, StandardCharsets.ISO_8859_1);

        assertThat(failure(".").message()).doesNotContain("hunter", "104 117 110");
    }

    private Path write(String name, String content) throws IOException {
        Path file = folder.resolve("artifact").resolve(name);
        Files.createDirectories(file.getParent());
        return Files.writeString(file, content);
    }

    private Result.Failed failure(String path) {
        return org.junit.jupiter.api.Assertions.assertThrows(RunFailure.class, () -> render(path))
                .result(mask::hide);
    }

    private List<ObjectNode> render(String path) throws Exception {
        return render(path, Tool.find(kustomize.toString(), "").orElseThrow());
    }

    private List<ObjectNode> render(String path, Tool tool) throws Exception {
        Kustomization unit = Json.parse("""
                {"metadata": {"namespace": "shop", "name": "app"},
                 "spec": {"sourceRef": {"kind": "GitRepository", "name": "app"}, "interval": "10m", "path": "%s", "targetNamespace": "target"}}
                """.formatted(path), Kustomization.class);
        KustomizeRenderer renderer = new KustomizeRenderer(
                tool, Optional.empty(), Optional.empty(), Optional.empty(), true, folder.resolve("builds"));
        try (Renderer.Build build =
                renderer.prepare(unit, folder.resolve("artifact"), Optional.empty(), new ReadSet(), mask)) {
            return build.run();
        }
    }
}
