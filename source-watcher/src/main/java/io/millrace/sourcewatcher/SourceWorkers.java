package io.millrace.sourcewatcher;

import static java.util.Objects.requireNonNull;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.log.Shard;
import io.millrace.platform.resource.ExternalArtifact;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.Polled;
import io.millrace.platform.resource.WatchScope;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The worker and the cache of each kind that the cluster serves. They share one shard and its threads. */
final class SourceWorkers implements Shard.Worker {
    private record KindWorker(
            ResourceCache<? extends Managed> cache,
            Shard.Worker worker,
            Function<String, List<? extends Managed>> byUpstream) {}

    private final Map<String, KindWorker> byName = new HashMap<>();
    private final WatchScope scope;

    SourceWorkers(WatchScope scope) {
        this.scope = scope;
    }

    <T extends Managed> void add(Class<T> type, ResourceCache<T> cache, Shard.Worker worker) {
        byName.put(
                HasMetadata.getKind(type),
                new KindWorker(
                        cache,
                        worker,
                        cache.indexAll(
                                "upstream",
                                resource -> resource instanceof Polled source
                                        ? source.upstream().stream()
                                                .map(SubjectKey::toString)
                                                .toList()
                                        : List.of())::apply));
    }

    Stream<SubjectKey> subjects() {
        return byName.values().stream()
                .flatMap(kind -> kind.cache().all().stream())
                .map(Managed::key);
    }

    /** The source that an artifact's path belongs to, or the generator that makes it, if there is one. */
    Optional<SubjectKey> sourceOf(String path, SourceLookup lookup) {
        String[] parts = path.split("/", 4);
        if (parts.length == 4
                && lookup.anySource(new SubjectKey(
                                        parts[0].replace("externalartifact", "ExternalArtifact"), parts[1], parts[2]))
                                .orElse(null)
                        instanceof ExternalArtifact made) {
            return made.generator().filter(key -> byName.containsKey(key.kind()));
        }
        return byName.entrySet().stream()
                .filter(kind -> parts.length == 4 && kind.getKey().equalsIgnoreCase(parts[0]))
                .<Managed>flatMap(kind -> kind.getValue().cache().get(parts[1], parts[2]).stream())
                .map(Managed::key)
                .findFirst();
    }

    /** Wakes a resource when it changes, and with it the sources that are made from it. */
    void wakeOnChange(Shard shard, Optional<ResourceCache<ExternalArtifact>> external) {
        byName.values()
                .forEach(kind -> kind.cache().onChange(resource -> {
                    shard.wake(resource.key());
                    madeFrom(resource.key()).forEach(shard::wake);
                }));
        external.ifPresent(cache ->
                cache.onChange(resource -> Stream.concat(resource.generator().stream(), madeFrom(resource.key()))
                        .filter(key -> byName.containsKey(key.kind()))
                        .forEach(shard::wake)));
    }

    private Stream<SubjectKey> madeFrom(SubjectKey source) {
        return byName.values().stream()
                .flatMap(kind -> kind.byUpstream().apply(source.toString()).stream())
                .map(Managed::key);
    }

    @Override
    public Optional<Duration> handle(SubjectKey key, Duration queued) throws IOException, InterruptedException {
        KindWorker kind = requireNonNull(byName.get(key.kind()));
        if (kind.cache().get(key).filter(resource -> !scope.covers(resource)).isPresent()) {
            kind.worker().forget(key::equals);
            return Optional.empty();
        }
        return kind.worker().handle(key, queued);
    }

    @Override
    public void forget(Predicate<SubjectKey> subjects) {
        byName.values().forEach(kind -> kind.worker().forget(subjects));
    }
}
