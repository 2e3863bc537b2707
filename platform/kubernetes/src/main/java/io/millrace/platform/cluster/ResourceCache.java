package io.millrace.platform.cluster;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.work.NotYetException;
import io.millrace.schemas.SubjectKey;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/** Every resource of one kind, kept current by a watch. It never shows a state older than its own last write. */
public interface ResourceCache<T extends HasMetadata> extends AutoCloseable {
    /** Calls {@code listener} for each resource that there is, and then for each that is added, changed or deleted. */
    void onChange(Consumer<T> listener);

    /** Adds an index, and returns the way to look a value up in it. */
    default Function<String, List<T>> index(String name, Function<T, String> value) {
        return indexAll(name, resource -> List.of(value.apply(resource)));
    }

    /** As {@link #index}, with any number of values for a resource. */
    Function<String, List<T>> indexAll(String name, Function<T, List<String>> values);

    List<T> all();

    Optional<T> get(SubjectKey key);

    Optional<T> get(String namespace, String name);

    /** Asks the API server for the resource; empty when it is gone, or is another of the same name. */
    Optional<T> refresh(T resource) throws ApiException, InterruptedException;

    /**
     * Writes status, unless the edit changes nothing.
     *
     * @throws NotYetException if the resource has changed since it was read
     */
    T writeStatus(T resource, StatusEdit edit) throws ApiException, InterruptedException;

    /** Adds or removes Flux's finalizer, on the same condition as {@link #writeStatus}. */
    T setFinalizer(T resource, boolean present) throws ApiException, InterruptedException;

    /** Removes an annotation, on the same condition as {@link #writeStatus}. */
    T removeAnnotation(T resource, String name) throws ApiException, InterruptedException;

    /** Why the cache may be stale; empty while the watch is up. */
    Optional<String> problem();

    @Override
    void close();
}
