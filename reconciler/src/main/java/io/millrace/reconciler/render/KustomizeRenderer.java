package io.millrace.reconciler.render;

import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.platform.tool.Tool;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Builds a Kustomization with the real kustomize, in a private folder that holds only the build's inputs. */
public final class KustomizeRenderer implements Renderer<Kustomization> {
    private static final Duration MAX_BUILD_TIME = Duration.ofMinutes(5);

    private final Tool kustomize;
    private final Path builds;

    public KustomizeRenderer(Tool kustomize, Path builds) throws IOException {
        this.kustomize = kustomize;
        this.builds = Files.createDirectories(builds);
    }

    @Override
    public List<ObjectNode> render(Kustomization unit, Path artifact, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        Path start = artifact.resolve(unit.path().replaceFirst("^/+", "").replace('\0', '?'))
                .normalize();
        if (!start.startsWith(artifact) || !Files.isDirectory(start)) {
            String why = !start.startsWith(artifact)
                    ? "it points outside the artifact"
                    : Files.exists(start)
                            ? "it is a file, not a folder"
                            : "there is no such folder in " + unit.sourceKey();
            throw new RunFailure(
                    Result.ARTIFACT_FAILED,
                    "kustomization path not found: " + unit.path() + ": " + why,
                    Result.Retry.AT_INTERVAL);
        }
        BuildInputs inputs = new BuildInputs(artifact, mask);
        ObjectNode root = new Walk(inputs).from(start);
        unit.targetNamespace().ifPresent(namespace -> Fields.overwrite(root, "namespace", namespace));
        if (inputs.unsure().isPresent() && !kustomize.confined()) {
            throw RunFailure.build(
                    inputs.unsure().get() + " can name any file, and this system has no Landlock to confine the build");
        }
        Path folder = Files.createTempDirectory(builds, "");
        try {
            inputs.copyTo(folder);
            return Output.objects(
                    build(folder, artifact.relativize(start), unit, inputs),
                    unit.ownerLabels(),
                    mask,
                    inputs.firstFault());
        } finally {
            Folders.delete(folder);
        }
    }

    private byte[] build(Path folder, Path start, Kustomization unit, BuildInputs inputs)
            throws RunFailure, InterruptedException {
        Tool.Result result;
        try {
            // As in Flux, a file may lie outside its kustomization's folder. The walk and Landlock keep it in the
            // artifact.
            result = kustomize.run(
                    List.of(
                            "build",
                            "--load-restrictor=LoadRestrictionsNone",
                            folder.resolve(start).toString()),
                    folder,
                    Durations.min(unit.timeout(), MAX_BUILD_TIME),
                    YamlReader.MAX_BYTES);
        } catch (IOException e) {
            throw RunFailure.build("kustomize build failed: " + Texts.describe(e));
        }
        if (result.exitCode() != 0) {
            String said = result.error()
                    .replaceAll("(?m)^# Warning.*\n", "")
                    .replaceFirst("^Error: ", "")
                    .replace(folder + "/", "")
                    .replace(folder.toString(), ".")
                    .strip();
            // kustomize often names neither the file nor the line.
            throw RunFailure.build(
                    "kustomize build failed: " + inputs.explain(said).orElse(said + " (in " + unit.path() + ")"));
        }
        return result.output();
    }
}
