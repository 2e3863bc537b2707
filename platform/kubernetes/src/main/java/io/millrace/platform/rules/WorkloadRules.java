package io.millrace.platform.rules;

import java.util.Optional;

/** The rules for the kinds that keep a number of pods running. */
final class WorkloadRules {
    private WorkloadRules() {}

    static Health deployment(LenientObject deployment) {
        String progress = deployment
                .condition("Progressing")
                .map(condition -> condition.text("/reason"))
                .orElse("");
        if (progress.equals("ProgressDeadlineExceeded")) {
            return Health.failed("Progress deadline exceeded");
        }
        long wanted = replicas(deployment);
        // With no deadline, the controller writes no Progressing condition.
        boolean rolledOut = progress.equals("NewReplicaSetAvailable")
                || deployment.number("/spec/progressDeadlineSeconds", Integer.MAX_VALUE) == Integer.MAX_VALUE;
        return deployment
                .lacks("Replicas", "replicas", wanted)
                .or(() -> deployment.lacks("Updated", "updatedReplicas", wanted))
                .or(() -> surplus(deployment))
                .or(() -> deployment.lacks(
                        "Available", "availableReplicas", deployment.number("/status/updatedReplicas", 0)))
                .or(() -> deployment.lacks("Ready", "readyReplicas", wanted))
                .or(() -> unless(rolledOut, "ReplicaSet not Available"))
                .or(() -> unless(deployment.condition("Available", "True").isPresent(), "Deployment not Available"))
                .orElse(Health.current("Deployment is available. Replicas: " + wanted));
    }

    static Health statefulSet(LenientObject set) {
        if (set.text("/spec/updateStrategy/type").equals("OnDelete")) {
            return Health.current("StatefulSet is updated on delete");
        }
        long wanted = replicas(set);
        long partition = set.number("/spec/updateStrategy/rollingUpdate/partition", -1);
        return set.lacks("Replicas", "replicas", wanted)
                .or(() -> set.lacks("Ready", "readyReplicas", wanted))
                .or(() -> surplus(set))
                .or(() -> partition >= 0
                        ? set.lacks("Updated", "updatedReplicas", wanted - partition)
                        : set.lacks("Current", "currentReplicas", wanted)
                                .or(() -> unless(
                                        set.text("/status/currentRevision").equals(set.text("/status/updateRevision")),
                                        "The update has not reached every pod")))
                .orElse(Health.current("StatefulSet is ready. Replicas: " + wanted));
    }

    static Health daemonSet(LenientObject set) {
        long wanted = set.number("/status/desiredNumberScheduled", -1);
        return unless(
                        wanted >= 0 && set.number("/status/observedGeneration", -1) >= 0,
                        "DaemonSet has not been observed")
                .or(() -> set.lacks("Current", "currentNumberScheduled", wanted))
                .or(() -> set.lacks("Updated", "updatedNumberScheduled", wanted))
                .or(() -> set.lacks("Available", "numberAvailable", wanted))
                .or(() -> set.lacks("Ready", "numberReady", wanted))
                .orElse(Health.current("DaemonSet is ready. Replicas: " + wanted));
    }

    static Health replicaSet(LenientObject set) {
        long wanted = replicas(set);
        return unless(set.condition("ReplicaFailure", "True").isEmpty(), "A replica could not be created")
                .or(() -> set.lacks("Labelled", "fullyLabeledReplicas", wanted))
                .or(() -> set.lacks("Available", "availableReplicas", wanted))
                .or(() -> set.lacks("Ready", "readyReplicas", wanted))
                .or(() -> surplus(set))
                .orElse(Health.current("ReplicaSet is available. Replicas: " + wanted));
    }

    private static long replicas(LenientObject object) {
        return object.number("/spec/replicas", 1);
    }

    private static Optional<Health> surplus(LenientObject object) {
        long extra = object.number("/status/replicas", 0) - replicas(object);
        return unless(extra <= 0, "Pending termination: " + extra);
    }

    private static Optional<Health> unless(boolean done, String message) {
        return done ? Optional.empty() : Optional.of(Health.inProgress(message));
    }
}
