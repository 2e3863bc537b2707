package io.millrace.platform.resource;

import io.millrace.platform.text.Json;
import java.util.stream.Stream;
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

    /** Whether fields that kubectl set are left to it. */
    public static boolean merged(JsonNode object) {
        return says(object, "ssa", "Merge");
    }

    public static boolean staysEncrypted(JsonNode object) {
        return "disabled".equalsIgnoreCase(Json.text(object, "/metadata/annotations" + key("decrypt")));
    }

    /** Unlike the others, this value is case-sensitive. */
    public static boolean keepsVariables(JsonNode object) {
        return values(object, "substitute").anyMatch("disabled"::equals);
    }

    private static Stream<String> values(JsonNode object, String control) {
        return Stream.of("/metadata/labels", "/metadata/annotations")
                .map(place -> Json.text(object, place + key(control)));
    }

    private static String key(String control) {
        return "/" + Kustomization.GROUP + "~1" + control;
    }

    private static boolean says(JsonNode object, String control, String value) {
        return values(object, control).anyMatch(value::equalsIgnoreCase);
    }
}
