package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.helm.decide.DesiredRelease;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.ReleaseStatus;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Records a release that is already as it should be. */
record Adopt(
        HelmRelease unit,
        Release latest,
        List<ObjectNode> objects,
        DesiredRelease desired,
        ReleaseObjects release,
        ReleaseStatus status)
        implements ReleaseAction {
    @Override
    public Plan plan() {
        return Plan.of(List.of()).adding(inventory()).comparing(!unit.detectsDrift());
    }

    @Override
    public Result perform(Journal journal) throws IOException, InterruptedException {
        ObjectApi api = release.client().api();
        List<ObjectId> inventory = inventory();
        Map<String, ObjectNode> manifests = new HashMap<>();
        objects.forEach(object -> manifests.put(ObjectId.of(object).inventoryId(), object));
        List<ObjectChanged> changes = new ArrayList<>();
        for (ObjectId id : inventory) {
            api.get(id)
                    .ifPresent(live -> changes.add(journal.records()
                            .present(
                                    Action.ADOPTED,
                                    requireNonNullElse(manifests.get(id.inventoryId()), live),
                                    Optional.empty(),
                                    live)));
        }
        for (ObjectId id : unit.inventory()) {
            if (!manifests.containsKey(id.inventoryId()) && !inventory.contains(id)) {
                Optional<JsonNode> live = api.getAtAnyVersion(id);
                changes.add(journal.records()
                        .gone(
                                live.isEmpty() ? Action.DELETED : Action.ORPHANED,
                                id,
                                live,
                                Optional.of("it is not among the release's manifests")));
            }
        }
        journal.publish(changes);
        status.adopted(latest, desired);
        status.inventory(inventory);
        release.guard(objects, status);
        status.settled();
        return new Result.Done(inventory, List.of(), false);
    }

    private List<ObjectId> inventory() {
        return Stream.concat(Manifests.ids(objects).stream(), release.crdsBeside(objects).stream())
                .toList();
    }
}
