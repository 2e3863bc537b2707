package io.millrace.cli.install;

import io.millrace.cli.local.DiffCommand;
import io.millrace.cli.local.LocalBuilder;
import io.millrace.cli.resources.Connection;
import io.millrace.cli.resources.Console;
import io.millrace.cli.resources.Kind;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.FluxControllers;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Checks the Flux resources in a cluster, and plans each Kustomization's first run. */
final class ClusterCheck {
    private static final String PLACE = "the cluster";

    private final CheckResults results;
    private final Compatibility compatibility;
    private final Connection cluster;
    private final String artifactUrl;

    ClusterCheck(CheckResults results, Compatibility compatibility, Connection cluster, String artifactUrl) {
        this.results = results;
        this.compatibility = compatibility;
        this.cluster = cluster;
        this.artifactUrl = artifactUrl;
    }

    /** {@code strict} says whether a variable that is not set fails a build. */
    void run(boolean strict, String defaultAccount) throws IOException, InterruptedException {
        FluxControllers.running(cluster.api()).ifPresent(results::warn);
        for (JsonNode deployment : cluster.api()
                .listAll(ObjectId.of("apps/v1", "Deployment", "", ""), "app.kubernetes.io/name=trust-manager")) {
            results.warn(
                    ObjectId.of(deployment) + " would write the same Bundles as Millrace; scale it to 0 at the move");
        }
        for (String kind : List.of("ImageRepository", "ImagePolicy", "ImageUpdateAutomation", "ArtifactGenerator")) {
            Optional<String> version = cluster.api().apiVersionOf(kind, "");
            for (JsonNode object : version.isEmpty()
                    ? List.<JsonNode>of()
                    : cluster.api().listAll(ObjectId.of(version.get(), kind, "", ""), "")) {
                compatibility.check(object, PLACE);
            }
        }
        try (LocalBuilder builder = new LocalBuilder(Optional.of(cluster), strict, true).actingAs(defaultAccount)) {

            for (Kind kind : Kind.values()) {
                ObjectId id = kind.id("", "");
                if (cluster.api().namespaced(id).isEmpty()) {
                    cluster.api()
                            .apiVersionOf(id.kind(), id.group())
                            .ifPresent(version -> results.problem("the cluster serves " + kind + " at " + version
                                    + " and not at " + id.version() + "; upgrade Flux first"));
                }
                for (JsonNode object : cluster.list(kind, "", "")) {
                    boolean supported = compatibility.check(object, PLACE);
                    if (supported && kind == Kind.KUSTOMIZATION) {
                        plan(builder, Json.parse(object.toString(), Kustomization.class));
                    } else if (supported && (kind == Kind.HELM_RELEASE || kind == Kind.BUNDLE)) {
                        results.warn(
                                "each " + kind + " is checked for its fields only, and not for what it would write");
                    }
                }
            }
        }
    }

    private void plan(LocalBuilder builder, Kustomization unit) throws InterruptedException {
        if (unit.inventory().stream()
                .anyMatch(
                        id -> id.is("apps", "Deployment") && id.name().matches("(source|kustomize|helm)-controller"))) {
            results.warn(
                    unit.key()
                            + " holds Flux's own controllers. Patch them to replicas: 0 in Git before the move, or Millrace will start them again and then stand still");
        }
        if (unit.inventory().stream().anyMatch(id -> id.isCrd() && id.name().endsWith(".toolkit.fluxcd.io"))) {
            results.warn(unit.key() + " holds Flux's CRDs. They may stay or leave Git: Millrace never prunes them");
        }
        if (unit.suspended()) {
            results.fine(unit.key() + " is suspended, so a takeover writes nothing");
            return;
        }
        try {
            List<ObjectChanged> changes = builder.preview(unit, artifact(unit.sourceKey()));
            if (changes.isEmpty()) {
                results.fine(unit.key() + ": a takeover writes nothing");
            } else {
                results.warn(unit.key() + ": a takeover would write:");
                changes.forEach(change -> Console.print(DiffCommand.describe(change)));
            }
        } catch (Refusal e) {
            results.problem(Texts.describe(e));
        } catch (IOException e) {
            results.problem(unit.key() + " was not compared: " + Texts.describe(e) + " (see --artifact-url)");
        }
    }

    private Artifact artifact(SubjectKey source) throws IOException, InterruptedException {
        JsonNode status = cluster.get(Kind.named(source.kind()).orElseThrow().id(source.namespace(), source.name()))
                .at("/status/artifact");
        if (!(status instanceof ObjectNode artifact)) {
            throw new Refusal(source + " has no artifact");
        }
        if (!artifactUrl.isEmpty()) {
            artifact.put("url", artifactUrl.replaceFirst("/$", "") + "/" + Json.text(artifact, "/path"));
        }
        return Json.parse(artifact.toString(), Artifact.class);
    }
}
