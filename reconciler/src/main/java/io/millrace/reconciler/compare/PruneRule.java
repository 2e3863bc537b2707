package io.millrace.reconciler.compare;

import io.millrace.platform.resource.Controls;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Whether a live object that has left a unit may be deleted. */
public final class PruneRule {
    private PruneRule() {}

    /** Why the object must stay; empty when it is the unit's to delete. */
    public static Optional<String> objection(JsonNode live, Map<String, String> ownerLabels) {
        JsonNode labels = live.at("/metadata/labels");
        if (!ownerLabels.entrySet().stream()
                .allMatch(label ->
                        label.getValue().equals(labels.path(label.getKey()).asString("")))) {
            return Optional.of("it does not carry this unit's owner labels");
        }
        return Controls.kept(live) ? Optional.of("a label or an annotation on it forbids pruning") : Optional.empty();
    }
}
