package io.millrace.platform.rules;

import io.millrace.platform.resource.ObjectId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/** Judges any object: first by the conventions that all kinds share, then by its kind's own rule. */
public final class HealthRules {
    private static final Duration SCHEDULING_WINDOW = Duration.ofSeconds(15);

    /** A Service gets its cluster IP as it is made. */
    private static final Set<String> INERT = Set.of(
            "/ConfigMap",
            "/Secret",
            "/Service",
            "/ServiceAccount",
            "networking.k8s.io/Ingress",
            "networking.k8s.io/NetworkPolicy",
            "rbac.authorization.k8s.io/Role",
            "rbac.authorization.k8s.io/RoleBinding",
            "rbac.authorization.k8s.io/ClusterRole",
            "rbac.authorization.k8s.io/ClusterRoleBinding");

    private HealthRules() {}

    /** Whether an object has no health but to exist. */
    public static boolean isInert(ObjectId id) {
        return INERT.contains(id.group() + "/" + id.kind());
    }

    public static Health of(JsonNode json, Instant now) {
        LenientObject object = new LenientObject(json);
        ObjectId id = ObjectId.of(json);
        return byConvention(object).orElseGet(() -> switch (id.group() + "/" + id.kind()) {
            case "apps/Deployment" -> WorkloadRules.deployment(object);
            case "apps/StatefulSet" -> WorkloadRules.statefulSet(object);
            case "apps/DaemonSet" -> WorkloadRules.daemonSet(object);
            case "apps/ReplicaSet" -> WorkloadRules.replicaSet(object);
            case "batch/Job" -> job(object);
            case "/Pod" -> pod(object, now);
            case "policy/PodDisruptionBudget", "batch/CronJob", "/ConfigMap", "/Secret" ->
                Health.current("Resource is always ready");
            case "/PersistentVolumeClaim" ->
                object.text("/status/phase").equals("Bound")
                        ? Health.current("PVC is Bound")
                        : Health.inProgress("PVC is not Bound. phase: " + object.text("/status/phase"));
            case "/Service" ->
                object.text("/spec/type").equals("LoadBalancer")
                                && object.text("/spec/clusterIP").isEmpty()
                        ? Health.inProgress("The load balancer has no cluster IP")
                        : Health.current("Service is ready");
            case "apiextensions.k8s.io/CustomResourceDefinition" -> crd(object);
            default ->
                object.condition("Ready")
                        .filter(ready -> !ready.text("/status").equals("True"))
                        .map(ready -> Health.inProgress(ready.text("/message")))
                        .orElse(Health.current("Resource is current"));
        });
    }

    private static Optional<Health> byConvention(LenientObject object) {
        if (!object.text("/metadata/deletionTimestamp").isEmpty()) {
            return Optional.of(new Health(Health.Status.TERMINATING, "Resource scheduled for deletion"));
        }

        return unobserved(object)
                .or(() -> object.condition("Reconciling", "True")
                        .map(condition -> Health.inProgress(condition.text("/message"))))
                .or(() -> object.condition("Stalled", "True")
                        .map(condition -> Health.failed(condition.text("/message"))));
    }

    static Optional<Health> unobserved(LenientObject object) {
        long generation = object.number("/metadata/generation", 0);
        long observed = object.number("/status/observedGeneration", generation);
        return generation > 0 && observed != generation
                ? Optional.of(
                        Health.inProgress("generation is " + generation + ", and its controller has seen " + observed))
                : Optional.empty();
    }

    /** Unlike kstatus, and like Flux, a Job that is still running is not ready. */
    private static Health job(LenientObject job) {
        if (job.condition("Complete", "True").isPresent()) {
            return Health.current("Job Completed");
        }
        return job.condition("Failed", "True")
                .map(failed -> Health.failed("Job Failed: " + failed.text("/message")))
                .orElse(Health.inProgress("Job in progress"));
    }

    private static Health pod(LenientObject pod, Instant now) {
        String phase = pod.text("/status/phase");
        if (phase.equals("Succeeded") || phase.equals("Failed")) {
            return Health.current("Pod has ended: " + phase);
        }
        if (phase.equals("Running")) {
            if (pod.condition("Ready", "True").isPresent()) {
                return Health.current("Pod is Ready");
            }
            List<String> crashing = pod.object()
                    .at("/status/containerStatuses")
                    .valueStream()
                    .map(LenientObject::new)
                    .filter(container -> container.text("/state/waiting/reason").equals("CrashLoopBackOff"))
                    .map(container -> container.text("/name"))
                    .toList();
            return crashing.isEmpty()
                    ? Health.inProgress("Pod is running but is not Ready")
                    : Health.failed("Containers in CrashLoop state: " + String.join(",", crashing));
        }
        boolean unschedulable = pod.condition("PodScheduled", "False")
                .filter(condition -> condition.text("/reason").equals("Unschedulable"))
                .isPresent();
        boolean overdue = unschedulable
                && pod.time("/metadata/creationTimestamp")
                        .plus(SCHEDULING_WINDOW)
                        .isBefore(now);
        return overdue ? Health.failed("Pod could not be scheduled") : Health.inProgress("Pod is pending");
    }

    private static Health crd(LenientObject crd) {
        return crd.condition("NamesAccepted", "False")
                .or(() -> crd.condition("Established", "False")
                        .filter(condition -> !condition.text("/reason").equals("Installing")))
                .map(condition -> Health.failed(condition.text("/message")))
                .orElse(
                        crd.condition("Established", "True").isPresent()
                                ? Health.current("CRD is established")
                                : Health.inProgress("Install in progress"));
    }
}
