package io.millrace.platform.resource;

import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The labels that mark an object as a unit's. */
public final class OwnerLabels {
    private OwnerLabels() {}

    public static boolean areOn(JsonNode live, Map<String, String> ownerLabels) {
        return ownerLabels.entrySet().stream()
                .allMatch(label -> label.getValue()
                        .equals(live.at("/metadata/labels").path(label.getKey()).asString("")));
    }
}
