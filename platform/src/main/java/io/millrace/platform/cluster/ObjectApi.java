package io.millrace.platform.cluster;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads and writes objects of any kind, as one identity. */
public final class ObjectApi implements ObjectReader {
    private final String identity;
    private final Rest rest;
    private final Discovery discovery;

    ObjectApi(String identity, Rest rest) {
        this.identity = identity;
        this.rest = rest;
        this.discovery = new Discovery(rest);
    }

    /** Whom the requests are made as, in the words of RunStarted. */
    public String identity() {
        return identity;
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

    /** Applies server-side, taking over fields that others hold, and returns the object as it then is. */
    public JsonNode apply(JsonNode object, String fieldManager) throws ApiException, InterruptedException {
        return patch(object, "?force=true&fieldManager=" + fieldManager);
    }

    /** Returns what {@link #apply} would, and changes nothing. */
    public JsonNode dryRun(JsonNode object, String fieldManager) throws ApiException, InterruptedException {
        return patch(object, "?dryRun=All&force=true&fieldManager=" + fieldManager);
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

    private String path(ObjectId id) throws ApiException, InterruptedException {
        Discovery.Served served = discovery
                .find(id)
                .orElseThrow(() -> new ApiException(
                        404, "no matches for kind \"" + id.kind() + "\" in version \"" + id.apiVersion() + "\""));
        if (served.namespaced() && id.namespace().isEmpty()) {
            throw new ApiException(400, "namespace not specified; set it in the manifest or in spec.targetNamespace");
        }
        String scope = served.namespaced() ? "/namespaces/" + Rest.segment(id.namespace()) : "";
        return Discovery.root(id) + scope + "/" + served.plural() + "/" + Rest.segment(id.name());
    }
}
