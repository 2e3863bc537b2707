package io.millrace.reconciler.unit;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Source;
import io.millrace.platform.work.NotYetException;
import io.millrace.schemas.SubjectKey;
import java.util.List;
import java.util.Optional;

/** The sources of every kind that the cluster serves. */
public record Sources(List<ResourceCache<? extends Source>> caches) {
    public Optional<Source> get(SubjectKey key) {
        return caches.stream().<Source>flatMap(cache -> cache.get(key).stream()).findFirst();
    }

    /** Asks the API server, so that {@link #get} shows nothing older from now on. */
    void refresh(SubjectKey key) throws ApiException, InterruptedException {
        for (ResourceCache<? extends Source> cache : caches) {
            refresh(cache, key);
        }
    }

    private static <S extends Source> void refresh(ResourceCache<S> cache, SubjectKey key)
            throws ApiException, InterruptedException {
        Optional<S> cached = cache.get(key);
        if (cached.isPresent() && cache.refresh(cached.get()).isEmpty()) {
            throw new NotYetException("the watch has yet to show what became of " + key);
        }
    }
}
