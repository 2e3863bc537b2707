package io.millrace.reconciler.render;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.Programs;
import io.millrace.reconciler.cause.FileSet;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.tool.Tool;
import io.millrace.sandbox.programs.Program;
import java.lang.reflect.Field;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** A build that does without kustomize, or without its schema, gives what kustomize alone gives. */
class ShortcutsAgainstKustomizeTest {
    private static final String[] SCALARS =
            ("a|b c|100m|1.2.3|5s|--port=80|-x|a:b|http://a/b#c|80|-3|0|true|'on'|\"no\"|'0644'|''"
                            + "|'1e3'|\"2026-01-06\"|'a: b'|\"a\\nb\\n\"|'a '|\" a\"|{}|[]|[a, 1]|{k: v}|'null'|'~'|1:30|'1:30'|'='|$X|a # note"
                            + "|on|y|0644|0x1F|1_000|1e3|1.0|1.5|.inf|2026-01-06|2026-01-06T10:00:00Z|null|~||True|&x a|!!str 7|é"
                            + "|\"\\n a\"|\"a\\tb\"|12345678901234567890|+1|'<<'|{1: a}|{on: a}|{<<: {a: b}}|0b-1|\"a \\nb\"|'0o7'|'.5'")
                    .split("\\|", -1);

    @TempDir
    Path folder;

    @Test
    void plainFoldersAgree() throws Exception {
        List<String> values = new ArrayList<>(List.of(SCALARS));
        values.addAll(List.of("|\n      a\n       b\n", "|-\n      a\n\n      b", "|+\n      a\n\n", "a\n      b"));
        StringBuilder taken = new StringBuilder();
        int refused = 0;
        for (String value : values) {
            for (String form :
                    List.of("spec:\n  a:\n    b: %s\n", "  annotations:\n    a: %s\n", "  labels:\n    a: %s\n")) {
                String manifest = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: n" + taken.length() + "\n"
                        + form.formatted(value);
                if (plain(manifest).isPresent()) {
                    taken.append("---\n").append(manifest);
                } else {
                    refused++;
                }
            }
        }

        List<ObjectNode> ours = plain(taken.toString()).orElseThrow();

        assertThat(ours).hasSizeGreaterThan(80).containsExactlyElementsOf(kustomize());
        assertThat(refused).isGreaterThan(60);
    }

    @Test
    void everyPlainKindGetsItsNamespaceAndNothingElse() throws Exception {
        StringBuilder all = new StringBuilder();
        for (String kind : PlainFolder.KINDS) {
            all.append("---\n").append(sample(kind, "a")).append('\n');
        }

        assertThat(plain(all.toString()).orElseThrow()).containsExactlyElementsOf(kustomize());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{apiVersion: v1, kind: Namespace, metadata: {name: a}}\n",
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {config.kubernetes.io/local-config: 'true'}}}\n",
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, annotations: {}}}\n",
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}\n---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: b}}\n"
            })
    void whatKustomizeWouldChangeOrRefuseIsLeftToIt(String manifest) throws Exception {
        assertThat(plain(manifest)).isEmpty();
    }

    /** Each list that the kind has is in both the object and the patch, with entries that share some keys and not others. */
    @Test
    void everyListMergesAsUnderKustomizesOwnSchema() throws Exception {
        StringBuilder objects = new StringBuilder();
        StringBuilder patches = new StringBuilder();
        for (String kind : MergeKeys.LISTS.keySet()) {
            objects.append("---\n").append(sample(kind, "a")).append('\n');
            patches.append("---\n").append(sample(kind, "b")).append('\n');
        }
        Programs.write(folder, "objects.yaml", objects.toString());
        Programs.write(folder, "patches.yaml", patches.toString());
        String kustomization =
                "resources: [objects.yaml]\npatches: [{path: patches.yaml}]\nsortOptions: {order: fifo}\n";
        Programs.write(folder, "kustomization.yaml", kustomization);
        List<ObjectNode> theirs = kustomize();

        Programs.write(folder, "kustomization.yaml", kustomization + "openapi: {path: schema.json}\n");
        Programs.write(folder, "schema.json", MergeKeys.schema(MergeKeys.LISTS.keySet()));
        List<ObjectNode> ours = kustomize();
        Programs.write(folder, "schema.json", MergeKeys.schema(Set.of()));

        for (int i = 0; i < theirs.size(); i++) {
            assertThat(Differences.between(theirs.get(i), ours.get(i)))
                    .map(Differences.Difference::path)
                    .as(MergeKeys.kindOf(theirs.get(i)))
                    .isEmpty();
        }
        assertThat(ours).hasSize(MergeKeys.LISTS.size()).isEqualTo(theirs).isNotEqualTo(kustomize());
    }

    private static JsonNode sample(String kind, String side) throws Exception {
        ObjectId id = ObjectId.of(kind.split(" ", -1)[0], kind.split(" ", -1)[1], "", "");
        String model = switch (id.group()) {
            case "" -> "";
            case "apps" -> "apps.";
            default -> id.group().replace(".k8s.io", "") + "." + id.version() + ".";
        };
        ObjectNode object =
                (ObjectNode) fill(Class.forName("io.fabric8.kubernetes.api.model." + model + id.kind()), side, "x");
        object.put("apiVersion", id.apiVersion()).put("kind", id.kind());
        object.withObjectProperty("metadata").put("name", "web").put("namespace", "own");
        return object;
    }

    /** A list has an entry that both sides share, one that shares only its first key, and one of this side's own. */
    private static JsonNode fill(Type type, String side, String word) {
        if (type instanceof ParameterizedType generic && generic.getRawType() == List.class) {
            Type entry = generic.getActualTypeArguments()[0];
            ArrayNode list = Json.object().arrayNode();
            list.add(fill(entry, side, word));
            // Only the shared entry is filled in depth.
            if (word.equals("x")) {
                list.add(fill(entry, side, side));
                if (fill(entry, side, "y") instanceof ObjectNode half) {
                    Stream.of("protocol", "whenUnsatisfiable").filter(half::has).forEach(name -> half.put(name, side));
                    list.add(half);
                }
            }
            return list;
        }
        if (!(type instanceof Class<?> model)
                || !model.getName().startsWith("io.fabric8")
                || model.getSimpleName().matches("IntOrString|Quantity|FieldsV1")) {
            return type instanceof ParameterizedType ? Json.object().put("key", word) : Json.tree("w" + word);
        }
        ObjectNode object = Json.object();
        for (Field field : model.getDeclaredFields()) {
            JsonProperty name = field.getAnnotation(JsonProperty.class);
            if (name != null && (word.equals("x") || !field.getType().getName().matches("io.fabric8.*|.*List"))) {
                object.set(name.value(), fill(field.getGenericType(), side, word));
            }
        }
        return object;
    }

    private Optional<List<ObjectNode>> plain(String manifests) throws Exception {
        Programs.write(folder, "objects.yaml", manifests);
        Programs.write(
                folder, "kustomization.yaml", "resources: [objects.yaml]\nnamespace: t\nsortOptions: {order: fifo}\n");
        Mask mask = new Mask();
        BuildInputs inputs = new BuildInputs(folder, new FileSet(), mask);
        new Walk(inputs, new References(inputs.roots(), Optional.empty(), inputs.read(), mask), file -> false)
                .from(folder, Programs.parse(Programs.unit("prune: true")));
        return PlainFolder.build(inputs);
    }

    private List<ObjectNode> kustomize() throws Exception {
        Tool.Result built =
                Programs.confined(Program.KUSTOMIZE).run(List.of("build", "."), folder, Duration.ofMinutes(2), 1 << 26);
        assertThat(built.exitCode()).as(built.error()).isZero();
        return Output.objects(built.output(), new Mask(), Optional.empty());
    }
}
