package io.millrace.reconciler.memory;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.ChangeGate;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.time.Clock;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * An API server's store, for one thread. It has no schemas, defaults, access control or garbage collector. What it hands
 * out is its own copy, and must not be changed.
 */
public final class MemoryCluster {
    private static final Set<String> CLUSTER_SCOPED = Set.of(
            "Namespace",
            "CustomResourceDefinition",
            "ClusterRole",
            "ClusterRoleBinding",
            "PersistentVolume",
            "StorageClass",
            "Bundle",
            "ClusterGate",
            "ValidatingAdmissionPolicy",
            "ValidatingAdmissionPolicyBinding");
    private static final ObjectId CRDS = ObjectId.of("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", "");

    /** One write. The object is missing before it is created, and after it is deleted. */
    public record Change(ObjectId id, JsonNode before, JsonNode after) {}

    private final Map<String, ObjectNode> objects = new TreeMap<>();
    private final List<Consumer<Change>> watchers = new CopyOnWriteArrayList<>();
    private final Clock clock;
    private long version;

    public MemoryCluster(Clock clock) {
        this.clock = clock;
    }

    /** Tells of each write before that returns, and gives the way to stop. */
    public Runnable watch(Consumer<Change> watcher) {
        watchers.add(watcher);
        return () -> watchers.remove(watcher);
    }

    /** Whether the kind is namespaced; empty unless it is Kubernetes's, Flux's, the Bundle or that of a stored CRD. */
    public Optional<Boolean> namespaced(ObjectId id) {
        if (id.isBuiltIn()
                || id.isCrd()
                || id.group().endsWith(".fluxcd.io")
                || id.group().equals(Bundle.GROUP)
                || id.group().equals(ChangeGate.GROUP)) {
            return Optional.of(!CLUSTER_SCOPED.contains(id.kind()));
        }
        return list(CRDS).stream()
                .filter(crd -> id.is(Json.text(crd, "/spec/group"), Json.text(crd, "/spec/names/kind")))
                .findFirst()
                .map(crd -> !Json.text(crd, "/spec/scope").equals("Cluster"));
    }

    public Optional<JsonNode> get(ObjectId id) {
        return Optional.ofNullable(objects.get(key(id)));
    }

    /** The objects of the id's kind in its namespace, or with none, in all. */
    public List<JsonNode> list(ObjectId kind) {
        String prefix =
                kind.group() + "/" + kind.kind() + "/" + (kind.namespace().isEmpty() ? "" : kind.namespace() + "/");
        return objects.entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(prefix))
                .<JsonNode>map(Map.Entry::getValue)
                .toList();
    }

    public List<JsonNode> all() {
        return List.copyOf(objects.values());
    }

    public JsonNode apply(JsonNode object, String manager) throws ApiException {
        return store(dryRun(object, manager));
    }

    /** The object as an apply would leave it, at the version that it has now. */
    public ObjectNode dryRun(JsonNode object, String manager) throws ApiException {
        ObjectId id = ObjectId.of(object);
        ObjectNode live = objects.get(key(id));
        require(id, object.path("metadata"));
        return admitted(ManagedFields.apply(live == null ? blank(id) : live, object, manager));
    }

    public JsonNode create(JsonNode object, String manager) throws ApiException {
        return store(dryRunCreate(object, manager));
    }

    public ObjectNode dryRunCreate(JsonNode object, String manager) throws ApiException {
        ObjectId id = ObjectId.of(object);
        if (get(id).isPresent()) {
            throw new ApiException(409, id + " already exists");
        }
        ObjectNode blank = blank(id);
        return admitted(ManagedFields.update(blank, merged(blank, object).without("status"), manager));
    }

    /** A JSON merge patch, which leaves status as it is. */
    public JsonNode merge(ObjectId id, JsonNode patch, String manager) throws ApiException {
        ObjectNode live = existing(id, patch.path("metadata"));
        JsonNode rest = ((ObjectNode) patch).deepCopy().without("status");
        return store(admitted(ManagedFields.update(live, merged(live, rest).deepCopy(), manager)));
    }

    /** A JSON merge patch of the status subresource. */
    public JsonNode mergeStatus(ObjectId id, JsonNode patch) throws ApiException {
        ObjectNode live = existing(id, patch.path("metadata"));
        return store(merged(live, Json.object().set("status", patch.path("status"))));
    }

    /** {@code preconditions} may name a {@code uid} and a {@code resourceVersion}. Finalizers keep the object. */
    public void delete(ObjectId id, JsonNode preconditions) throws ApiException {
        ObjectNode ending = existing(id, preconditions).deepCopy();
        ObjectNode metadata = ending.withObjectProperty("metadata");
        if (!metadata.has("deletionTimestamp")) {
            metadata.put("deletionTimestamp", now());
            if (metadata.has("generation")) {
                metadata.put("generation", metadata.get("generation").asInt() + 1);
            }
            store(ending);
        }
    }

    private ObjectNode existing(ObjectId id, JsonNode preconditions) throws ApiException {
        ObjectNode live = objects.get(key(id));
        if (live == null) {
            throw new ApiException(404, id + " not found");
        }
        require(id, preconditions);
        return live;
    }

    private void require(ObjectId id, JsonNode preconditions) throws ApiException {
        JsonNode metadata = get(id).orElse(Json.object()).path("metadata");
        for (String field : List.of("uid", "resourceVersion")) {
            if (preconditions.has(field) && !preconditions.get(field).equals(metadata.path(field))) {
                throw new ApiException(
                        409, "Operation cannot be fulfilled on " + id + ": its " + field + " has changed");
            }
        }
    }

    private ObjectNode blank(ObjectId id) throws ApiException {
        boolean namespaced = namespaced(id)
                .orElseThrow(() -> new ApiException(
                        404, "no matches for kind \"" + id.kind() + "\" in version \"" + id.apiVersion() + "\""));
        ObjectNode object = Json.object().put("apiVersion", id.apiVersion()).put("kind", id.kind());
        ObjectNode metadata = object.putObject("metadata")
                .put("name", id.name())
                .put("uid", "uid-" + (version + 1))
                .put("creationTimestamp", now());
        if (namespaced) {
            if (get(ObjectId.of("v1", "Namespace", "", id.namespace())).isEmpty()) {
                throw new ApiException(404, "namespaces \"" + id.namespace() + "\" not found");
            }
            metadata.put("namespace", id.namespace());
        }
        return object;
    }

    /** Refuses a change of immutable data, and counts a change of the spec. */
    private ObjectNode admitted(ObjectNode next) throws ApiException {
        JsonNode live = get(ObjectId.of(next)).orElse(Json.object());
        if (live.path("immutable").asBoolean(false) && !live.path("data").equals(next.path("data"))) {
            throw new ApiException(422, ObjectId.of(next) + " is invalid: data: field is immutable");
        }
        if (!live.path("spec").equals(next.path("spec"))) {
            next.withObjectProperty("metadata")
                    .put("generation", live.at("/metadata/generation").asInt(0) + 1);
        }
        return next;
    }

    private JsonNode store(ObjectNode next) {
        ObjectId id = ObjectId.of(next);
        JsonNode before = get(id).orElse(MissingNode.getInstance());
        if (next.equals(before)) {
            return before;
        }
        ObjectNode stored = merged(
                next, Json.object().set("metadata", Json.object().put("resourceVersion", Long.toString(++version))));
        boolean gone = next.path("metadata").has("deletionTimestamp")
                && next.at("/metadata/finalizers").isEmpty();
        objects.compute(key(id), (key, old) -> gone ? null : stored);
        Change change = new Change(id, before, gone ? MissingNode.getInstance() : stored);
        watchers.forEach(watcher -> watcher.accept(change));
        return stored;
    }

    /** The version of the latest write. */
    long version() {
        return version;
    }

    /** The result shares with {@code target} what the patch leaves alone. */
    private static ObjectNode merged(JsonNode target, JsonNode patch) {
        ObjectNode result = Json.object();
        target.properties().forEach(field -> result.set(field.getKey(), field.getValue()));
        patch.properties().forEach(field -> {
            JsonNode value = field.getValue();
            if (value.isNull()) {
                result.remove(field.getKey());
            } else {
                result.set(
                        field.getKey(),
                        value.isObject() ? merged(target.path(field.getKey()), value) : value.deepCopy());
            }
        });
        return result;
    }

    private String key(ObjectId id) {
        return String.join("/", id.group(), id.kind(), namespaced(id).orElse(true) ? id.namespace() : "", id.name());
    }

    private String now() {
        return clock.instant().truncatedTo(ChronoUnit.SECONDS).toString();
    }
}
