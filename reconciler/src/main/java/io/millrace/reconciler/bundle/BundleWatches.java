package io.millrace.reconciler.bundle;

import io.millrace.platform.cluster.KindWatch;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ObjectVersion;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.bundle.decide.TrustPolicy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Watches namespaces, sources and targets, and says which Bundles a change may concern. It starts with the first Bundle. */
final class BundleWatches implements AutoCloseable {
    private final ObjectApi api;
    private final TrustPolicy policy;
    private final Consumer<Predicate<Bundle>> wake;
    private final Map<String, KindWatch> watches = new HashMap<>();

    BundleWatches(ObjectApi api, TrustPolicy policy, Consumer<Predicate<Bundle>> wake) {
        this.api = api;
        this.policy = policy;
        this.wake = wake;
    }

    /** No change after this returns is missed. */
    synchronized void start() throws InterruptedException {
        for (String kind : List.of("Namespace", "ConfigMap", "Secret")) {
            String scope = kind.equals("Secret") && !policy.secretTargets() ? policy.namespace() : "";
            watches.computeIfAbsent(kind, unused -> api.watch(ObjectId.of("v1", kind, scope, ""), listener(kind)))
                    .awaitStart();
        }
    }

    private KindWatch.Listener listener(String kind) {
        return new KindWatch.Listener() {
            @Override
            public void changed(String namespace, String name, ObjectVersion sighting) {
                wake.accept(bundle -> concerns(ObjectId.of("v1", kind, namespace, name), bundle));
            }

            @Override
            public void gap() {
                wake.accept(bundle -> true);
            }
        };
    }

    private boolean concerns(ObjectId id, Bundle bundle) {
        return id.kind().equals("Namespace")
                || id.name().equals(bundle.key().name())
                || (id.namespace().equals(policy.namespace())
                        && bundle.getSpec().sources().stream()
                                .flatMap(source ->
                                        Stream.ofNullable(source.objects().get(id.kind())))
                                .anyMatch(
                                        keys -> keys.name() == null || id.name().equals(keys.name())));
    }

    @Override
    public synchronized void close() {
        watches.values().forEach(KindWatch::stop);
        watches.clear();
    }
}
