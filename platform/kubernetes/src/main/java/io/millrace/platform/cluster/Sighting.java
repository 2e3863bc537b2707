package io.millrace.platform.cluster;

import static java.util.stream.Collectors.joining;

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
 * @param watched whether it has Flux's label that makes its changes start a run
 */
public record Sighting(BigInteger version, String stamp, boolean watched) {
    public static final Sighting ABSENT = new Sighting(BigInteger.ZERO, "", false);

    /** The Deployment controller writes this with the status, at each rollout. */
    private static final String ROLLOUT_NUMBER = "deployment.kubernetes.io/revision";

    public static Sighting of(JsonNode object) {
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
                                ? without(metadata.path(name), ROLLOUT_NUMBER)
                                : metadata.path(name))
                        .toString())
                .collect(joining(" "));
        return new Sighting(
                version.matches("[0-9]+") ? new BigInteger(version) : BigInteger.ZERO,
                Digests.of(stamp),
                metadata.path("labels")
                        .path("reconcile.fluxcd.io/watch")
                        .asString("")
                        .equals("Enabled"));
    }

    private static JsonNode without(JsonNode map, String key) {
        if (!(map.deepCopy() instanceof ObjectNode rest)) {
            return map;
        }
        rest.remove(key);
        return rest.isEmpty() ? MissingNode.getInstance() : rest;
    }

    public Sighting deleted() {
        return new Sighting(version, ABSENT.stamp, watched);
    }

    /** Whether this shows a change that {@code known} does not. */
    public boolean isNewsAfter(Sighting known) {
        return version.compareTo(known.version) >= 0 && !stamp.equals(known.stamp);
    }
}
