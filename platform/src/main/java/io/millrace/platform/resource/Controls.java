package io.millrace.platform.resource;

import io.millrace.platform.text.Json;
import tools.jackson.databind.JsonNode;

/** Flux's per-object controls: a label or an annotation under {@code kustomize.toolkit.fluxcd.io/}. */
public final class Controls {
    private Controls() {}

    /** Whether the object is neither applied, pruned nor checked. */
    public static boolean ignored(JsonNode object) {
        return says(object, "reconcile", "disabled") || says(object, "ssa", "Ignore");
    }

    public static boolean createOnly(JsonNode object) {
        return says(object, "ssa", "IfNotPresent");
    }

    public static boolean kept(JsonNode object) {
        return says(object, "prune", "disabled") || ignored(object);
    }

    public static boolean forced(JsonNode object) {
        return says(object, "force", "enabled");
    }

    private static boolean says(JsonNode object, String control, String value) {
        String key = "/" + Kustomization.GROUP + "~1" + control;
        return value.equalsIgnoreCase(Json.text(object, "/metadata/labels" + key))
                || value.equalsIgnoreCase(Json.text(object, "/metadata/annotations" + key));
    }
}
