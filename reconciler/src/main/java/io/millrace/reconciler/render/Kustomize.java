package io.millrace.reconciler.render;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decrypt.Decryptor;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.tool.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Builds a folder with the real kustomize, in a private folder that holds only the build's inputs, unless it is a {@link PlainFolder}. */
final class Kustomize {
    private static final Duration MAX_BUILD_TIME = Duration.ofMinutes(5);
    /** About how much memory kustomize takes for each byte that it reads. */
    private static final int MEMORY_PER_BYTE = 50;

    private static final String SCHEMA = "merge-keys.json";

    private final Tool program;
    private final Path scratch;
    private volatile @Nullable Boolean hasKnownSchema;

    Kustomize(Tool program, Path scratch) {
        this.program = program;
        this.scratch = scratch;
    }

    List<ObjectNode> build(Kustomization unit, Path start, BuildInputs inputs, Optional<Decryptor> decryptor, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        if (inputs.unsure().isPresent() && !program.confined()) {
            throw RunFailure.build(
                    inputs.unsure().get() + " can name any file, and this system has no Landlock to confine the build");
        }
        Optional<List<ObjectNode>> plain = PlainFolder.build(inputs);
        if (plain.isPresent()) {
            plain.get().forEach(object -> mask.spare(ObjectId.of(object)));
            return plain.get();
        }
        Path folder = Files.createTempDirectory(scratch, "");
        try {
            inputs.copyTo(folder, decryptor);
            Optional<List<ObjectNode>> quick = withMergeKeys(folder, start, unit, inputs, mask);
            return quick.isPresent()
                    ? quick.get()
                    : Output.objects(
                            output(run(folder, start, unit, inputs), folder, start, inputs), mask, inputs.firstFault());
        } finally {
            Folders.delete(folder);
        }
    }

    /** Builds with {@link MergeKeys} as the schema; empty if that gains nothing, fails, or may have made a difference. */
    private Optional<List<ObjectNode>> withMergeKeys(
            Path folder, Path start, Kustomization unit, BuildInputs inputs, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        List<JsonNode> manifests = inputs.manifests().values().stream()
                .flatMap(List::stream)
                .map(YamlDocument::content)
                .toList();
        Optional<Path> root = inputs.kustomizations().keySet().stream()
                .filter(file -> start.equals(file.getParent()))
                .findFirst();
        if (root.isEmpty()
                || !uses(inputs, "patches", "patchesStrategicMerge")
                || uses(inputs, "openapi", "crds")
                || inputs.namesSchema()
                || inputs.unsure().isPresent()
                || inputs.firstFault().isPresent()
                || !manifests.stream().allMatch(MergeKeys::cover)
                || !hasKnownSchema(folder)) {
            return Optional.empty();
        }
        // Generators make these two.
        Set<String> kinds = new HashSet<>(Set.of("v1 ConfigMap", "v1 Secret"));
        manifests.forEach(manifest -> kinds.add(MergeKeys.kindOf(manifest)));
        Path schema = Files.writeString(folder.resolve(SCHEMA), MergeKeys.schema(kinds));
        Path file = folder.resolve(inputs.roots().place(root.get()));
        String written = Files.readString(file);
        ObjectNode kustomization = (ObjectNode) Json.parse(written);
        kustomization
                .putObject("openapi")
                .put("path", requireNonNull(file.getParent()).relativize(schema).toString());
        Files.writeString(file, Json.write(kustomization));
        Tool.Result result = run(folder, start, unit, inputs);
        if (result.exitCode() == 0) {
            List<ObjectNode> objects = Output.objects(result.output(), mask, Optional.empty());
            // A patch can change an object's kind.
            if (objects.stream().map(MergeKeys::kindOf).allMatch(kinds::contains)) {
                return Optional.of(objects);
            }
        }
        Files.writeString(file, written);
        return Optional.empty();
    }

    private static boolean uses(BuildInputs inputs, String... fields) {
        return inputs.kustomizations().values().stream()
                .anyMatch(kustomization -> Stream.of(fields)
                        .anyMatch(field -> !Fields.all(kustomization, field).isEmpty()));
    }

    private boolean hasKnownSchema(Path folder) throws IOException, InterruptedException {
        Boolean known = hasKnownSchema;
        if (known == null) {
            Tool.Result info = program.run(List.of("openapi", "info"), folder, MAX_BUILD_TIME, 64 * 1024);
            known = new String(info.output(), UTF_8).contains("version:" + MergeKeys.STANDS_FOR + "}");
            hasKnownSchema = known;
        }
        return known;
    }

    private Tool.Result run(Path folder, Path start, Kustomization unit, BuildInputs inputs)
            throws RunFailure, InterruptedException {
        try {
            // As in Flux, a file may lie outside its kustomization's folder. The walk and Landlock keep it in the
            // artifact.
            return program.needing(MEMORY_PER_BYTE * inputs.size(), true)
                    .run(
                            List.of(
                                    "build",
                                    "--load-restrictor=LoadRestrictionsNone",
                                    folder.resolve(inputs.roots().place(start)).toString()),
                            folder,
                            Durations.min(unit.timeout(), MAX_BUILD_TIME),
                            YamlReader.MAX_BYTES);
        } catch (IOException e) {
            throw RunFailure.build("kustomize build failed: " + Texts.describe(e));
        }
    }

    private static byte[] output(Tool.Result result, Path folder, Path start, BuildInputs inputs) throws RunFailure {
        if (result.exitCode() != 0) {
            String said = inputs.roots()
                    .rename(result.error().replaceAll("(?m)^# Warning.*\n", "").replaceFirst("^Error: ", ""), folder)
                    .replace(folder.toString(), "..")
                    .strip();
            // kustomize often names neither the file nor the line.
            throw RunFailure.build("kustomize build failed: "
                    + inputs.explain(said)
                            .orElse(said + " (in " + inputs.roots().name(start) + ")"));
        }
        return result.output();
    }
}
