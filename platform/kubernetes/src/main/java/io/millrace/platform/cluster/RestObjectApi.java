package io.millrace.platform.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.client.http.AsyncBody;
import io.fabric8.kubernetes.client.http.HttpResponse;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.net.URLEncoder;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** An API server, reached over HTTP. */
final class RestObjectApi implements ObjectApi {
    private static final int MAX_LISTED = 100;
    private static final int METADATA_PAGE = 500;

    private final Rest rest;
    private final Discovery discovery;
    private final @Nullable RestObjectApi parent;

    RestObjectApi(Rest rest) {
        this(rest, new Discovery(rest), null);
    }

    private RestObjectApi(Rest rest, Discovery discovery, @Nullable RestObjectApi parent) {
        this.rest = rest;
        this.discovery = discovery;
        this.parent = parent;
    }

    @Override
    public ObjectApi impersonating(String user) throws ApiException {
        return new RestObjectApi(rest.impersonating(user), discovery, this);
    }

    @Override
    public ObjectApi connection() {
        return requireNonNullElse(parent, this);
    }

    @Override
    public KindWatch watch(ObjectId kind, KindWatch.Listener listener) {
        return new StreamingKindWatch(this, kind, listener);
    }

    @Override
    public CompletableFuture<HttpResponse<AsyncBody>> relay(
            String method,
            String uri,
            @Nullable String accept,
            @Nullable String contentType,
            byte[] body,
            AsyncBody.Consumer<List<ByteBuffer>> consumer) {
        return rest.relay(method, uri, accept, contentType, body, consumer);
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
        try {
            if (discovery.find(id).isPresent()) {
                return Optional.of(rest.get(path(id), Rest.JSON));
            }
        } catch (ApiException e) {
            if (e.status() != 404) {
                throw e;
            }
            // Only a version that is served answers with the name of what it lacks.
            if (Texts.describe(e).endsWith("\"" + id.name() + "\" not found")) {
                return Optional.empty();
            }
        }
        discovery.forget(id);
        if (discovery.find(id).isPresent()) {
            return Optional.empty();
        }
        for (String version : discovery.versions(id.group())) {
            if (discovery.find(id.atVersion(version)).isPresent()) {
                return get(id.atVersion(version));
            }
        }
        return Optional.empty();
    }

    @Override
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

    @Override
    public JsonNode apply(JsonNode object, String fieldManager) throws ApiException, InterruptedException {
        return patch(object, "?force=true&fieldManager=" + fieldManager);
    }

    @Override
    public JsonNode dryRun(JsonNode object, String fieldManager) throws ApiException, InterruptedException {
        return patch(object, "?dryRun=All&force=true&fieldManager=" + fieldManager);
    }

    @Override
    public void dryRunCreate(JsonNode object) throws ApiException, InterruptedException {
        rest.send("POST", collection(ObjectId.of(object)) + "?dryRun=All", Rest.JSON, object);
    }

    @Override
    public JsonNode create(JsonNode object, String fieldManager) throws ApiException, InterruptedException {
        return Json.parse(rest.send(
                "POST", collection(ObjectId.of(object)) + "?fieldManager=" + fieldManager, Rest.JSON, object));
    }

    @Override
    public void deleteAsItIs(JsonNode live) throws ApiException, InterruptedException {
        rest.send(
                "DELETE",
                path(ObjectId.of(live)),
                Rest.JSON,
                Json.tree(Map.of("preconditions", Map.of("uid", Json.text(live, "/metadata/uid")))));
    }

    @Override
    public JsonNode merge(ObjectId id, JsonNode patch, String fieldManager) throws ApiException, InterruptedException {
        return Json.parse(
                rest.send("PATCH", path(id) + "?fieldManager=" + fieldManager, "application/merge-patch+json", patch));
    }

    @Override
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

    @Override
    public List<JsonNode> listMetadata(ObjectId kind, String labelSelector) throws ApiException, InterruptedException {
        return pages(kind, labelSelector, METADATA_PAGE, StreamingKindWatch.AS_METADATA + "List");
    }

    @Override
    public List<JsonNode> listAll(ObjectId kind, String labelSelector) throws ApiException, InterruptedException {
        List<JsonNode> all = pages(kind, labelSelector, MAX_LISTED, Rest.JSON);
        // The items of a built-in kind do not say what they are.
        all.forEach(
                item -> ((ObjectNode) item).put("apiVersion", kind.apiVersion()).put("kind", kind.kind()));
        return all;
    }

    private List<JsonNode> pages(ObjectId kind, String labelSelector, int size, String accept)
            throws ApiException, InterruptedException {
        String path = collection(kind) + "?limit=" + size + "&labelSelector=" + URLEncoder.encode(labelSelector, UTF_8);
        List<JsonNode> items = new ArrayList<>();
        String next = "";
        do {
            JsonNode page = rest.get(path + "&continue=" + URLEncoder.encode(next, UTF_8), accept);
            page.path("items").forEach(items::add);
            next = Json.text(page, "/metadata/continue");
        } while (!next.isEmpty());
        return items;
    }

    private JsonNode patch(JsonNode object, String query) throws ApiException, InterruptedException {
        return Json.parse(
                rest.send("PATCH", path(ObjectId.of(object)) + query, "application/apply-patch+yaml", object));
    }

    @Override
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
