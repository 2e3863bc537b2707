package io.millrace.sandbox.kube;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.Binding;
import io.fabric8.kubernetes.api.model.BindingBuilder;
import io.fabric8.kubernetes.api.model.DeleteOptions;
import io.fabric8.kubernetes.api.model.DeleteOptionsBuilder;
import io.fabric8.kubernetes.api.model.Node;
import io.fabric8.kubernetes.api.model.NodeBuilder;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodBuilder;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.millrace.platform.cluster.Cluster;
import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.UnitDefaults;
import io.millrace.platform.service.Closer;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.NotYetException;
import io.millrace.platform.work.WorkQueue;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;

/** Stands in for the scheduler and the kubelet. No container runs: it only writes the status that a pod would get. */
public final class SimulatedNode implements AutoCloseable {
    private static final String NAME = "simulated-node";

    private final Closer closer = new Closer();
    private final KubernetesClient client;
    private final ResourceCache<Pod> pods;

    private record PodName(String namespace, String name) {}

    public SimulatedNode(Cluster cluster) throws IOException, InterruptedException {
        client = cluster.client();
        register();
        pods = closer.own(cluster.watch(Pod.class, UnitDefaults.NONE));
        WorkQueue<PodName> queue = closer.own(new WorkQueue<>(NAME, 4, new SimpleMeterRegistry(), (name, queued) -> {
            try {
                pods.get(name.namespace(), name.name()).ifPresent(this::advance);
            } catch (KubernetesClientException e) {
                throw new NotYetException(Texts.describe(e));
            }
            return Optional.empty();
        }));
        pods.onChange(pod -> queue.add(
                new PodName(pod.getMetadata().getNamespace(), pod.getMetadata().getName())));
    }

    private void register() {
        Node node = new NodeBuilder()
                .withNewMetadata()
                .withName(NAME)
                .addToLabels("kubernetes.io/hostname", NAME)
                .addToLabels("kubernetes.io/os", "linux")
                .addToAnnotations(
                        "kubernetes.io/description", "A simulated node: pods get a status, and no container runs.")
                .endMetadata()
                .withNewStatus()
                .addNewCondition()
                .withType("Ready")
                .withStatus("True")
                .withReason("Simulated")
                .endCondition()
                .endStatus()
                .build();
        if (client.resource(node).get() == null) {
            client.resource(node).create();
        }
    }

    private void advance(Pod pod) {
        ObjectMeta metadata = pod.getMetadata();
        String path = "/api/v1/namespaces/" + metadata.getNamespace() + "/pods/" + metadata.getName();
        if (pod.isMarkedForDeletion()) {
            if (requireNonNullElse(metadata.getDeletionGracePeriodSeconds(), 0L) > 0) {
                DeleteOptions now = new DeleteOptionsBuilder()
                        .withGracePeriodSeconds(0L)
                        .withNewPreconditions()
                        .withUid(metadata.getUid())
                        .endPreconditions()
                        .build();
                client.raw(path, "DELETE", now);
            }
        } else if (pod.getSpec().getNodeName() == null) {
            Binding binding = new BindingBuilder()
                    .withNewMetadata()
                    .withName(metadata.getName())
                    .withUid(metadata.getUid())
                    .endMetadata()
                    .withNewTarget()
                    .withKind("Node")
                    .withName(NAME)
                    .endTarget()
                    .build();
            client.raw(path + "/binding", "POST", binding);
        } else {
            PodStatuses.next(pod, Instant.now())
                    .ifPresent(status -> client.resource(
                                    new PodBuilder(pod).withStatus(status).build())
                            .updateStatus());
        }
    }

    @Override
    public void close() {
        closer.close();
    }
}
