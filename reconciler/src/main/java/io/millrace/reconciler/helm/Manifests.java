package io.millrace.reconciler.helm;

import static io.millrace.platform.resource.HelmRelease.RELEASE_NAME;
import static io.millrace.platform.resource.HelmRelease.RELEASE_NAMESPACE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.ParseLimit;
import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlDocument;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.render.Output;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads what Helm renders and stores. */
final class Manifests {
    static final String STRANGER = "it does not carry this release's annotations";
    static final String KEPT = "its helm.sh/resource-policy is keep";
    private static final String HOOK = "helm.sh/hook";
    /** Helm tells a post-renderer which template an object came from. */
    static final String TEMPLATE = "postrenderer.helm.sh/postrender-filename";

    private static final Pattern SOURCE = Pattern.compile("(?m)^---\\n# Source: ");

    private Manifests() {}

    /** The objects in a text, with lists taken apart. The mask learns their secrets. */
    static List<ObjectNode> parse(byte[] yaml, Mask mask) throws RunFailure {
        return parse(yaml, "", new ParseLimit(), mask);
    }

    /** The same for a chart's CRDs. */
    static List<ObjectNode> crds(byte[] yaml, Mask mask) throws RunFailure {
        return parse(yaml, "the chart's crds/", new ParseLimit(), mask);
    }

    /** The objects and the hooks of a dry run's release. */
    static List<ObjectNode> rendered(JsonNode release, Mask mask) throws RunFailure {
        List<ObjectNode> objects = new ArrayList<>();
        ParseLimit limit = new ParseLimit();
        for (String part : SOURCE.split(Json.text(release, "/manifest"), -1)) {
            objects.addAll(parse(
                    part.substring(part.indexOf('\n') + 1).getBytes(UTF_8),
                    part.lines().findFirst().orElse(""),
                    limit,
                    mask));
        }
        for (JsonNode hook : release.path("hooks")) {
            objects.addAll(parse(Json.text(hook, "/manifest").getBytes(UTF_8), Json.text(hook, "/path"), limit, mask));
        }
        return objects;
    }

    /** Of an object that is rendered twice the later stands, as helm applies one after the other. Hooks may share a name. */
    static List<ObjectNode> once(List<ObjectNode> objects, String namespace) {
        Map<Object, ObjectNode> distinct = new LinkedHashMap<>();
        for (ObjectNode object : objects) {
            ObjectId id = ObjectId.of(object).atVersion("");
            distinct.put(
                    isHook(object) || id.name().isEmpty()
                            ? new Object()
                            : id.namespace().isEmpty() ? id.inNamespace(namespace) : id,
                    object);
        }
        return List.copyOf(distinct.values());
    }

    private static List<ObjectNode> parse(byte[] yaml, String origin, ParseLimit limit, Mask mask) throws RunFailure {
        List<ObjectNode> objects = new ArrayList<>();
        try {
            for (YamlDocument document :
                    YamlReader.read(yaml, origin.isEmpty() ? "the chart's manifests" : origin, limit)) {
                mask.addSecretsIn(document.content());
                add(document.content(), origin, objects);
            }
        } catch (YamlException e) {
            throw RunFailure.build(Texts.describe(e));
        }
        objects.forEach(object -> mask.spare(ObjectId.of(object)));
        return objects;
    }

    /** A stored revision's objects, as Helm applied them. */
    static List<ObjectNode> of(Release release, ObjectReader api, Mask mask)
            throws RunFailure, ApiException, InterruptedException {
        return applied(parse(release.manifest().getBytes(UTF_8), mask), release.name(), release.namespace(), api, mask);
    }

    /** The named objects that are no hooks, as Helm applies them. */
    static List<ObjectNode> applied(
            List<ObjectNode> rendered, String release, String namespace, ObjectReader api, Mask mask)
            throws RunFailure, ApiException, InterruptedException {
        List<ObjectNode> objects = new ArrayList<>();
        for (ObjectNode source : rendered) {
            ObjectId id = ObjectId.of(source);
            if (isHook(source) || id.name().isEmpty()) {
                continue;
            }
            ObjectNode object = source.deepCopy();
            mapping(object, "labels").put("app.kubernetes.io/managed-by", "Helm");
            mapping(object, "annotations")
                    .put(RELEASE_NAME, release)
                    .put(RELEASE_NAMESPACE, namespace)
                    .remove(TEMPLATE);
            if (!api.namespaced(id).orElse(true)) {
                object.withObjectProperty("metadata").remove("namespace");
            } else if (id.namespace().isEmpty()) {
                object.withObjectProperty("metadata").put("namespace", namespace);
            }
            Output.forApplying(object, mask);
            objects.add(object);
        }
        return once(objects, namespace);
    }

    static List<ObjectId> ids(List<ObjectNode> objects) {
        return objects.stream().map(ObjectId::of).toList();
    }

    static boolean isHook(JsonNode object) {
        return object.at("/metadata/annotations").has(HOOK);
    }

    /** The event of each hook, once for each. */
    static List<String> hookEvents(List<ObjectNode> rendered) {
        return rendered.stream()
                .filter(Manifests::isHook)
                .flatMap(hook -> Stream.of(annotation(hook, HOOK).split(",", -1)))
                .map(event -> event.strip().toLowerCase(Locale.ROOT))
                .toList();
    }

    static boolean belongsTo(JsonNode live, Release release) {
        return annotation(live, RELEASE_NAME).equals(release.name())
                && annotation(live, RELEASE_NAMESPACE).equals(release.namespace());
    }

    static boolean isKept(JsonNode object) {
        return annotation(object, "helm.sh/resource-policy").strip().equalsIgnoreCase("keep");
    }

    /** Why a live object that has left a release must stay. */
    static Optional<String> objection(JsonNode live, Release release) {
        return !belongsTo(live, release) ? Optional.of(STRANGER) : isKept(live) ? Optional.of(KEPT) : Optional.empty();
    }

    /** Where an object came from, for a message. */
    static String origin(JsonNode object) {
        return annotation(object, TEMPLATE);
    }

    /** The object's labels or annotations, made if need be. */
    static ObjectNode mapping(ObjectNode object, String name) throws RunFailure {
        if (object.get("metadata") instanceof ObjectNode metadata
                && (!metadata.hasNonNull(name) || metadata.get(name).isObject())) {
            return metadata.get(name) instanceof ObjectNode mapping ? mapping : metadata.putObject(name);
        }
        throw RunFailure.build(
                origin(object) + ": " + ObjectId.of(object) + ": metadata." + name + " must be a mapping");
    }

    private static void add(JsonNode document, String inherited, List<ObjectNode> objects) throws RunFailure {
        String origin = origin(document).isEmpty() ? inherited : origin(document);
        if (document.path("items").isArray() && Json.text(document, "/kind").endsWith("List")) {
            for (JsonNode item : document.path("items")) {
                add(item, origin, objects);
            }
        } else if (document instanceof ObjectNode object
                && !Json.text(object, "/kind").isEmpty()
                && !Json.text(object, "/apiVersion").isEmpty()) {
            if (!inherited.isEmpty()) {
                mapping(object, "annotations").put(TEMPLATE, origin);
            }
            objects.add(object);
        } else {
            throw RunFailure.build((origin.isEmpty() ? "a manifest" : origin)
                    + ": this is not a Kubernetes object: it has no kind or no apiVersion");
        }
    }

    private static String annotation(JsonNode object, String name) {
        return Json.text(object.at("/metadata/annotations").path(name), "");
    }
}
