package io.millrace.platform.cluster;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.OwnerLabels;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Reads objects of any kind, as one identity. */
public interface ObjectReader {

    /** Whether the kind is namespaced; empty when the cluster does not serve it at that version. */
    Optional<Boolean> namespaced(ObjectId id) throws ApiException, InterruptedException;

    /** The live object; empty only when the cluster says that it, or its kind at that version, does not exist. */
    Optional<JsonNode> get(ObjectId id) throws ApiException, InterruptedException;

    /** Up to a hundred objects of the id's kind in the id's namespace. */
    List<JsonNode> list(ObjectId kind, String labelSelector) throws ApiException, InterruptedException;

    /** The version that the cluster prefers for a kind, in the first group that has it if {@code group} is empty. */
    Optional<String> apiVersionOf(String kind, String group) throws ApiException, InterruptedException;

    /** The live object at any version that the cluster still serves. */
    Optional<JsonNode> getAtAnyVersion(ObjectId id) throws ApiException, InterruptedException;

    /** Of the {@link ObjectId#namesakes} of an inventory's entry, the one that has these labels, or else the first that exists. */
    default ObjectId resolve(ObjectId listed, Map<String, String> labels) throws ApiException, InterruptedException {
        List<ObjectId> names = listed.namesakes();
        Optional<ObjectId> first = Optional.empty();
        for (ObjectId id : names.size() == 1 ? List.<ObjectId>of() : names) {
            Optional<JsonNode> live = get(id);
            if (live.filter(found -> OwnerLabels.areOn(found, labels)).isPresent()) {
                return id;
            }
            first = first.or(() -> live.map(unused -> id));
        }
        return first.orElse(listed);
    }
}
