package io.millrace.platform.resource;

import io.millrace.platform.text.Json;
import io.millrace.schemas.SubjectKey;
import java.util.List;
import java.util.Optional;
import tools.jackson.core.JacksonException;

/**
 * Where the files of a generated artifact came from, kept in its metadata. It is a stored format: fields may be added, and
 * none may change its meaning.
 *
 * @param generation that of the ArtifactGenerator
 */
public record MadeFrom(long generation, List<Part> parts) {
    public static final String KEY = "millrace.io/made-from";

    /** What one source gave, at that revision. */
    public record Part(String kind, String namespace, String name, String revision, List<Move> moves) {
        public SubjectKey key() {
            return new SubjectKey(kind, namespace, name);
        }
    }

    /** A file or a folder of the source, and where it lies in the artifact. The root is empty. */
    public record Move(String from, String to) {}

    public static Optional<MadeFrom> of(Artifact artifact) {
        try {
            return Optional.ofNullable(artifact.metadata().get(KEY))
                    .map(text -> Json.parse(text, MadeFrom.class))
                    .filter(found -> found.parts() != null);
        } catch (JacksonException e) {
            return Optional.empty();
        }
    }
}
