package io.millrace.reconciler.run;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.Identities;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.artifact.ArtifactCache;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.decide.Peers;
import io.millrace.reconciler.decide.Policy;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.plan.Scope;
import java.time.Clock;
import java.util.Optional;

/** What the runs of all units share. {@code home} is the cluster that holds the units, as Millrace. */
public record Workshop(
        Identities identities,
        ObjectApi home,
        ArtifactCache artifacts,
        Tracker tracker,
        Peers peers,
        Foresight foresight,
        Policy policy,
        Optional<String> digestKey,
        Clock clock) {
    /** Whether an object that the deleted unit has pruned still exists, as far as the unit can tell. */
    public boolean lingers(Unit unit) throws InterruptedException {
        try {
            ObjectApi api = identities.as(unit);
            for (ObjectId id : unit.inventory()) {
                if (api.getAtAnyVersion(api.resolve(id, unit.ownerLabels()))
                        .filter(live -> live.path("metadata").has("deletionTimestamp"))
                        .isPresent()) {
                    return true;
                }
            }
            return false;
        } catch (ApiException e) {
            return e.passing();
        }
    }

    public Scope scope(Unit unit, Mask mask) throws ApiException, InterruptedException {
        return new Scope(unit, identities.as(unit), mask, tracker, peers, policy, clock);
    }

    /** A namespace that is being deleted takes the unit's rights with it, and they cannot be given back. */
    public boolean namespaceIsEnding(Unit unit) throws ApiException, InterruptedException {
        return home.get(ObjectId.of("v1", "Namespace", "", unit.key().namespace()))
                .filter(namespace -> !namespace.path("metadata").has("deletionTimestamp"))
                .isEmpty();
    }
}
