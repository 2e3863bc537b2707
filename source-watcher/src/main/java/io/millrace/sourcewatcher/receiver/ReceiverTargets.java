package io.millrace.sourcewatcher.receiver;

import static java.util.Objects.requireNonNullElse;

import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.client.KubernetesClient;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.dsl.NonNamespaceOperation;
import io.fabric8.kubernetes.client.dsl.Resource;
import io.fabric8.kubernetes.client.dsl.base.PatchContext;
import io.fabric8.kubernetes.client.dsl.base.PatchType;
import io.millrace.platform.cel.Expression;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.Receiver;
import io.millrace.platform.resource.Source;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Asks a Receiver's resources to reconcile. It does so by annotation, which reaches whichever replica owns them. */
final class ReceiverTargets {
    private static final String SOURCES = Source.GROUP + "/v1";
    private static final String OPERATOR = "fluxcd.controlplane.io/v1";
    private static final Map<String, String> API_VERSIONS = Map.ofEntries(
            Map.entry("GitRepository", SOURCES),
            Map.entry("Bucket", SOURCES),
            Map.entry("OCIRepository", SOURCES),
            Map.entry("HelmRepository", SOURCES),
            Map.entry("HelmChart", SOURCES),
            Map.entry("ExternalArtifact", SOURCES),
            Map.entry("Kustomization", Kustomization.GROUP + "/v1"),
            Map.entry("HelmRelease", "helm.toolkit.fluxcd.io/v2"),
            Map.entry("ImageRepository", "image.toolkit.fluxcd.io/v1"),
            Map.entry("ImagePolicy", "image.toolkit.fluxcd.io/v1"),
            Map.entry("ImageUpdateAutomation", "image.toolkit.fluxcd.io/v1"),
            Map.entry("ArtifactGenerator", "source.extensions.fluxcd.io/v1beta1"),
            Map.entry("FluxInstance", OPERATOR),
            Map.entry("ResourceSet", OPERATOR),
            Map.entry("ResourceSetInputProvider", OPERATOR));

    private final KubernetesClient client;
    private final Clock clock;

    ReceiverTargets(KubernetesClient client, Clock clock) {
        this.client = client;
        this.clock = clock;
    }

    /** Why a target can never be asked; empty when it can. */
    static Optional<String> problem(Receiver.Target target) {
        if (!API_VERSIONS.containsKey(target.kind())
                || !apiVersion(target).matches("([a-z.]+\\.fluxcd\\.io|fluxcd\\.controlplane\\.io)/\\w+")) {
            return Optional.of(target.kind() + " is not a kind of Flux's that a Receiver may ask");
        }
        if (!target.name().matches("\\*|[a-z0-9][a-z0-9.-]*")
                || !requireNonNullElse(target.namespace(), "").matches("[a-z0-9-]*")) {
            return Optional.of("a " + target.kind() + "'s name or namespace is not valid");
        }
        return target.name().equals("*") && target.matchLabels() == null
                ? Optional.of("the name '*' needs matchLabels")
                : Optional.empty();
    }

    /** The filters that a target's resources must all pass. */
    static List<Expression> filters(Receiver.Spec spec, Receiver.Target target) throws Expression.Failure {
        List<Expression> filters = new ArrayList<>();
        for (String text :
                List.of(requireNonNullElse(spec.resourceFilter(), ""), requireNonNullElse(target.filter(), ""))) {
            if (!text.isEmpty()) {
                filters.add(new Expression(text));
            }
        }
        return filters;
    }

    /** Returns what went wrong. One target's failure does not stop the others. */
    List<String> ask(Receiver receiver, WebhookRequest call) {
        List<String> errors = new ArrayList<>();
        for (Receiver.Target target : receiver.getSpec().resources()) {
            try {
                ask(receiver, target, call);
            } catch (IOException | Expression.Failure | KubernetesClientException e) {
                errors.add(target.kind() + "/" + target.name() + ": " + Texts.describe(e));
            }
        }
        return errors;
    }

    private void ask(Receiver receiver, Receiver.Target target, WebhookRequest call)
            throws IOException, Expression.Failure {
        String namespace = namespace(receiver, target);
        NonNamespaceOperation<
                        GenericKubernetesResource, GenericKubernetesResourceList, Resource<GenericKubernetesResource>>
                resources = client.genericKubernetesResources(apiVersion(target), target.kind())
                        .inNamespace(namespace);
        List<GenericKubernetesResource> found = target.name().equals("*")
                ? resources
                        .withLabels(requireNonNullElse(target.matchLabels(), Map.of()))
                        .list()
                        .getItems()
                : List.of(Optional.ofNullable(resources.withName(target.name()).get())
                        .orElseThrow(() -> new IOException("not found")));
        List<Expression> filters = filters(receiver.getSpec(), target);
        ObjectNode variables = Json.object();
        if (!filters.isEmpty()) {
            variables.set("req", call.request().orElseThrow(() -> new IOException("the body is not a JSON object")));
        }
        ObjectNode patch = Json.object();
        patch.putObject("metadata")
                .putObject("annotations")
                .put(Managed.REQUESTED_AT, clock.instant().toString());
        for (GenericKubernetesResource resource : found) {
            variables
                    .putObject("res")
                    .put("apiVersion", apiVersion(target))
                    .put("kind", target.kind())
                    .set("metadata", Json.tree(resource.getMetadata()));
            if (passes(filters, variables)) {
                resources
                        .resource(resource)
                        .patch(
                                new PatchContext.Builder()
                                        .withPatchType(PatchType.JSON_MERGE)
                                        .withFieldManager(receiver.statusManager())
                                        .build(),
                                patch.toString());
            }
        }
    }

    static String namespace(Receiver receiver, Receiver.Target target) {
        return Optional.ofNullable(target.namespace())
                .filter(name -> !name.isEmpty())
                .orElse(receiver.key().namespace());
    }

    private static boolean passes(List<Expression> filters, JsonNode variables) throws Expression.Failure {
        for (Expression filter : filters) {
            if (!filter.test(variables)) {
                return false;
            }
        }
        return true;
    }

    private static String apiVersion(Receiver.Target target) {
        return Optional.ofNullable(target.apiVersion())
                .filter(given -> !given.isEmpty())
                .orElse(API_VERSIONS.getOrDefault(target.kind(), ""));
    }
}
