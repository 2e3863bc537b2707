package io.millrace.sourcewatcher.generator;

import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.ExternalArtifact;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.decide.FetchResult;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** The ExternalArtifacts of generators, as the cluster and the log have them. */
public interface ExternalArtifacts {
    /** As they were last seen. */
    Optional<ExternalArtifact> get(String namespace, String name);

    List<ExternalArtifact> madeBy(SubjectKey generator);

    /** Creates the resource, or gives it these labels and the generator's annotations. */
    ExternalArtifact apply(ArtifactGenerator generator, String name, Map<String, String> labels)
            throws IOException, InterruptedException;

    /** Puts an artifact in status, and then publishes the events that this calls for. */
    void announce(ExternalArtifact resource, FetchResult.Stored stored, Optional<String> causedBy)
            throws IOException, InterruptedException;

    void delete(ExternalArtifact resource) throws IOException, InterruptedException;
}
