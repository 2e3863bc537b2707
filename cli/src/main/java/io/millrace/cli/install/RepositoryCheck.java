package io.millrace.cli.install;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.cli.local.LocalBuilder;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Checks the Flux resources in a folder, and builds each Kustomization whose path is there. */
final class RepositoryCheck {
    private final CheckResults results;
    private final Compatibility compatibility;
    private final Map<String, Kustomization> units = new LinkedHashMap<>();

    RepositoryCheck(CheckResults results, Compatibility compatibility) {
        this.results = results;
        this.compatibility = compatibility;
    }

    void run(Path folder) throws IOException, InterruptedException {
        if (!Files.isDirectory(folder)) {
            throw new Refusal(folder + " is not a folder");
        }
        Path root = folder.toRealPath();
        try (Stream<Path> files = Files.walk(root)) {
            for (Path file : files.filter(
                            found -> found.toString().matches("(?s).*\\.ya?ml") && Files.isRegularFile(found))
                    .sorted()
                    .toList()) {
                read(file, root.relativize(file).toString());
            }
        }
        try (LocalBuilder builder = new LocalBuilder(Optional.empty(), false, false)) {
            for (Map.Entry<String, Kustomization> entry : units.entrySet()) {
                build(builder, root, entry.getKey(), entry.getValue());
            }
        }
    }

    private void read(Path file, String name) throws IOException {
        byte[] bytes;
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(YamlReader.MAX_BYTES + 1);
        }
        try {
            for (YamlDocument document : YamlReader.read(bytes, name)) {
                JsonNode object = document.content();
                // One that lacks these is a patch, and is checked in the build that uses it.
                boolean patch = ObjectId.of(object).group().matches("(kustomize|helm|source)\\.toolkit\\.fluxcd\\.io")
                        && Stream.of("sourceRef", "url", "bucketName", "interval")
                                .noneMatch(object.path("spec")::has);
                if (!patch
                        && compatibility.check(object, name)
                        && ObjectId.of(object).kind().equals("Kustomization")) {
                    units.put(name + ": " + ObjectId.of(object), Json.parse(object.toString(), Kustomization.class));
                }
            }
        } catch (YamlException e) {
            if (YamlReader.decode(bytes).contains("toolkit.fluxcd.io/")) {
                results.warn(Texts.describe(e) + "; it was not checked");
            }
        }
    }

    /** The path may be in another repository, so a failure is only a warning. */
    private void build(LocalBuilder builder, Path root, String place, Kustomization unit)
            throws IOException, InterruptedException {
        if (root.resolve("./" + unit.path()).normalize().equals(root)
                && !unit.sourceKey().name().equals("flux-system")) {
            results.warn(place + " was not built: it is the whole of " + unit.sourceKey()
                    + ", which may be another repository");
            return;
        }
        if (!Files.isDirectory(root.resolve("./" + unit.path()))) {
            results.warn(place + " was not built: this folder has no " + unit.path());
            return;
        }
        try {
            List<YamlDocument> objects =
                    YamlReader.read(builder.print(unit, root).getBytes(UTF_8), place);
            objects.stream()
                    .map(YamlDocument::content)
                    .filter(object -> ObjectId.of(object).group().endsWith(".toolkit.fluxcd.io"))
                    .forEach(object -> compatibility.check(object, "the build of " + unit.path()));
            results.fine(place + " builds " + objects.size() + " objects");
        } catch (Refusal | YamlException e) {
            results.warn(place + " was not built: "
                    + Texts.describe(e)
                            .replace(", and --no-remote-bases forbids that", ", and this check fetches nothing"));
        }
    }
}
