package io.millrace.reconciler.helm;

import io.millrace.events.PlannedWrite;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.compare.ApplyOrder;
import io.millrace.reconciler.decide.Hold;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.helm.decide.Standing;
import io.millrace.reconciler.plan.Scope;
import io.millrace.reconciler.run.OpenRun;
import io.millrace.reconciler.run.PruneCheck;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** What the parts of one run of a HelmRelease share. */
record Job(
        HelmRelease unit,
        Scope scope,
        OpenRun<HelmRelease> run,
        Standing standing,
        Storage storage,
        Workbench bench,
        Secrecy secrecy) {
    /** Claims the unit, with all that its status is to say so far. */
    void start(List<ObjectId> objects, List<PlannedWrite> planned, String doing)
            throws IOException, InterruptedException {
        // Helm's own writes are no drift, and a release that has failed is not corrected.
        watch(List.of());
        run.start(
                objects,
                planned,
                edit -> secrecy.writeTo(standing.writeTo(edit)).progressing(doing));
    }

    void watch(List<ObjectId> objects) throws InterruptedException {
        scope.tracker().follow(unit, Tracker.Purpose.OBJECTS, scope.api(), objects);
    }

    /** The objects whose drift counts. */
    List<ObjectNode> guarded(List<ObjectNode> objects) {
        return objects.stream()
                .filter(object -> unit.detectsDrift()
                        && Stream.of("/metadata/labels", "/metadata/annotations")
                                .noneMatch(place -> object.at(place)
                                        .path(HelmRelease.GROUP + "/driftDetection")
                                        .asString("")
                                        .equals("disabled")))
                .toList();
    }

    /** Watches a release's objects from now on. One comparison makes up for what the watch has missed. */
    void guard(List<ObjectNode> objects) throws InterruptedException {
        List<ObjectId> ids = Manifests.ids(guarded(objects));
        watch(ids);
        ids.forEach(id -> scope.tracker().doubt(unit.key(), id));
        standing.drift(List.of());
    }

    /** The hold for units that may take the objects over. Fails if the deletes are over the unit's limit. */
    Optional<Hold> ask(
            List<ObjectId> deletes,
            String revision,
            PruneCheck.Kept kept,
            PruneCheck.Patience patience,
            boolean emptied)
            throws RunFailure, IOException, InterruptedException {
        Optional<Hold> hold = run.check().ask(deletes, revision, kept, patience, emptied);
        if (hold.isPresent() && hold.get().siblings().isEmpty()) {
            throw new RunFailure(Hold.PRUNE_HELD, hold.get().message(), Result.Retry.AT_INTERVAL);
        }
        return hold;
    }

    /** What an upgrade has left in the inventory, to be deleted once other units have had their turn. */
    List<ObjectId> leftovers(List<ObjectNode> manifests) {
        Set<String> ids =
                Manifests.ids(manifests).stream().map(ObjectId::inventoryId).collect(Collectors.toSet());
        return unit.inventory().stream()
                .filter(id -> unit.condition(Hold.CONDITION).isPresent()
                        && !ids.contains(id.inventoryId())
                        && !ApplyOrder.isCrd(id))
                .toList();
    }

    /** The hooks of an action that will run. */
    static long hooks(List<String> events, HelmAction action, String pattern) {
        return HelmAction.on(action.disableHooks())
                ? 0
                : events.stream().filter(event -> event.matches(pattern)).count();
    }
}
