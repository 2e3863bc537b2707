package io.millrace.platform.cluster;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A pod of a workload that cannot start, and the reason that Kubernetes gives. */
public record StuckPod(String pod, String reason) {
    /** Stands in a message between a pod and its reason. */
    public static final String CANNOT_START = " cannot start: ";

    /** Their objects have pods. */
    private static final List<String> WORKLOAD_GROUPS = List.of("apps", "batch");

    private static final List<String> STUCK = List.of(
            "ImagePullBackOff",
            "ErrImagePull",
            "InvalidImageName",
            "CrashLoopBackOff",
            "CreateContainerConfigError",
            "CreateContainerError",
            "RunContainerError",
            "ErrImageNeverPull");

    /** A node may be on its way, so such a pod gets the whole timeout. */
    private static final String UNSCHEDULABLE = "Unschedulable";

    /** Whether waiting is unlikely to help. */
    public boolean isBroken() {
        return STUCK.contains(reason);
    }

    /** The workload's own message, after the pod's. */
    public String explain(String message) {
        return pod + CANNOT_START + reason + " (" + message + ")";
    }

    public static Optional<StuckPod> of(ObjectReader reader, ObjectId id, JsonNode workload)
            throws InterruptedException {
        String selector = workload.at("/spec/selector/matchLabels")
                .propertyStream()
                .map(label -> label.getKey() + "=" + Json.text(label.getValue(), ""))
                .collect(joining(","));
        if (selector.isEmpty() || !WORKLOAD_GROUPS.contains(id.group())) {
            return Optional.empty();
        }
        try {
            return reader.list(ObjectId.of("v1", "Pod", id.namespace(), ""), selector).stream()
                    .filter(pod -> !pod.path("metadata").has("deletionTimestamp") && belongsTo(pod, id))
                    .flatMap(pod -> Stream.concat(
                                    pod.path("status").findValues("waiting").stream(),
                                    pod.at("/status/conditions").valueStream())
                            .map(waiting -> Json.text(waiting, "/reason"))
                            .filter(reason -> STUCK.contains(reason) || reason.equals(UNSCHEDULABLE))
                            .map(reason -> new StuckPod("pod " + Json.text(pod, "/metadata/name"), reason)))
                    .findFirst()
                    .or(() -> workload.at("/status/conditions")
                            .valueStream()
                            .filter(condition -> Json.text(condition, "/type").equals("ReplicaFailure")
                                    && Json.text(condition, "/status").equals("True"))
                            .map(condition -> new StuckPod("a pod", Json.text(condition, "/reason")))
                            .findFirst());
        } catch (ApiException e) {
            return Optional.empty();
        }
    }

    /** Selectors may overlap. A Deployment names its ReplicaSets after itself and the hash of their template. */
    private static boolean belongsTo(JsonNode pod, ObjectId workload) {
        String replicaSet = workload.name() + "-" + Json.text(pod, "/metadata/labels/pod-template-hash");
        return pod.at("/metadata/ownerReferences")
                .valueStream()
                .map(owner -> Json.text(owner, "/kind") + "/" + Json.text(owner, "/name"))
                .anyMatch(owner -> owner.equals(workload.kind() + "/" + workload.name())
                        || owner.equals("ReplicaSet/" + replicaSet));
    }
}
