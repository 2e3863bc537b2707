package io.millrace.sourcewatcher.fetch;

import io.millrace.platform.resource.Polled;
import io.millrace.platform.resource.Source;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** What a fetch may read from the cluster. */
public interface SourceLookup {
    Optional<Map<String, String>> secret(String namespace, String name) throws IOException, InterruptedException;

    /** The names of a service account's image pull Secrets. */
    List<String> pullSecrets(String namespace, String serviceAccount) throws IOException, InterruptedException;

    Optional<Polled> source(SubjectKey key);

    /** As {@link #source}, and an ExternalArtifact too. */
    default Optional<Source> anySource(SubjectKey key) {
        return source(key).map(Source.class::cast);
    }

    Stream<Polled> sources();
}
