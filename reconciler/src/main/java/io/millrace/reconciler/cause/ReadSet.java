package io.millrace.reconciler.cause;

import io.millrace.platform.resource.ObjectId;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/** What one run has read in order to render its unit, however far it got. */
public final class ReadSet {
    private final Map<ObjectId, Optional<JsonNode>> references = new LinkedHashMap<>();
    private final Map<ObjectId, JsonNode> rendered = new HashMap<>();
    private FileSet files = new FileSet();
    private Optional<String> content = Optional.empty();

    public FileSet files() {
        return files;
    }

    /** The files are those of an earlier render. */
    public void reuse(FileSet earlier) {
        files = earlier;
    }

    /** A ConfigMap or a Secret; empty if it does not exist. Only its metadata is kept. */
    public void addReference(ObjectId id, Optional<JsonNode> live) {
        references.put(id, live.map(object -> object.path("metadata")));
    }

    public void rendered(List<? extends JsonNode> objects, String digest) {
        content = Optional.of(digest);
        objects.forEach(object -> rendered.put(ObjectId.of(object), object));
    }

    /** A digest of the rendered objects that does not depend on their order, where there is one. */
    Optional<String> content() {
        return content;
    }

    Map<ObjectId, Optional<JsonNode>> references() {
        return references;
    }

    /** The paths that can have changed an object; empty if any can. */
    Optional<Predicate<String>> concerning(ObjectId id) {
        return Optional.ofNullable(rendered.get(id))
                .or(() -> Optional.ofNullable(rendered.get(id.inNamespace(""))))
                .map(files::concerning);
    }
}
