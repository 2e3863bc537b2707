package io.millrace.reconciler.compare;

import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** Whether a live object that has left a unit may be deleted. */
public final class PruneRule {
    public static final String OUR_RESOURCES = "it holds Millrace's or Flux's own resources";

    private PruneRule() {}

    /** Why the object must stay; empty when it is the unit's to delete. */
    public static Optional<String> objection(JsonNode live, Unit unit) {
        if (!unit.hasMarked(live)) {
            return Optional.of("it does not carry this unit's owner labels");
        }

        if (ObjectId.of(live).holdsOurResources()) {
            return Optional.of(OUR_RESOURCES);
        }
        return Controls.kept(live) ? Optional.of("a label or an annotation on it forbids pruning") : Optional.empty();
    }

    /** A unit does not delete the namespace that it lives in. */
    public static Optional<String> holdsUnit(ObjectId id, Unit unit) {
        return Optional.of("the unit itself is in it")
                .filter(unused -> id.is("", "Namespace")
                        && id.name().equals(unit.key().namespace())
                        && unit.kubeConfig().isEmpty()
                        && !unit.isMarkedForDeletion());
    }
}
