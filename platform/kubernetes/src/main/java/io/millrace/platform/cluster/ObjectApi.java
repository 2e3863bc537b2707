package io.millrace.platform.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads and writes objects of any kind, as one identity. */
public final class ObjectApi implements ObjectReader {
    private static final int MAX_LISTED = 100;

    private final Rest rest;
    private final Discovery discovery;
    private final @Nullable ObjectApi parent;

    ObjectApi(Rest rest) {
        this(rest, new Discovery(rest), null);
    }

    private ObjectApi(Rest rest, Discovery discovery, @Nullable ObjectApi parent) {
        this.rest = rest;
        this.discovery = discovery;
        this.parent = parent;
    }

    ObjectApi impersonating(String user) {
        return new ObjectApi(rest.impersonating(user), discovery, this);
    }

    /** The same cluster, with no impersonation. */
    ObjectApi connection() {
        return requireNonNullElse(parent, this);
    }

    Rest rest() {
        return rest;
    }

    @Override
    public Optional<String> apiVersionOf(String kind, String group) throws ApiException, InterruptedException {
        return discovery.apiVersionOf(kind, group);
    }

    @Override
    public List<JsonNode> list(ObjectId kind, String labelSelector) throws ApiException, InterruptedException {
        return rest.get(
                        collection(kind) + "?limit=" + MAX_LISTED + "&labelSelector="
                                + URLEncoder.encode(labelSelector, UTF_8),
                        Rest.JSON)
                .path("items")
                .valueStream()
                .toList();
    }

    @Override
    public Optional<Boolean> namespaced(ObjectId id) throws ApiException, InterruptedException {
        return discovery.find(id).map(Discovery.Served::namespaced);
    }

    @Override
    public Optional<JsonNode> get(ObjectId id) throws ApiException, InterruptedException {
        return discovery.find(id).isEmpty() ? Optional.empty() : rest.find(path(id));
    }

    @Override
    public Optional<JsonNode> getAtAnyVersion(ObjectId id) throws ApiException, InterruptedException {
        Optional<JsonNode> found = get(id);
        if (found.isPresent()) {
            return found;
        }
        discovery.forget(id);
        if (discovery.find(id).isPresent()) {
            return found;
        }
        for (String version : discovery.versions(id.group())) {
            if (discovery.find(id.atVersion(version)).isPresent()) {
                return get(id.atVersion(version));
            }
        }
        return found;
    }

    /** The Kubernetes Events about objects of this kind and name. */
    public List<JsonNode> eventsAbout(ObjectId id) throws ApiException, InterruptedException {
        String about = "involvedObject.kind=" + id.kind() + ",involvedObject.name=" + id.name();
        return rest.get(
                        collection(ObjectId.of("v1", "Event", id.namespace(), "")) + "?fieldSelector="
                                + URLEncoder.encode(about, UTF_8),
                        Rest.JSON)
                .path("items")
                .valueStream()
                .toList();
    }

    /** The metadata of every such object in the id's namespace. */
    public List<JsonNode> listMetadata(ObjectId kind, String labelSelector) throws ApiException, InterruptedException {
        return rest.get(
                        collection(kind) + "?labelSelector=" + URLEncoder.encode(labelSelector, UTF_8),
                        KindFeed.AS_METADATA + "List")
                .path("items")
                .valueStream()
                .toList();
    }

    /** Applies server-side, taking over fields that others hold, and returns the object as it then is. */
    public JsonNode apply(JsonNode object, String fieldManager) throws ApiException, InterruptedException {
        return patch(object, "?force=true&fieldManager=" + fieldManager);
    }

    /** Returns what {@link #apply} would, and changes nothing. */
    public JsonNode dryRun(JsonNode object, String fieldManager) throws ApiException, InterruptedException {
        return patch(object, "?dryRun=All&force=true&fieldManager=" + fieldManager);
    }

    /** Asks whether the object could be created, and changes nothing. The answer is 409 if only its name is in the way. */
    public void dryRunCreate(JsonNode object) throws ApiException, InterruptedException {
        rest.send("POST", collection(ObjectId.of(object)) + "?dryRun=All", Rest.JSON, object);
    }

    /** As {@link #list}, with no limit. An id with no namespace stands for all. */
    public List<JsonNode> listAll(ObjectId kind, String labelSelector) throws ApiException, InterruptedException {
        List<JsonNode> all = new ArrayList<>();
        String next = "";
        do {
            JsonNode page = rest.get(
                    collection(kind) + "?limit=" + MAX_LISTED + "&labelSelector="
                            + URLEncoder.encode(labelSelector, UTF_8) + "&continue=" + URLEncoder.encode(next, UTF_8),
                    Rest.JSON);
            // The items of a built-in kind do not say what they are.
            page.path("items")
                    .forEach(item -> all.add(((ObjectNode) item)
                            .put("apiVersion", kind.apiVersion())
                            .put("kind", kind.kind())));
            next = Json.text(page, "/metadata/continue");
        } while (!next.isEmpty());
        return all;
    }

    public JsonNode create(JsonNode object, String fieldManager) throws ApiException, InterruptedException {
        return Json.parse(rest.send(
                "POST", collection(ObjectId.of(object)) + "?fieldManager=" + fieldManager, Rest.JSON, object));
    }

    /** Deletes the object however it has changed, unless it is another of the same name. */
    public void deleteAsItIs(JsonNode live) throws ApiException, InterruptedException {
        rest.send(
                "DELETE",
                path(ObjectId.of(live)),
                Rest.JSON,
                Json.tree(Map.of("preconditions", Map.of("uid", Json.text(live, "/metadata/uid")))));
    }

    /** Sends a JSON merge patch. */
    public JsonNode merge(ObjectId id, JsonNode patch, String fieldManager) throws ApiException, InterruptedException {
        return Json.parse(
                rest.send("PATCH", path(id) + "?fieldManager=" + fieldManager, "application/merge-patch+json", patch));
    }

    /** Deletes the object only if it is still exactly {@code live}; otherwise the answer is 409. */
    public void delete(JsonNode live) throws ApiException, InterruptedException {
        ObjectNode options = Json.object()
                .put("apiVersion", "v1")
                .put("kind", "DeleteOptions")
                .put("propagationPolicy", "Background");
        options.putObject("preconditions")
                .put("uid", Json.text(live, "/metadata/uid"))
                .put("resourceVersion", Json.text(live, "/metadata/resourceVersion"));
        rest.send("DELETE", path(ObjectId.of(live)), Rest.JSON, options);
    }

    private JsonNode patch(JsonNode object, String query) throws ApiException, InterruptedException {
        return Json.parse(
                rest.send("PATCH", path(ObjectId.of(object)) + query, "application/apply-patch+yaml", object));
    }

    /** The object's path in the API. */
    public String path(ObjectId id) throws ApiException, InterruptedException {
        if (id.namespace().isEmpty() && namespaced(id).orElse(false)) {
            throw new ApiException(400, "namespace not specified; set it in the manifest or in spec.targetNamespace");
        }
        return collection(id) + "/" + Rest.segment(id.name());
    }

    /** The path of the objects of this kind in the id's namespace, or with none, in all. */
    String collection(ObjectId id) throws ApiException, InterruptedException {
        Discovery.Served served = discovery
                .find(id)
                .orElseThrow(() -> new ApiException(
                        404, "no matches for kind \"" + id.kind() + "\" in version \"" + id.apiVersion() + "\""));
        String scope =
                served.namespaced() && !id.namespace().isEmpty() ? "/namespaces/" + Rest.segment(id.namespace()) : "";

        return Discovery.root(id) + scope + "/" + served.plural();
    }
}
