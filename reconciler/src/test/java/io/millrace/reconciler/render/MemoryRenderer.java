package io.millrace.reconciler.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Kustomization;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.node.ObjectNode;

/** Renders a Kustomization with no program: its objects are the documents in the files of its folder, as they stand. */
public final class MemoryRenderer implements Renderer<Kustomization> {
    @Override
    public Build prepare(Kustomization unit, Path artifact, Optional<Reads> unchanged, ReadSet reads, Mask mask)
            throws RunFailure, IOException {
        Path folder = artifact.resolve("./" + unit.path());
        if (!Files.isDirectory(folder)) {
            throw RunFailure.build("kustomization path not found: " + unit.path());
        }
        reads.files().addScanned(unit.path());
        List<String> texts = new ArrayList<>();
        for (Path file : Folders.list(folder).stream()
                .filter(Files::isRegularFile)
                .sorted()
                .toList()) {
            texts.add(Files.readString(file));
            reads.files().addFile(artifact.relativize(file).normalize().toString());
        }
        return new PlainBuild(unit, String.join("\n---\n", texts), mask);
    }

    private record PlainBuild(Kustomization unit, String inputs, Mask mask) implements Build {
        @Override
        public Optional<Reads> reads() {
            return Optional.empty();
        }

        @Override
        public String secretVersions() {
            return "";
        }

        @Override
        public List<ObjectNode> run() throws RunFailure {
            List<ObjectNode> objects = Output.objects(inputs.getBytes(UTF_8), mask, Optional.empty());
            for (ObjectNode object : objects) {
                unit.targetNamespace()
                        .ifPresent(name -> object.withObjectProperty("metadata").put("namespace", name));
                Output.label(object, unit);
                Output.forApplying(object, mask);
            }
            return objects;
        }

        @Override
        public Set<String> privateFields() {
            return Set.of();
        }

        @Override
        public void close() {}
    }
}
