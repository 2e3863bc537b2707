package io.millrace.cli.planning;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Notes what a unit looks up, which is all that is known of its inputs if it cannot be planned. */
final class RecordedReferences implements References {
    private final References around;
    private final Map<ObjectId, Optional<ObjectNode>> found = new LinkedHashMap<>();

    RecordedReferences(References around) {
        this.around = around;
    }

    /** Changes whenever one of the objects does. It may hold secrets. */
    String text() {
        return found.toString();
    }

    List<ObjectId> sources() {
        return found.keySet().stream()
                .filter(id -> id.group().equals(Source.GROUP))
                .toList();
    }

    @Override
    public Optional<ObjectNode> find(ObjectId id) {
        Optional<ObjectNode> object = around.find(id);
        found.put(id, object);
        return object;
    }

    @Override
    public boolean isDeleted(ObjectId id) {
        return around.isDeleted(id);
    }

    @Override
    public List<JsonNode> all(String kind, String namespace) {
        return around.all(kind, namespace);
    }
}
