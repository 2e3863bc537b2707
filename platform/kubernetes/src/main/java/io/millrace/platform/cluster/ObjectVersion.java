package io.millrace.platform.cluster;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.resource.Annotations;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.math.BigInteger;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * An object's metadata at one moment.
 *
 * @param version its resource version, or zero where that is not a number
 * @param stamp changes with all but the object's status, where the kind has a generation to tell that by
 * @param labels as JSON, for a kind with no generation, such as a ConfigMap; else empty
 */
public record ObjectVersion(BigInteger version, String stamp, String labels) {
    public static final ObjectVersion ABSENT = new ObjectVersion(BigInteger.ZERO, "", "");

    public static ObjectVersion of(JsonNode object) {
        JsonNode metadata = object.path("metadata");
        String version = Json.text(metadata, "/resourceVersion");
        String stamp = Stream.of(
                        "uid",
                        metadata.has("generation") ? "generation" : "resourceVersion",
                        "labels",
                        "annotations",
                        "finalizers",
                        "ownerReferences")
                .map(name -> (name.equals("annotations")
                                ? without(metadata.path(name), Annotations.ROLLOUT_NUMBER)
                                : metadata.path(name))
                        .toString())
                .collect(joining(" "));
        return new ObjectVersion(
                version.matches("[0-9]+") ? new BigInteger(version) : BigInteger.ZERO,
                Digests.of(stamp),
                metadata.has("generation") ? "" : metadata.path("labels").toString());
    }

    private static JsonNode without(JsonNode map, String key) {
        if (!(map.deepCopy() instanceof ObjectNode rest)) {
            return map;
        }
        rest.remove(key);
        return rest.isEmpty() ? MissingNode.getInstance() : rest;
    }

    public ObjectVersion deleted() {
        return new ObjectVersion(version, ABSENT.stamp, labels);
    }

    /** Whether this shows a change that {@code known} does not. */
    public boolean isNewsAfter(ObjectVersion known) {
        return version.compareTo(known.version) >= 0 && !stamp.equals(known.stamp);
    }
}
