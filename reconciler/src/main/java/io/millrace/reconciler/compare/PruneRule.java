package io.millrace.reconciler.compare;

import io.millrace.platform.fields.Owners;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.ObjectId;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Whether a live object that has left a unit may be deleted. */
public final class PruneRule {
    public static final String OUR_RESOURCES = "it holds Millrace's or Flux's own resources";

    private PruneRule() {}

    public static boolean carries(JsonNode live, Map<String, String> ownerLabels) {
        return Owners.carries(live, ownerLabels);
    }

    /** Whether the object is one of Flux's CRDs, or the Bundle's. Deleting it would delete every such resource. */
    public static boolean holdsOurResources(JsonNode object) {
        return ApplyOrder.isCrd(ObjectId.of(object))
                && ObjectId.of(object)
                        .name()
                        .matches(".*\\.(toolkit|extensions)\\.fluxcd\\.io|bundles\\.trust\\.cert-manager\\.io");
    }

    /** Why the object must stay; empty when it is the unit's to delete. */
    public static Optional<String> objection(JsonNode live, Map<String, String> ownerLabels) {
        if (!carries(live, ownerLabels)) {
            return Optional.of("it does not carry this unit's owner labels");
        }

        if (holdsOurResources(live)) {
            return Optional.of(OUR_RESOURCES);
        }
        return Controls.kept(live) ? Optional.of("a label or an annotation on it forbids pruning") : Optional.empty();
    }
}
