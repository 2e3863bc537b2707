package io.millrace.sourcewatcher.fetch;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Polled;
import io.millrace.sourcewatcher.decide.FetchResult;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;

/** Turns one kind of source into artifacts in the store. */
public interface Fetcher<T extends Polled> {
    /** Looks at the origin, and stores its current revision unless the attempt has kept it. */
    FetchResult fetch(T source, FetchAttempt attempt) throws IOException, InterruptedException;

    /** Makes the artifact of an earlier revision again. An origin that keeps no history can only give what it has now. */
    default Optional<FetchResult.ArtifactFile> rebuild(T source, Artifact artifact, FetchAttempt attempt)
            throws IOException, InterruptedException {
        return fetch(source, attempt) instanceof FetchResult.Stored stored
                        && stored.revision().equals(artifact.revision())
                ? Optional.of(stored.archive())
                : Optional.empty();
    }

    /** For a source that makes the artifacts of others: whether one of those is gone, from the cluster or from this store. */
    default boolean hasLostAnything(T source) throws IOException {
        return false;
    }

    /** Such a source keeps those available, and makes no new one. */
    default void whileSuspended(T source, FetchAttempt attempt) throws IOException, InterruptedException {}

    /** Such a source has been deleted, and they go with it. */
    default void remove(T source) throws IOException, InterruptedException {}

    /** The URL or the endpoint that a fetch waits for. */
    String origin(T source, SourceLookup lookup);

    default Duration timeout(T source, SourceLookup lookup) {
        return source.timeout();
    }
}
