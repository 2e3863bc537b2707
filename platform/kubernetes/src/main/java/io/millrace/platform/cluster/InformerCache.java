package io.millrace.platform.cluster;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ManagedFieldsEntry;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.informers.ResourceEventHandler;
import io.fabric8.kubernetes.client.informers.SharedIndexInformer;
import io.fabric8.kubernetes.client.informers.cache.BasicItemStore;
import io.fabric8.kubernetes.client.informers.cache.Cache;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.UnitDefaults;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.NotYetException;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Function;
import tools.jackson.databind.node.ObjectNode;

/** A cache that fabric8's informer keeps current. */
final class InformerCache<T extends HasMetadata> implements ResourceCache<T> {
    private static final String MERGE_PATCH = "application/merge-patch+json";
    private static final long SYNC_SECONDS = 60;

    private final KubernetesClient client;
    private final Rest rest;
    private final Class<T> type;
    private final UnitDefaults defaults;
    private final SharedIndexInformer<T> informer;
    private final Map<String, T> written = new ConcurrentHashMap<>();

    InformerCache(KubernetesClient client, Rest rest, Class<T> type, UnitDefaults defaults)
            throws IOException, InterruptedException {
        this.client = client;
        this.rest = rest;
        this.type = type;
        this.defaults = defaults;
        if (rest.find(root() + "/" + HasMetadata.getPlural(type) + "?limit=1").isEmpty()) {
            throw new IOException("the cluster lacks the CRD " + HasMetadata.getFullResourceName(type) + " at "
                    + HasMetadata.getVersion(type) + "; run: millrace crds | kubectl apply --server-side -f -");
        }
        // Otherwise each event of the watch is read into maps first, and then converted.
        client.getKubernetesSerialization().registerKubernetesResource(type);
        informer = client.resources(type)
                .inAnyNamespace()
                .runnableInformer(0)
                .itemStore(new BasicItemStore<T>(Cache::metaNamespaceKeyFunc) {
                    @Override
                    public T put(String key, T resource) {
                        return super.put(key, defaults.applyTo(slimmed(resource)));
                    }
                })
                .exceptionHandler((started, error) -> started);
        boolean synced = false;
        try {
            informer.start().toCompletableFuture().get(SYNC_SECONDS, TimeUnit.SECONDS);
            synced = true;
        } catch (ExecutionException | TimeoutException e) {
            throw new IOException("cannot watch " + HasMetadata.getFullResourceName(type), e);
        } finally {
            if (!synced) {
                informer.stop();
            }
        }
    }

    @Override
    public void onChange(Consumer<T> listener) {
        informer.addEventHandler(new ResourceEventHandler<T>() {
            @Override
            public void onAdd(T resource) {
                listener.accept(resource);
            }

            @Override
            public void onUpdate(T old, T resource) {
                listener.accept(resource);
            }

            @Override
            public void onDelete(T resource, boolean finalStateUnknown) {
                written.remove(Cache.metaNamespaceKeyFunc(resource));
                listener.accept(resource);
            }
        });
    }

    @Override
    public Function<String, List<T>> indexAll(String name, Function<T, List<String>> values) {
        informer.addIndexers(Map.of(name, values));

        return wanted -> informer.getIndexer().byIndex(name, wanted);
    }

    @Override
    public List<T> all() {
        return informer.getStore().list();
    }

    @Override
    public Optional<T> get(SubjectKey key) {
        return key.kind().equals(HasMetadata.getKind(type)) ? get(key.namespace(), key.name()) : Optional.empty();
    }

    @Override
    public Optional<T> get(String namespace, String name) {
        String key = Cache.namespaceKeyFunc(namespace, name);
        T watched = informer.getStore().getByKey(key);
        T ours = written.get(key);
        if (ours != null && watched != null && version(ours).compareTo(version(watched)) > 0) {
            return Optional.of(ours);
        }
        if (ours != null) {
            written.remove(key, ours);
        }
        return Optional.ofNullable(watched);
    }

    @Override
    public Optional<T> refresh(T resource) throws ApiException, InterruptedException {
        return rest.find(path(resource))
                .map(json -> remember(json.toString()))
                .filter(fresh -> fresh.getMetadata()
                        .getUid()
                        .equals(resource.getMetadata().getUid()));
    }

    @Override
    public T writeStatus(T resource, StatusEdit edit) throws ApiException, InterruptedException {
        ObjectNode status = edit.patch();
        return status.isEmpty()
                ? resource
                : patch(resource, "/status", Json.object().set("status", status));
    }

    @Override
    public T setFinalizer(T resource, boolean present) throws ApiException, InterruptedException {
        List<String> finalizers = new ArrayList<>(resource.getFinalizers());
        String name = resource instanceof Managed managed ? managed.finalizer() : Managed.FINALIZER;
        finalizers.remove(name);
        if (present) {
            finalizers.add(name);
        }
        ObjectNode patch = Json.object();
        patch.putObject("metadata").set("finalizers", Json.tree(finalizers));
        T patched = patch(resource, "", patch);
        if (!present) {
            // A resource that goes with its last finalizer is answered as it was, and must not be finalized twice.
            patched.getMetadata().setFinalizers(finalizers);
            patched.getMetadata()
                    .setResourceVersion(version(resource).add(BigInteger.ONE).toString());
        }
        return patched;
    }

    @Override
    public T removeAnnotation(T resource, String name) throws ApiException, InterruptedException {
        ObjectNode patch = Json.object();
        patch.putObject("metadata").putObject("annotations").putNull(name);
        return patch(resource, "", patch);
    }

    @Override
    public Optional<String> problem() {
        return informer.isWatching()
                ? Optional.empty()
                : Optional.of(
                        "the watch on " + HasMetadata.getFullResourceName(type) + " is down; is the API server up?");
    }

    private T patch(T resource, String subresource, ObjectNode patch) throws ApiException, InterruptedException {
        patch.withObjectProperty("metadata")
                .put("resourceVersion", resource.getMetadata().getResourceVersion());
        String manager = resource instanceof Managed managed ? managed.statusManager() : "millrace";
        try {
            return remember(
                    rest.send("PATCH", path(resource) + subresource + "?fieldManager=" + manager, MERGE_PATCH, patch));
        } catch (ApiException e) {
            if (e.status() == 409 || e.status() == 404) {
                throw new NotYetException(Texts.describe(e));
            }
            throw e;
        }
    }

    private T remember(String json) {
        T resource =
                defaults.applyTo(slimmed(client.getKubernetesSerialization().unmarshal(json, type)));
        written.put(Cache.metaNamespaceKeyFunc(resource), resource);
        return resource;
    }

    /** Who manages each field is much of a unit's size in memory, and all that is ever asked is who manages the spec. */
    private T slimmed(T resource) {
        if (resource instanceof Managed) {
            for (ManagedFieldsEntry entry : resource.getMetadata().getManagedFields()) {
                if (entry.getFieldsV1() != null) {
                    entry.getFieldsV1().getAdditionalProperties().replaceAll((name, fields) -> Map.of());
                }
            }
        }
        return resource;
    }

    private String path(T resource) throws ApiException {
        String namespace = resource.getMetadata().getNamespace();
        return root() + (namespace == null ? "" : "/namespaces/" + namespace) + "/" + resource.getPlural() + "/"
                + resource.getMetadata().getName();
    }

    private String root() throws ApiException {
        return Discovery.root(ObjectId.of(HasMetadata.getApiVersion(type), "", "", ""));
    }

    private static BigInteger version(HasMetadata resource) {
        return new BigInteger(resource.getMetadata().getResourceVersion());
    }

    @Override
    public void close() {
        informer.stop();
    }
}
