package io.millrace.sourcewatcher;

import io.millrace.platform.cluster.Cluster;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Polled;
import io.millrace.platform.resource.Source;
import io.millrace.platform.text.Json;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** Answers from the caches of the kinds that the cluster serves, and reads Secrets afresh. */
final class ClusterLookup implements SourceLookup {
    private final Cluster cluster;
    private final List<ResourceCache<? extends Source>> caches = new CopyOnWriteArrayList<>();

    ClusterLookup(Cluster cluster) {
        this.cluster = cluster;
    }

    void add(ResourceCache<? extends Source> cache) {
        caches.add(cache);
    }

    @Override
    public Optional<Map<String, String>> secret(String namespace, String name)
            throws IOException, InterruptedException {
        return cluster.secret(namespace, name);
    }

    @Override
    public List<String> pullSecrets(String namespace, String serviceAccount) throws IOException, InterruptedException {
        return cluster.asMillrace()
                .get(ObjectId.of("v1", "ServiceAccount", namespace, serviceAccount))
                .orElseThrow(
                        () -> new IOException("service account '" + namespace + "/" + serviceAccount + "' not found"))
                .path("imagePullSecrets")
                .valueStream()
                .map(secret -> Json.text(secret, "/name"))
                .toList();
    }

    @Override
    public Optional<Polled> source(SubjectKey key) {
        return anySource(key).filter(Polled.class::isInstance).map(Polled.class::cast);
    }

    @Override
    public Optional<Source> anySource(SubjectKey key) {
        return caches.stream().<Source>flatMap(cache -> cache.get(key).stream()).findFirst();
    }

    @Override
    public Stream<Polled> sources() {
        return caches.stream()
                .flatMap(cache -> cache.all().stream())
                .filter(Polled.class::isInstance)
                .map(Polled.class::cast);
    }
}
