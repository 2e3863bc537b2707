package io.millrace.cli.flux;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What Flux Operator is told to install: a FluxInstance, or the values of the chart that makes one.
 *
 * @param doubt says why the spec may lack something; it may be empty
 */
public record FluxInstance(String namespace, JsonNode spec, JsonNode annotations, String doubt) {
    /** The instance that an object is or makes. The ConfigMaps of a release's values are looked for {@code among} these. */
    public static Optional<FluxInstance> of(JsonNode object, List<? extends JsonNode> among) {
        ObjectId id = ObjectId.of(object);
        String namespace = id.namespace().isEmpty() ? "flux-system" : id.namespace();
        if (id.is("fluxcd.controlplane.io", "FluxInstance")) {
            return Optional.of(
                    new FluxInstance(namespace, object.path("spec"), object.at("/metadata/annotations"), ""));
        }
        if (!id.kind().equals("HelmRelease")) {
            return Optional.empty();
        }
        ObjectNode values = Json.object();
        String doubt = object.path("spec").has("postRenderers") ? "its postRenderers may change the instance" : "";
        for (JsonNode from : object.at("/spec/valuesFrom")) {
            Optional<JsonNode> found = valuesIn(from, among);
            found.ifPresent(more -> Json.merge(values, more));
            if (found.isEmpty()) {
                doubt = "its values in " + Json.text(from, "/kind") + "/" + Json.text(from, "/name")
                        + (from.has("targetPath")
                                ? " have a targetPath, which is not followed here"
                                : " cannot be read here");
            }
        }
        Json.merge(values, object.at("/spec/values").deepCopy());
        return chartOf(object).equals("flux-instance")
                        || Stream.of(
                                        "/distribution/version",
                                        "/kustomize/patches",
                                        "/sync/url",
                                        "/cluster/multitenant",
                                        "/sharding/shards")
                                .anyMatch(
                                        field -> !values.at("/instance" + field).isMissingNode())
                ? Optional.of(new FluxInstance(
                        object.at("/spec/targetNamespace").asString(namespace),
                        values.path("instance"),
                        values.path("commonAnnotations"),
                        doubt))
                : Optional.empty();
    }

    /** The name of a release's chart, or else of the source that holds it. */
    static String chartOf(JsonNode release) {
        return Json.text(release, "/spec/chart/spec/chart") + Json.text(release, "/spec/chartRef/name");
    }

    /** The name of the source and of the Kustomization that it makes. */
    public String syncName() {
        return spec.at("/sync/name").asString(namespace);
    }

    /** The Kustomization that it makes, if it has a {@code sync}. */
    public Optional<ObjectNode> sync() {
        ObjectNode unit = Repository.unit(namespace, syncName(), Json.text(spec, "/sync/path"));
        unit.withObject("/spec/sourceRef").put("kind", spec.at("/sync/kind").asString("GitRepository"));
        return Optional.of(unit).filter(made -> spec.path("sync").has("url"));
    }

    private static Optional<JsonNode> valuesIn(JsonNode from, List<? extends JsonNode> among) {
        return among.stream()
                .filter(object -> Json.text(from, "/kind").equals("ConfigMap")
                        && !from.has("targetPath")
                        && Json.text(object, "/kind").equals("ConfigMap")
                        && ObjectId.of(object).name().equals(Json.text(from, "/name")))
                .flatMap(map -> FluxPatches.documents(map.path("data")
                                .path(from.path("valuesKey").asString("values.yaml"))
                                .asString("")
                                .getBytes(UTF_8))
                        .stream())
                .findFirst();
    }
}
