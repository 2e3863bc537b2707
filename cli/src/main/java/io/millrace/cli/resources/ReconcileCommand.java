package io.millrace.cli.resources;

import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import java.io.IOException;
import java.time.Instant;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code millrace reconcile}. */
@Command(
        name = "reconcile",
        description = "Ask for a run, and wait for its result.",
        sortOptions = false,
        footer = "%nExample: millrace reconcile kustomization app --with-source")
public final class ReconcileCommand implements Callable<Integer> {
    @Mixin
    private Selection selection = new Selection();

    @Option(names = "--with-source", description = "Fetch its source first.")
    private boolean withSource;

    @Option(names = "--force", description = "Install or upgrade a HelmRelease even if nothing has changed.")
    private boolean force;

    @Option(names = "--reset", description = "Forget a HelmRelease's failures.")
    private boolean reset;

    @Override
    public Integer call() throws IOException, InterruptedException {
        return selection.forEach(this::reconcile);
    }

    private void reconcile(Connection cluster, JsonNode resource) throws IOException, InterruptedException {
        ObjectId id = ObjectId.of(resource);
        if (id.kind().matches("Bundle|ExternalArtifact")) {
            throw new Refusal(id + " is of a kind that takes no request");
        }
        if (ResourceStatus.of(resource).suspended()) {
            throw new Refusal(id + " is suspended");
        }
        Optional<ObjectId> source =
                sourceOf(resource).filter(found -> withSource && !found.kind().equals("ExternalArtifact"));
        if (source.isPresent()) {
            reconcile(cluster, cluster.get(source.get()));
        }
        ObjectNode patch = Json.object();
        String now = Instant.now().toString();
        ObjectNode annotations =
                patch.putObject("metadata").putObject("annotations").put(Managed.REQUESTED_AT, now);
        if (force && id.kind().equals("HelmRelease")) {
            annotations.put("reconcile.fluxcd.io/forceAt", now);
        }
        if (reset && id.kind().equals("HelmRelease")) {
            annotations.put("reconcile.fluxcd.io/resetAt", now);
        }
        Console.say("► annotating " + Console.place(id));
        JsonNode written = cluster.patch(id, patch.toString());
        Console.say("✔ " + id.kind() + " annotated");
        cluster.awaitReady(written);
    }

    private static Optional<ObjectId> sourceOf(JsonNode resource) {
        ObjectId id = ObjectId.of(resource);
        if (resource.at("/spec/chart/spec").isObject()) {
            return Optional.of(Kind.CHART.id(
                    resource.at("/spec/chart/spec/sourceRef/namespace").asString(id.namespace()),
                    id.namespace() + "-" + id.name()));
        }
        JsonNode reference =
                resource.path("spec").has("chartRef") ? resource.at("/spec/chartRef") : resource.at("/spec/sourceRef");
        return Kind.named(Json.text(reference, "/kind"))
                .map(kind ->
                        kind.id(reference.path("namespace").asString(id.namespace()), Json.text(reference, "/name")));
    }
}
