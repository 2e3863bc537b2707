package io.millrace.sourcewatcher;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.Shard;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.OCIRepository;
import io.millrace.platform.resource.Polled;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The worker and the cache of each kind that the cluster serves. They share one shard and its threads. */
final class SourceWorkers implements Shard.Worker {
    private record KindWorker(ResourceCache<? extends Managed> cache, Shard.Worker worker) {}

    private final Map<String, KindWorker> byName = new HashMap<>();

    <T extends Managed> void add(Class<T> type, ResourceCache<T> cache, Shard.Worker worker) {
        byName.put(HasMetadata.getKind(type), new KindWorker(cache, worker));
    }

    Stream<SubjectKey> subjects() {
        return byName.values().stream()
                .flatMap(kind -> kind.cache().all().stream())
                .map(Managed::key);
    }

    /** The source that an artifact's path belongs to, if there is one. */
    Optional<SubjectKey> sourceOf(String path) {
        String[] parts = path.split("/", 4);
        return byName.entrySet().stream()
                .filter(kind -> parts.length == 4 && kind.getKey().equalsIgnoreCase(parts[0]))
                .<Managed>flatMap(kind -> kind.getValue().cache().get(parts[1], parts[2]).stream())
                .map(Managed::key)
                .findFirst();
    }

    /** Wakes a resource when it changes, and with it the sources that are made from it. */
    void wakeOnChange(Shard shard, SourceLookup lookup) {
        for (KindWorker kind : byName.values()) {
            kind.cache().onChange(resource -> {
                SubjectKey key = resource.key();
                shard.wake(key);
                if (resource instanceof Polled
                        && !(resource instanceof HelmChart || resource instanceof OCIRepository)) {
                    lookup.sources()
                            .filter(other -> other.upstream().contains(key))
                            .map(Managed::key)
                            .forEach(shard::wake);
                }
            });
        }
    }

    @Override
    public Optional<Duration> handle(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        return requireNonNull(byName.get(key.kind())).worker().handle(key, queued);
    }

    @Override
    public void forget(Predicate<SubjectKey> subjects) {
        byName.values().forEach(kind -> kind.worker().forget(subjects));
    }
}
