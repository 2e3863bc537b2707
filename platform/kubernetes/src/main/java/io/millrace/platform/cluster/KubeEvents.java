package io.millrace.platform.cluster;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Threads;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Writes Kubernetes Events, for {@code kubectl describe} and {@code flux events}. They are a courtesy beside the log:
 * they are written in the background, and one that cannot be written is dropped.
 */
public final class KubeEvents implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(KubeEvents.class);
    private static final int MAX_WAITING = 10_000;

    private final BlockingQueue<ObjectNode> waiting = new ArrayBlockingQueue<>(MAX_WAITING);
    private final Rest rest;
    private final String controller;
    private final Thread writer;

    /** {@code controller} is the name that the Events give as their source. */
    public KubeEvents(Cluster cluster, String controller) {
        this.rest = cluster.rest();
        this.controller = controller;
        this.writer = Threads.start("kube-events", this::write);
    }

    /** The message must hold no secret. Each key of {@code metadata} becomes an annotation under the resource's group. */
    public void record(
            HasMetadata resource, boolean warning, String reason, String message, Map<String, String> metadata) {
        ObjectMeta about = resource.getMetadata();
        String now = Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
        ObjectNode event = Json.object()
                .put("apiVersion", "v1")
                .put("kind", "Event")
                .put("type", warning ? "Warning" : "Normal")
                .put("reason", reason)
                .put("message", Texts.message(message))
                .put("count", 1)
                .put("firstTimestamp", now)
                .put("lastTimestamp", now)
                .put("reportingComponent", controller);
        event.putObject("source").put("component", controller);
        event.putObject("involvedObject")
                .put("apiVersion", resource.getApiVersion())
                .put("kind", resource.getKind())
                .put("namespace", about.getNamespace())
                .put("name", about.getName())
                .put("uid", about.getUid())
                .put("resourceVersion", about.getResourceVersion());
        // Events of one second are listed by name, so the name keeps their order.
        String name = about.getName()
                        .substring(0, Math.min(about.getName().length(), 200))
                        .replaceFirst("[.-]+$", "") + "."
                + Long.toHexString(ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now()));
        ObjectNode annotations = event.putObject("metadata")
                .put("name", name)
                .put("namespace", requireNonNullElse(about.getNamespace(), "default"))
                .putObject("annotations");
        metadata.forEach((key, value) -> annotations.put(HasMetadata.getGroup(resource.getClass()) + "/" + key, value));
        if (!waiting.offer(event)) {
            LOG.debug("Dropped a Kubernetes Event: too many are waiting");
        }
    }

    private void write() {
        try {
            while (true) {
                ObjectNode event = waiting.take();
                try {
                    rest.send(
                            "POST",
                            "/api/v1/namespaces/" + Json.text(event, "/metadata/namespace") + "/events",
                            Rest.JSON,
                            event);
                } catch (ApiException e) {
                    LOG.debug("Dropped a Kubernetes Event: {}", Texts.describe(e));
                }
            }
        } catch (InterruptedException e) {
            LOG.debug("The writer of Kubernetes Events has stopped");
        }
    }

    @Override
    public void close() {
        writer.interrupt();
    }
}
