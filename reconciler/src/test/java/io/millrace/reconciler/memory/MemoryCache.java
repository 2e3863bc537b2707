package io.millrace.reconciler.memory;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.UnitDefaults;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.NotYetException;
import io.millrace.schemas.SubjectKey;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One client's cache of a kind in a {@link MemoryCluster}. It is current unless it has been made to lag. */
public final class MemoryCache<T extends HasMetadata> implements ResourceCache<T> {
    private final MemoryCluster cluster;
    private final Class<T> type;
    private final ObjectId kind;
    private final Request.Interceptor interceptor;
    private final Map<ObjectId, T> shown =
            new TreeMap<>(Comparator.comparing(ObjectId::namespace).thenComparing(ObjectId::name));
    private final Set<ObjectId> missed = new LinkedHashSet<>();
    private final List<Consumer<T>> listeners = new ArrayList<>();
    private final Runnable stop;
    private boolean lagging;
    private final UnitDefaults defaults;

    public MemoryCache(MemoryCluster cluster, Class<T> type, Request.Interceptor interceptor) {
        this(cluster, type, UnitDefaults.NONE, interceptor);
    }

    public MemoryCache(MemoryCluster cluster, Class<T> type, UnitDefaults defaults, Request.Interceptor interceptor) {
        this.defaults = defaults;
        this.cluster = cluster;
        this.type = type;
        this.interceptor = interceptor;
        kind = ObjectId.of(HasMetadata.getApiVersion(type), HasMetadata.getKind(type), "", "");
        cluster.list(kind).forEach(this::show);
        stop = cluster.watch(change -> {
            if (change.id().is(kind.group(), kind.kind())) {
                missed.add(change.id());
                if (!lagging) {
                    catchUp();
                }
            }
        });
    }

    /** From now on it shows only what it writes or refreshes itself. */
    public void lag() {
        lagging = true;
    }

    /** As {@link #lag}, from an earlier state of one resource. */
    public void lagAt(JsonNode earlier) {
        lag();
        show(earlier);
        missed.add(ObjectId.of(earlier));
    }

    public void catchUp() {
        lagging = false;
        List<ObjectId> changed = List.copyOf(missed);
        missed.clear();
        for (ObjectId id : changed) {
            cluster.get(id)
                    .map(this::show)
                    .or(() -> Optional.ofNullable(shown.remove(id)))
                    .ifPresent(resource -> listeners.forEach(listener -> listener.accept(resource)));
        }
    }

    @Override
    public void onChange(Consumer<T> listener) {
        listeners.add(listener);
        all().forEach(listener);
    }

    @Override
    public Function<String, List<T>> indexAll(String name, Function<T, List<String>> values) {
        return wanted -> shown.values().stream()
                .filter(resource -> values.apply(resource).contains(wanted))
                .toList();
    }

    @Override
    public List<T> all() {
        return List.copyOf(shown.values());
    }

    @Override
    public Optional<T> get(SubjectKey key) {
        return key.kind().equals(kind.kind()) ? get(key.namespace(), key.name()) : Optional.empty();
    }

    @Override
    public Optional<T> get(String namespace, String name) {
        return Optional.ofNullable(shown.get(id(namespace, name)));
    }

    @Override
    public Optional<T> refresh(T resource) throws ApiException {
        interceptor.before(new Request(Request.Verb.GET, id(resource)));
        return cluster.get(id(resource))
                .map(this::show)
                .filter(fresh -> fresh.getMetadata()
                        .getUid()
                        .equals(resource.getMetadata().getUid()));
    }

    @Override
    public T writeStatus(T resource, StatusEdit edit) throws ApiException {
        ObjectNode status = edit.patch();
        return status.isEmpty() ? resource : patch(resource, Json.object().set("status", status));
    }

    @Override
    public T setFinalizer(T resource, boolean present) throws ApiException {
        List<String> finalizers = new ArrayList<>(resource.getFinalizers());
        finalizers.remove(Managed.FINALIZER);
        if (present) {
            finalizers.add(Managed.FINALIZER);
        }
        return patch(resource, Json.object().set("metadata", Json.object().set("finalizers", Json.tree(finalizers))));
    }

    @Override
    public T removeAnnotation(T resource, String name) throws ApiException {
        ObjectNode patch = Json.object();
        patch.putObject("metadata").putObject("annotations").putNull(name);
        return patch(resource, patch);
    }

    @Override
    public Optional<String> problem() {
        return Optional.empty();
    }

    @Override
    public void close() {
        stop.run();
    }

    private T patch(T resource, ObjectNode patch) throws ApiException {
        ObjectId id = id(resource);
        patch.withObjectProperty("metadata")
                .put("resourceVersion", resource.getMetadata().getResourceVersion());
        try {
            interceptor.before(new Request(Request.Verb.STATUS, id));
            JsonNode written =
                    patch.has("status") ? cluster.mergeStatus(id, patch) : cluster.merge(id, patch, "millrace");
            return lagging || cluster.get(id).isPresent() ? show(written) : Json.parse(written.toString(), type);
        } catch (ApiException e) {
            if (e.isStale()) {
                throw new NotYetException(Texts.describe(e));
            }
            throw e;
        }
    }

    private T show(JsonNode object) {
        String version = Json.text(object, "/metadata/resourceVersion");
        return shown.compute(
                ObjectId.of(object),
                (id, known) -> known != null
                                && known.getMetadata().getResourceVersion().equals(version)
                        ? known
                        : defaults.applyTo(Json.parse(object.toString(), type)));
    }

    private ObjectId id(T resource) {
        return id(
                requireNonNullElse(resource.getMetadata().getNamespace(), ""),
                resource.getMetadata().getName());
    }

    private ObjectId id(String namespace, String name) {
        return new ObjectId(kind.group(), kind.version(), kind.kind(), namespace, name);
    }
}
