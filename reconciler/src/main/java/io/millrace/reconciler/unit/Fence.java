package io.millrace.reconciler.unit;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.LateWrites;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.OwnerLabels;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.apply.ApiFailure;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Prune;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Voids the deletes that an unfinished run may still have on their way. Each names a resource version, so it is enough to
 * move that on: a second field manager takes a share in the owner labels, and gives it up again.
 */
final class Fence {
    private static final Logger LOG = LoggerFactory.getLogger(Fence.class);
    private static final String MANAGER = "millrace-fence";

    private final Unit unit;
    private final Identities identities;
    private final LateWrites pending;

    Fence(Unit unit, Identities identities) {
        this.unit = unit;
        this.identities = identities;
        this.pending = UnitLedger.of(unit).pending();
    }

    boolean isOwed() {
        return !pending.doomed().isEmpty();
    }

    /** Covers the objects that outlast the plan, and returns a failure that another try may end. */
    Optional<RunFailure> raise(Plan plan) throws InterruptedException {
        Set<ObjectId> kept = new LinkedHashSet<>(unit.isMarkedForDeletion() ? List.of() : unit.inventory());
        plan.deletes().forEach(kept::remove);
        kept.addAll(plan.inventory());
        plan.prune().map(Prune::kept).ifPresent(kept::addAll);
        for (ObjectId id : kept.stream().filter(pending::threatens).toList()) {
            try {
                touch(identities.as(unit), id);
            } catch (ApiException e) {
                if (e.passing()) {
                    return Optional.of(ApiFailure.of(Result.RECONCILIATION_FAILED, id, "fence", e));
                }
                LOG.warn("Cannot fence {} off: the API server answered HTTP {}", id, e.status());
            }
        }
        return Optional.empty();
    }

    private void touch(ObjectApi api, ObjectId id) throws ApiException, InterruptedException {
        Optional<JsonNode> live = api.get(id).filter(found -> OwnerLabels.areOn(found, unit.ownerLabels()));
        if (live.isEmpty()) {
            return;
        }
        ObjectNode bare = Json.object().put("apiVersion", id.apiVersion()).put("kind", id.kind());
        // With the UID, the apply cannot create the object.
        bare.putObject("metadata")
                .put("name", id.name())
                .put("namespace", id.namespace())
                .put("uid", Json.text(live.get(), "/metadata/uid"));
        ObjectNode labelled = bare.deepCopy();
        labelled.withObjectProperty("metadata").set("labels", Json.tree(unit.ownerLabels()));
        api.apply(labelled, MANAGER);
        api.apply(bare, MANAGER);
    }
}
