package io.millrace.cli.planning;

import io.millrace.cli.flux.Repository;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.OfflineRenders;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Finds the Kustomization that builds the cluster's folder. */
record Roots(String path, List<String> sources, RenderPool pool) {
    /** A root that its own folder holds, and what it renders. */
    record Found(Optional<ObjectNode> unit, List<ObjectNode> objects) {}

    /** The root of a cluster whose folder does not hold its own. */
    ObjectNode assumed() {
        String source = sources.get(0);
        return Repository.unit(
                source.contains("/") ? source.replaceFirst("/.*", "") : "flux-system",
                source.replaceFirst(".*/", ""),
                "./" + path);
    }

    /** A root that builds itself may leave its namespace to its own spec. */
    static String namespaceOf(JsonNode root) {
        String namespace = ObjectId.of(root).namespace();
        return namespace.isEmpty() ? root.at("/spec/targetNamespace").asString("flux-system") : namespace;
    }

    /** Whether an object is a Kustomization of the cluster's folder in this checkout. */
    boolean isRoot(JsonNode object) {
        return buildsCheckout(object) && folderOf(object).equals(path);
    }

    /** For a folder that has no root. It is the wrong one if it holds the root of another folder. */
    void refuseOtherFolder(List<ObjectNode> objects) {
        ObjectId assumed = ObjectId.of(assumed()).atVersion("");
        for (ObjectNode object : objects) {
            ObjectId id = ObjectId.of(object).atVersion("");
            String folder = folderOf(object);
            if (buildsCheckout(object) && (id.equals(assumed) || path.startsWith(folder + "/"))) {
                String right = Texts.oneLine(folder.isEmpty() ? "." : folder);
                throw new Refusal("--path is not the cluster's folder: its " + Texts.oneLine(id.toString()) + " builds "
                        + right + ", so plan that folder");
            }
        }
    }

    private static String folderOf(JsonNode unit) {
        return Stream.of(Json.text(unit, "/spec/path").split("/", -1))
                .filter(part -> !part.matches("\\.?"))
                .collect(Collectors.joining("/"));
    }

    private boolean buildsCheckout(JsonNode object) {
        ObjectId id = ObjectId.of(object);
        String source = Json.text(object, "/spec/sourceRef/name");
        String namespace = object.at("/spec/sourceRef/namespace").asString(namespaceOf(object));
        return id.is(Kustomization.GROUP, "Kustomization")
                && !object.path("spec").has("kubeConfig")
                && (sources.contains(source) || sources.contains(namespace + "/" + source));
    }

    /** The folder is built to find it, since the folder's own patches may change it. */
    Found in(Recipes recipes, Repository folder) throws InterruptedException {
        List<ObjectNode> written =
                folder.documents().stream().map(Repository.Document::content).toList();
        Optional<ObjectNode> declared = written.stream().filter(this::isRoot).findFirst();
        ObjectNode first = new PlannedUnit("", declared.orElseGet(this::assumed), Optional.empty()).object;
        List<ObjectNode> objects = pool.render(recipes.of(first, new Written(written), Optional.empty()))
                .rendered()
                .map(OfflineRenders.Rendered::objects)
                .orElse(List.of());
        return new Found(objects.stream().filter(this::isRoot).findFirst().or(() -> declared), objects);
    }

    /** The objects as they stand in the folder's files. Secrets are left out, since only a build gives them their final form. */
    private record Written(List<ObjectNode> objects) implements References {
        @Override
        public Optional<ObjectNode> find(ObjectId id) {
            return objects.stream()
                    .filter(object -> !id.is("", "Secret")
                            && ObjectId.of(object).atVersion("").equals(id.atVersion("")))
                    .findFirst();
        }

        @Override
        public boolean isDeleted(ObjectId id) {
            return false;
        }

        @Override
        public List<JsonNode> all(String kind, String namespace) {
            return objects.stream()
                    .filter(object -> ObjectId.of(object).kind().equals(kind)
                            && ObjectId.of(object).namespace().equals(namespace))
                    .<JsonNode>map(object -> object)
                    .toList();
        }
    }
}
