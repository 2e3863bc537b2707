package io.millrace.reconciler.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.decrypt.Format;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the files that a build reads by following its kustomization files. */
final class Walk {
    private static final List<String> FILE_NAMES = List.of("kustomization.yaml", "kustomization.yml", "Kustomization");
    private static final List<String> RESOURCES = List.of("resources", "bases", "components");
    private static final List<String> YAML_FILES =
            List.of("crds", "configurations", "openapi.path", "patchesJson6902.path", "replacements.path");
    private static final List<String> PLUGIN_CONFIGS = List.of("generators", "transformers", "validators");
    private static final List<String> HELM = List.of("helmCharts", "helmChartInflationGenerator");
    private static final Pattern REMOTE = Pattern.compile("(?s)(.*://|git@|git::|github\\.com[/:]).*");
    private static final String SECRET_GENERATOR = "secretGenerator";
    private static final int MAX_DEPTH = 100;

    private final BuildInputs inputs;
    private final Set<Path> visited = new HashSet<>();

    private final References references;
    private final Predicate<Path> excluded;

    Walk(BuildInputs inputs, References references, Predicate<Path> excluded) {
        this.inputs = inputs;
        this.references = references;
        this.excluded = excluded;
    }

    static boolean isRemote(String reference) {
        return REMOTE.matcher(reference).matches();
    }

    /** Walks from a unit's folder. Flux's kustomization is made if there is none. */
    void from(Path folder, Kustomization unit) throws RunFailure, IOException, InterruptedException {
        Optional<Path> own = fileIn(folder);
        Path file = own.orElse(folder.resolve(FILE_NAMES.get(0)));
        if (own.isEmpty()) {
            inputs.read().addScanned(inputs.name(folder));
        }
        ObjectNode root = own.isPresent()
                ? inputs.readKustomization(file)
                : Json.object().set("resources", Json.tree(scan(folder, folder)));
        // As in flux build, a file that is left out is dropped from the folder's own list too.
        if (root.path("resources") instanceof ArrayNode listed) {
            listed.removeIf(entry -> entry.isString()
                    && entry.asString().matches("[\\w./ -]+")
                    && excluded.test(folder.resolve(entry.asString()).normalize()));
        }
        Overlay.apply(unit, root, own.isEmpty(), reference -> references.exists(file, reference));
        visited.add(folder);
        follow(file, root, 0);
    }

    private List<String> scan(Path top, Path folder) throws RunFailure, IOException {
        List<String> resources = new ArrayList<>();
        for (Path entry : Folders.list(folder)) {
            boolean isFolder = Files.isDirectory(entry, LinkOption.NOFOLLOW_LINKS);
            if (isFolder && fileIn(entry).isEmpty()) {
                resources.addAll(scan(top, entry));
            } else if ((isFolder
                            || entry.toString().endsWith(".yaml")
                            || entry.toString().endsWith(".yml"))
                    && !excluded.test(entry)) {
                resources.add("./" + top.relativize(entry));
                if (isFolder) {
                    inputs.read().addUnscanned(inputs.name(entry));
                }
            }
        }
        return resources;
    }

    private void resource(Path path, int depth) throws RunFailure, IOException, InterruptedException {
        if (!Files.isDirectory(path)) {
            inputs.addYaml(path, true);
        } else if (visited.add(path)) {
            Path file = fileIn(path).orElse(null);
            if (file == null) {
                inputs.read().addMissing(inputs.name(path));
                throw RunFailure.build(
                        "the folder " + inputs.name(path) + " is named as a resource and has no kustomization.yaml");
            }
            follow(file, inputs.readKustomization(file), depth + 1);
        }
    }

    private void follow(Path file, ObjectNode kustomization, int depth)
            throws RunFailure, IOException, InterruptedException {
        if (depth > MAX_DEPTH) {
            throw RunFailure.build(inputs.name(file) + ": kustomizations nest deeper than the limit of " + MAX_DEPTH);
        }
        inputs.addKustomization(file, kustomization);
        for (String field : HELM) {
            if (!Fields.all(kustomization, field).isEmpty()) {
                throw RunFailure.build(inputs.name(file) + ": " + field + " is not allowed, as in Flux");
            }
        }
        // Resolving a remote reference rewrites the kustomization.
        ObjectNode written = kustomization.deepCopy();
        for (String reference : texts(written, RESOURCES)) {
            resource(references.resolve(file, kustomization, reference, true), depth);
        }
        for (String reference : texts(written, YAML_FILES)) {
            inputs.addYaml(references.resolve(file, kustomization, reference, false), false);
        }
        for (String reference : Fields.texts(written, "patches.path")) {
            Path patch = references.resolve(file, kustomization, reference, false);
            inputs.addYaml(patch, false);
            inputs.mayBeEncrypted(patch, Format.ofName(reference));
        }
        for (String patch : Fields.texts(written, "patchesStrategicMerge")) {
            if (!isInline(patch)) {
                inputs.addYaml(references.resolve(file, kustomization, patch, false), false);
            }
        }
        for (String field : PLUGIN_CONFIGS) {
            for (String config : Fields.texts(written, field)) {
                inputs.becomeUnsure(inputs.name(file) + ": " + field);
                if (!isInline(config)) {
                    resource(references.resolve(file, kustomization, config, true), depth);
                }
            }
        }
        for (String generator : List.of("configMapGenerator", SECRET_GENERATOR)) {
            for (JsonNode entry : Fields.all(written, generator)) {
                generate(file, kustomization, generator, entry);
            }
        }
    }

    private void generate(Path file, ObjectNode kustomization, String generator, JsonNode entry)
            throws RunFailure, IOException, InterruptedException {
        String name = String.join("", Fields.texts(entry, "name"));
        for (String source : Fields.texts(entry, "files")) {
            data(
                    references.resolve(file, kustomization, source.substring(source.indexOf('=') + 1), false),
                    generator,
                    name,
                    Format.ofName(source.replaceFirst("=.*", "")));
        }
        for (String source : texts(entry, List.of("envs", "env"))) {
            Format format = Format.ofName(source);
            data(
                    references.resolve(file, kustomization, source, false),
                    generator,
                    name,
                    format == Format.BINARY ? Format.DOTENV : format);
        }
    }

    private void data(Path file, String generator, String name, Format format) throws RunFailure, IOException {
        inputs.read().generates(inputs.name(file), name);
        inputs.addData(file, generator.equals(SECRET_GENERATOR));
        if (generator.equals(SECRET_GENERATOR)) {
            inputs.mayBeEncrypted(file, format);
        }
    }

    private Optional<Path> fileIn(Path folder) throws RunFailure {
        List<Path> files = FILE_NAMES.stream()
                .map(folder::resolve)
                .filter(Files::isRegularFile)
                .toList();
        if (files.size() > 1) {
            files.forEach(file -> inputs.read().addFile(inputs.name(file)));
            throw RunFailure.build("the folder " + inputs.name(folder) + " has more than one kustomization file");
        }
        return files.stream().findFirst();
    }

    private static List<String> texts(JsonNode kustomization, List<String> paths) {
        return paths.stream()
                .flatMap(path -> Fields.texts(kustomization, path).stream())
                .toList();
    }

    /** kustomize takes an entry for YAML if it parses as an object with a kind, and for a path otherwise. */
    private static boolean isInline(String entry) {
        try {
            List<YamlDocument> documents = YamlReader.read(entry.getBytes(UTF_8), "");
            return !documents.isEmpty()
                    && documents.stream()
                            .allMatch(document -> document.content().has("kind"));
        } catch (YamlException e) {
            return false;
        }
    }
}
