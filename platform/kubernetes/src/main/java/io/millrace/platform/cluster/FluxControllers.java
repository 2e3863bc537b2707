package io.millrace.platform.cluster;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Flux's own controllers, which must not work on the same resources as Millrace. */
public final class FluxControllers {
    private static final String NAMES = "(source|kustomize|helm|notification)-controller.*";

    private FluxControllers() {}

    /** Whether an object is the Deployment of one, or of a shard of one. */
    public static boolean isOne(JsonNode object) {
        return ObjectId.of(object).is("apps", "Deployment")
                && Json.text(object, "/metadata/labels/app.kubernetes.io~1part-of")
                        .equals("flux")
                && (Json.text(object, "/metadata/labels/app.kubernetes.io~1component")
                                .matches(NAMES)
                        || ObjectId.of(object).name().matches(NAMES));
    }

    /** Says which are running or are meant to; empty when none is. */
    public static Optional<String> running(ObjectApi api) throws ApiException, InterruptedException {
        List<String> names =
                api.listAll(ObjectId.of("apps/v1", "Deployment", "", ""), "app.kubernetes.io/part-of=flux").stream()
                        .filter(deployment -> isOne(deployment)
                                && deployment.at("/spec/replicas").asInt(1)
                                                + deployment
                                                        .at("/status/replicas")
                                                        .asInt(0)
                                        > 0)
                        .map(deployment -> ObjectId.of(deployment).toString())
                        .toList();
        return names.isEmpty()
                ? Optional.empty()
                : Optional.of("Flux's controllers are running: " + String.join(", ", names)
                        + ". Scale them to 0 for Millrace to take over");
    }
}
