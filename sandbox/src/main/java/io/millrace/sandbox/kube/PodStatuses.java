package io.millrace.sandbox.kube;

import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.ContainerState;
import io.fabric8.kubernetes.api.model.ContainerStateBuilder;
import io.fabric8.kubernetes.api.model.ContainerStatusBuilder;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodCondition;
import io.fabric8.kubernetes.api.model.PodConditionBuilder;
import io.fabric8.kubernetes.api.model.PodStatus;
import io.fabric8.kubernetes.api.model.PodStatusBuilder;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The status that the simulated node gives a pod. */
final class PodStatuses {
    private PodStatuses() {}

    /** The pod's next status; empty when it already has it. It gets no IP, so that nothing tries to reach it. */
    static Optional<PodStatus> next(Pod pod, Instant now) {
        PodStatus current = pod.getStatus();
        List<Container> containers = pod.getSpec().getContainers();
        boolean broken = Stream.concat(containers.stream(), pod.getSpec().getInitContainers().stream())
                .anyMatch(container -> isBroken(container.getImage()));
        boolean ends = !"Always".equals(pod.getSpec().getRestartPolicy());
        String phase = ends ? (broken ? "Failed" : "Succeeded") : (broken ? "Pending" : "Running");
        boolean settled = List.of("Succeeded", "Failed").contains(current.getPhase());
        if (settled
                || (phase.equals(current.getPhase())
                        && !current.getContainerStatuses().isEmpty())) {
            return Optional.empty();
        }
        String time = now.truncatedTo(ChronoUnit.SECONDS).toString();
        boolean ready = phase.equals("Running");
        return Optional.of(new PodStatusBuilder(current)
                .withPhase(phase)
                .withStartTime(time)
                .withConditions(
                        condition("PodScheduled", true, time),
                        condition("Initialized", true, time),
                        condition("ContainersReady", ready, time),
                        condition("Ready", ready, time))
                .withContainerStatuses(containers.stream()
                        .map(container -> new ContainerStatusBuilder()
                                .withName(container.getName())
                                .withImage(container.getImage())
                                .withImageID("")
                                .withReady(ready)
                                .withRestartCount(0)
                                .withState(state(phase, time))
                                .build())
                        .toList())
                .build());
    }

    /** Whether the image's tag, and not its name, contains {@code broken}. */
    static boolean isBroken(String image) {
        String last = image.replaceFirst("@.*", "").replaceFirst(".*/", "");
        return last.contains(":") && last.substring(last.indexOf(':')).contains("broken");
    }

    private static ContainerState state(String phase, String time) {
        ContainerStateBuilder state = new ContainerStateBuilder();
        boolean failed = phase.equals("Failed");
        return switch (phase) {
            case "Running" -> state.withNewRunning(time).build();
            case "Pending" ->
                state.withNewWaiting(
                                "The simulated node fails an image whose tag contains 'broken'", "ImagePullBackOff")
                        .build();
            default ->
                state.withNewTerminated()
                        .withExitCode(failed ? 1 : 0)
                        .withReason(failed ? "Error" : "Completed")
                        .withStartedAt(time)
                        .withFinishedAt(time)
                        .endTerminated()
                        .build();
        };
    }

    private static PodCondition condition(String type, boolean holds, String time) {
        return new PodConditionBuilder()
                .withType(type)
                .withStatus(holds ? "True" : "False")
                .withLastTransitionTime(time)
                .build();
    }
}
