package io.millrace.reconciler.kustomization;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.apply.ChangeSet;
import io.millrace.reconciler.apply.Depth;
import io.millrace.reconciler.apply.DesiredObject;
import io.millrace.reconciler.apply.Lanes;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.ObjectRecords;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.plan.Policy;
import io.millrace.reconciler.plan.RunFailure;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What a run would write, found by the same reads and dry runs. Nothing is written. */
public final class Preview {

    private Preview() {}

    /** The changes, with no secret in them. */
    public static List<ObjectChanged> of(Unit unit, List<ObjectNode> objects, ObjectApi api, Mask mask)
            throws RunFailure, InterruptedException {
        ObjectRecords records = new ObjectRecords("", mask, Optional.empty());
        try (Tracker tracker = new Tracker("")) {
            ResourceManager manager = new ResourceManager(
                    unit, api, mask, tracker, Peers.NONE, Policy.DEFAULT, Lanes.ONE, Clock.systemUTC());
            ChangeSet plan = manager.compare(objects, Depth.FULL);
            RunFailure.throwAll(plan.cutShort().stream().toList());
            List<ObjectChanged> changes = new ArrayList<>();
            for (DesiredObject entry : plan.in(DesiredObject.State.DIFFERS).toList()) {
                JsonNode after;
                try {
                    after = entry.live().isPresent() && entry.validated()
                            ? manager.client().dryRun(entry.object())
                            : entry.live().orElse(entry.object());
                } catch (ApiException e) {
                    after = entry.live().orElseThrow();
                }
                changes.add(records.present(entry.action(), entry.rendered(), entry.live(), after));
            }
            plan.deletes()
                    .forEach(id -> changes.add(records.gone(Action.DELETED, id, Optional.empty(), Optional.empty())));
            return changes;
        }
    }
}
