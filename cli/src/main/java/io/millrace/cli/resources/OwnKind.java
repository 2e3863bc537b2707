package io.millrace.cli.resources;

import io.millrace.platform.resource.ChangeGate;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The kinds of {@code millrace.io}, which say what people have decided and have no status. */
public enum OwnKind {
    GATE("Gate"),
    CLUSTER_GATE("ClusterGate"),
    APPROVAL("Approval"),
    PIN("Pin");

    private static final int MAX_PREFIX = 50;

    private final String kind;

    OwnKind(String kind) {
        this.kind = kind;
    }

    public ObjectId id(String namespace, String name) {
        return new ObjectId(ChangeGate.GROUP, ChangeGate.VERSION, kind, this == CLUSTER_GATE ? "" : namespace, name);
    }

    /** Those in a namespace, or with none in all. A cluster that lacks the kind has none. */
    List<JsonNode> list(Connection cluster, String namespace, String labels) throws IOException, InterruptedException {
        ObjectId id = id(namespace, "");
        return cluster.api().namespaced(id).isEmpty()
                ? List.of()
                : cluster.api().listAll(id, labels);
    }

    /** A new one, which the API server names, so that nobody can take its name first. */
    ObjectNode draft(String namespace, String prefix, Object spec) {
        ObjectId id = id(namespace, "");
        ObjectNode draft = Json.object().put("apiVersion", id.apiVersion()).put("kind", kind);
        ObjectNode metadata = draft.putObject("metadata")
                .put(
                        "generateName",
                        prefix.substring(0, Math.min(prefix.length(), MAX_PREFIX))
                                .replaceFirst("[.-]*$", "-"));
        if (!id.namespace().isEmpty()) {
            metadata.put("namespace", namespace);
        }
        return draft.set("spec", Json.tree(spec));
    }

    /** A new one that is deleted with its unit. */
    ObjectNode draftFor(JsonNode unit, String namespace, Object spec) {
        ObjectId owner = ObjectId.of(unit);
        ObjectNode draft = draft(namespace, owner.name(), spec);
        draft.withArray("/metadata/ownerReferences")
                .addObject()
                .put("apiVersion", owner.apiVersion())
                .put("kind", owner.kind())
                .put("name", owner.name())
                .put("uid", Json.text(unit, "/metadata/uid"));
        return draft;
    }

    JsonNode create(Connection cluster, JsonNode draft) throws IOException, InterruptedException {
        if (cluster.api().namespaced(id("", "")).isEmpty()) {
            throw new Refusal("the cluster has no CRD for " + kind + "; run millrace install");
        }
        return cluster.api().create(draft, Connection.MANAGER);
    }

    @Override
    public String toString() {
        return kind;
    }
}
