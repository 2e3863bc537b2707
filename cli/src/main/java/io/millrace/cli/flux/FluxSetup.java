package io.millrace.cli.flux;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.FluxControllers;
import io.millrace.platform.cluster.FluxFlag;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The flags of Flux's controllers, from their Deployments, from patches, and from Flux Operator's FluxInstance. */
public final class FluxSetup {
    static final String STRICT = FluxFlag.GATE + "StrictPostBuildSubstitutions";

    /** Starts the name of a flag that stands for a variable. */
    static final String VARIABLE = "$";

    private static final List<String> MAIN =
            List.of("source-controller", "kustomize-controller", "helm-controller", "notification-controller");

    private final List<FluxFlag> flags = new ArrayList<>();
    private final Set<String> namespaces = new TreeSet<>();
    private final Set<String> syncNames = new HashSet<>(Set.of("flux-system"));
    private final Set<String> warnings = new LinkedHashSet<>();

    private FluxSetup() {}

    public static FluxSetup none() {
        return new FluxSetup();
    }

    public static FluxSetup in(ObjectApi api) throws ApiException, InterruptedException {
        FluxSetup setup = new FluxSetup();
        List<JsonNode> deployments = FluxControllers.in(api);
        deployments.forEach(deployment ->
                setup.addDeployment(deployment, ObjectId.of(deployment).toString()));
        ObjectId instances = ObjectId.of("fluxcd.controlplane.io/v1", "FluxInstance", "", "");
        for (JsonNode instance :
                api.namespaced(instances).isPresent() ? api.listAll(instances, "") : List.<JsonNode>of()) {
            // The Deployments say what has come of it.
            setup.addInstance(
                    instance.path("spec"),
                    instance.at("/metadata/annotations"),
                    ObjectId.of(instance).namespace(),
                    ObjectId.of(instance).toString(),
                    deployments.isEmpty());
        }
        return setup;
    }

    public static FluxSetup in(Repository repository) {
        FluxSetup setup = new FluxSetup();
        for (Repository.Document document : repository.documents()) {
            JsonNode object = document.content();
            ObjectId id = ObjectId.of(object);
            String namespace = id.namespace().isEmpty() ? "flux-system" : id.namespace();
            // The chart flux-instance takes the instance as its values, which may be in a file of their own.
            JsonNode values = id.kind().equals("HelmRelease")
                    ? object.at("/spec/values")
                    : id.kind().isEmpty() ? object : Json.object();
            if (FluxControllers.isOne(object)) {
                setup.addDeployment(object, document.file());
            } else if (id.is("fluxcd.controlplane.io", "FluxInstance")) {
                setup.addInstance(
                        object.path("spec"), object.at("/metadata/annotations"), namespace, document.file(), true);
            } else if (Stream.of("distribution", "kustomize", "sync")
                    .anyMatch(field -> values.path("instance").path(field).isObject())) {
                setup.addInstance(
                        values.path("instance"), values.path("commonAnnotations"), namespace, document.file(), true);
            } else if (document.file().matches("(?s)(.*/)?(kustomization\\.ya?ml|Kustomization)")) {
                setup.addKustomization(object, repository.root().resolve(document.file()), document.file());
            }
        }
        return setup;
    }

    public List<FluxFlag> flags() {
        return flags;
    }

    /** The namespaces that the controllers run in. */
    public Set<String> namespaces() {
        return namespaces;
    }

    /** The names of the sources that hold the clusters' own repository. */
    public Set<String> syncNames() {
        return syncNames;
    }

    /** What would start Flux's controllers again. */
    public Set<String> warnings() {
        return warnings;
    }

    private void addDeployment(JsonNode deployment, String place) {
        String controller = FluxControllers.nameOf(deployment);
        String namespace = ObjectId.of(deployment).namespace().isEmpty()
                ? "flux-system"
                : ObjectId.of(deployment).namespace();
        namespaces.add(namespace);
        FluxFlag.of(deployment, place)
                .forEach(flag -> flags.add(new FluxFlag(controller, namespace, flag.name(), flag.value(), place)));
        for (JsonNode variable : deployment.at("/spec/template/spec/containers/0/env")) {
            if (Json.text(variable, "/name").matches("(?i)(https?|no)_proxy")) {
                flags.add(new FluxFlag(
                        controller,
                        namespace,
                        VARIABLE + Json.text(variable, "/name").toUpperCase(Locale.ROOT),
                        Json.text(variable, "/value"),
                        place));
            }
        }
        if (controller.equals("kustomize-controller")) {
            addVersion(Json.text(deployment, "/metadata/labels/app.kubernetes.io~1version"), namespace, place);
        }
    }

    private void addVersion(String version, String namespace, String place) {
        if (version.matches("v?2\\.[0-8](\\..*)?")) {
            flags.add(new FluxFlag(
                    "kustomize-controller",
                    namespace,
                    STRICT,
                    "false",
                    "the defaults of Flux " + version + " in " + place));
        }
    }

    private void addInstance(JsonNode spec, JsonNode annotations, String namespace, String place, boolean withFlags) {
        FluxPatches patches = new FluxPatches(namespace);
        spec.at("/kustomize/patches")
                .forEach(entry -> documents(Json.text(entry, "/patch").getBytes(UTF_8))
                        .forEach(patch -> patches.add(patch, entry.path("target"))));
        syncNames.add(spec.at("/sync/name").asString(namespace));
        List<String> components = spec.path("components").isEmpty()
                ? MAIN
                : spec.path("components")
                        .valueStream()
                        .map(name -> name.asString(""))
                        .toList();
        if (!annotations.path("fluxcd.controlplane.io/reconcile").asString("").equalsIgnoreCase("disabled")
                && !patches.stopped()
                        .containsAll(components.stream()
                                .filter(FluxControllers.SUCCESSORS::containsKey)
                                .toList())) {
            warnings.add(
                    place
                            + ": Flux Operator would start Flux's controllers again. At the move, patch them to replicas: 0 in the instance's kustomize.patches");
        }
        if (!withFlags) {
            return;
        }
        namespaces.add(namespace);
        addVersion(Json.text(spec, "/distribution/version"), namespace, place);
        patches.flags(place).stream()
                .filter(flag -> components.contains(flag.controller()))
                .forEach(flags::add);
        for (String controller : components.stream()
                .filter(FluxControllers.SUCCESSORS::containsKey)
                .toList()) {
            List<String> words = new ArrayList<>();
            if (spec.at("/cluster/multitenant").asBoolean(false) && !controller.equals("source-controller")) {
                words.add("--" + FluxFlag.NO_CROSS_NAMESPACE);
                if (controller.matches("(kustomize|helm)-controller")) {
                    words.add("--" + FluxFlag.SERVICE_ACCOUNT + "="
                            + Json.text(spec, "/cluster/tenantDefaultServiceAccount")
                                    .replaceFirst("^$", "default"));
                }
                if (controller.equals("kustomize-controller")) {
                    words.add("--" + FluxFlag.NO_REMOTE_BASES);
                }
            }
            for (JsonNode shard :
                    controller.equals("notification-controller") ? Json.object() : spec.at("/sharding/shards")) {
                String key = spec.at("/sharding/key").asString("sharding.fluxcd.io/key");
                Stream.of("!" + key, key + "=" + shard.asString(""))
                        .forEach(selector -> flags.add(
                                new FluxFlag(controller, namespace, FluxFlag.LABEL_SELECTOR, selector, place)));
            }
            flags.addAll(FluxFlag.parse(controller, namespace, words, place));
        }
    }

    private void addKustomization(JsonNode kustomization, Path file, String place) {
        boolean ofFlux = Stream.of("resources", "bases")
                .anyMatch(field ->
                        kustomization.path(field).toString().matches(".*(gotk-components|fluxcd/flux2|flux-system).*"));
        FluxPatches patches = new FluxPatches(kustomization.path("namespace").asString("flux-system"));
        for (String field : List.of("patchesStrategicMerge", "patches", "patchesJson6902")) {
            for (JsonNode entry : kustomization.path(field)) {
                // A patch for every Deployment is Flux's only in Flux's own kustomization.
                if (ofFlux
                        || !entry.has("target")
                        || entry.path("target").toString().matches(".*(-controller|source-watcher|part-of=flux).*")) {
                    String path = entry.isString() ? entry.asString() : Json.text(entry, "/path");
                    documents(
                                    path.isEmpty() || path.contains("\n")
                                            ? (path + Json.text(entry, "/patch")).getBytes(UTF_8)
                                            : bytesOf(file, path))
                            .forEach(patch -> patches.add(patch, entry.path("target")));
                }
            }
        }
        flags.addAll(patches.flags(place));
    }

    /** A patch that cannot be read fails the build of its kustomization, which names it. */
    private static byte[] bytesOf(Path kustomization, String path) {
        try (InputStream in = Files.newInputStream(kustomization.resolveSibling(path))) {
            return in.readNBytes(YamlReader.MAX_BYTES + 1);
        } catch (IOException | InvalidPathException e) {
            return new byte[0];
        }
    }

    private static List<JsonNode> documents(byte[] yaml) {
        try {
            return YamlReader.read(yaml, "").stream().map(YamlDocument::content).toList();
        } catch (YamlException e) {
            return List.of();
        }
    }
}
