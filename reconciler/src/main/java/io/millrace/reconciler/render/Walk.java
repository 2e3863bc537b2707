package io.millrace.reconciler.render;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.files.Folders;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.decide.RunFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/** Finds the files that a build reads by following its kustomization files, and refuses what leaves the artifact. */
final class Walk {
    private static final List<String> FILE_NAMES = List.of("kustomization.yaml", "kustomization.yml", "Kustomization");
    private static final List<String> RESOURCES = List.of("resources", "bases", "components");
    private static final List<String> YAML_FILES = List.of(
            "crds", "configurations", "openapi.path", "patches.path", "patchesJson6902.path", "replacements.path");
    private static final List<String> PLUGIN_CONFIGS = List.of("generators", "transformers", "validators");
    private static final List<String> HELM = List.of("helmCharts", "helmChartInflationGenerator");
    private static final Pattern REMOTE = Pattern.compile("(?s)(.*://|git@|git::|github\\.com[/:]).*");
    private static final int MAX_DEPTH = 100;

    private final BuildInputs inputs;
    private final Set<Path> visited = new HashSet<>();

    Walk(BuildInputs inputs) {
        this.inputs = inputs;
    }

    /** Walks from a unit's folder, and returns its kustomization for the caller to edit. Flux's is made if there is none. */
    ObjectNode from(Path folder) throws RunFailure, IOException {
        ObjectNode root;
        if (fileIn(folder).isPresent()) {
            visited.add(folder);
            root = visit(folder, 0);
        } else {
            root = inputs.addKustomization(folder.resolve(FILE_NAMES.get(0)), Json.object());
            List<String> resources = new ArrayList<>();
            scan(folder, folder, resources);
            root.set("resources", Json.tree(resources));
        }
        return root;
    }

    private void scan(Path top, Path folder, List<String> resources) throws RunFailure, IOException {
        for (Path entry : Folders.list(folder)) {
            if (Files.isDirectory(entry) && fileIn(entry).isEmpty()) {
                scan(top, entry, resources);
            } else if (Files.isDirectory(entry)
                    || entry.toString().endsWith(".yaml")
                    || entry.toString().endsWith(".yml")) {
                resources.add("./" + top.relativize(entry));
                resource(entry, 0);
            }
        }
    }

    private void resource(Path path, int depth) throws RunFailure, IOException {
        if (!Files.isDirectory(path)) {
            inputs.addYaml(path, true);
        } else if (visited.add(path)) {
            visit(path, depth + 1);
        }
    }

    private ObjectNode visit(Path folder, int depth) throws RunFailure, IOException {
        Path file = fileIn(folder)
                .orElseThrow(() -> RunFailure.build(
                        "the folder " + inputs.name(folder) + " is named as a resource and has no kustomization.yaml"));
        if (depth > MAX_DEPTH) {
            throw RunFailure.build(inputs.name(file) + ": kustomizations nest deeper than the limit of " + MAX_DEPTH);
        }
        ObjectNode kustomization = inputs.readKustomization(file);
        for (String field : HELM) {
            if (!Fields.all(kustomization, field).isEmpty()) {
                throw RunFailure.build(inputs.name(file) + ": " + field + " is not allowed, as in Flux");
            }
        }
        for (String reference : texts(kustomization, RESOURCES)) {
            resource(resolve(file, reference), depth);
        }
        for (String reference : texts(kustomization, YAML_FILES)) {
            inputs.addYaml(resolve(file, reference), false);
        }
        for (String patch : Fields.texts(kustomization, "patchesStrategicMerge")) {
            if (!isInline(patch)) {
                inputs.addYaml(resolve(file, patch), false);
            }
        }
        for (String field : PLUGIN_CONFIGS) {
            for (String config : Fields.texts(kustomization, field)) {
                inputs.becomeUnsure(inputs.name(file) + ": " + field);
                if (!isInline(config)) {
                    resource(resolve(file, config), depth);
                }
            }
        }
        generatorInputs(file, kustomization, "configMapGenerator");
        generatorInputs(file, kustomization, "secretGenerator");
        return kustomization;
    }

    private void generatorInputs(Path file, ObjectNode kustomization, String generator) throws RunFailure, IOException {
        boolean secret = generator.equals("secretGenerator");
        for (String source : Fields.texts(kustomization, generator + ".files")) {
            inputs.addData(resolve(file, source.substring(source.indexOf('=') + 1)), secret);
        }
        for (String source : texts(kustomization, List.of(generator + ".envs", generator + ".env"))) {
            inputs.addData(resolve(file, source), secret);
        }
    }

    private Path resolve(Path file, String reference) throws RunFailure {
        String problem;
        try {
            Path path = file.resolveSibling(reference).normalize();
            if (REMOTE.matcher(reference).matches()) {
                problem = "is remote, and Millrace does not implement remote bases";
            } else if (reference.startsWith("/") || !inputs.contains(file, reference)) {
                problem = "points outside the artifact";
            } else if (!Files.exists(path)) {
                problem = "does not exist";
            } else {
                return path;
            }
        } catch (InvalidPathException e) {
            problem = "is not a path";
        }
        throw RunFailure.build(
                inputs.name(file) + ": " + reference.replaceFirst("://[^/]*@", "://***@") + " " + problem);
    }

    private Optional<Path> fileIn(Path folder) throws RunFailure {
        List<Path> files = FILE_NAMES.stream()
                .map(folder::resolve)
                .filter(Files::isRegularFile)
                .toList();
        if (files.size() > 1) {
            throw RunFailure.build("the folder " + inputs.name(folder) + " has more than one kustomization file");
        }
        return files.stream().findFirst();
    }

    private static List<String> texts(ObjectNode kustomization, List<String> paths) {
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
