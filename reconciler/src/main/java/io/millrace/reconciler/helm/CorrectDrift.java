package io.millrace.reconciler.helm;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.apply.ChangeSet;
import io.millrace.reconciler.apply.Depth;
import io.millrace.reconciler.apply.DesiredObject;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.apply.ResourceManager;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.ReleaseStatus;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Prune;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/** Leaves a release as it is, but for drift and for deletes that were put off. It needs no process, and makes no revision. */
final class CorrectDrift implements ReleaseAction {
    private ChangeSet changes = ChangeSet.NOTHING;
    private Optional<Prune> prune = Optional.empty();
    private final HelmRelease unit;
    private final Release latest;
    private final List<ObjectNode> objects;
    private final String revision;
    private final Depth depth;
    private final ReleaseObjects release;
    private final ResourceManager manager;
    private final ReleaseStatus status;

    CorrectDrift(
            HelmRelease unit,
            Release latest,
            List<ObjectNode> objects,
            String revision,
            Depth depth,
            ReleaseObjects release,
            ResourceManager manager,
            ReleaseStatus status) {
        this.unit = unit;
        this.latest = latest;
        this.objects = objects;
        this.revision = revision;
        this.depth = depth;
        this.release = release;
        this.manager = manager;
        this.status = status;
    }

    @Override
    public Plan plan() throws RunFailure, IOException, InterruptedException {
        ChangeSet whole = unit.detectsDrift() ? manager.compare(release.guarded(objects), depth) : ChangeSet.NOTHING;
        List<ChangeSet.Leaving> leaving = new ArrayList<>();
        for (ObjectId id : release.leftovers(objects)) {
            ChangeSet.Leaving found = manager.look(id);
            leaving.add(new ChangeSet.Leaving(
                    found.id(),
                    found.live(),
                    found.objection().or(() -> found.live().flatMap(live -> Manifests.objection(live, latest)))));
        }
        changes = new ChangeSet(whole.stages(), leaving, whole.cutShort(), Optional.empty());
        prune = Optional.of(
                Prune.of(unit, changes.deletes(), Manifests.ids(objects), List.of(), revision, Prune.Mode.DEFERS));
        return current();
    }

    @Override
    public Plan hold(Hold hold) {
        changes = changes.holding(hold);
        return current();
    }

    private Plan current() {
        return changes.plan(unit, true).pruning(prune.orElseThrow());
    }

    @Override
    public Result perform(Journal journal) throws RunFailure, IOException, InterruptedException {
        if (!(manager.write(changes, true, journal, error -> false) instanceof Result.Done done)) {
            return new Result.Overtaken();
        }
        if (unit.detectsDrift()) {
            status.drift(changes.in(DesiredObject.State.TOLERATED)
                    .filter(entry -> entry.live().isPresent() || !DesiredObject.isFleeting(entry.rendered()))
                    .map(DesiredObject::id)
                    .toList());
        } else {
            manager.watch(List.of());
        }
        List<ObjectId> leftovers = release.leftovers(objects);
        Result.Done kept = new Result.Done(
                        unit.inventory().stream()
                                .filter(id -> !leftovers.contains(id))
                                .toList(),
                        List.of(),
                        done.wrote())
                .deferring(changes.hold().map(Hold::objects).orElse(List.of()));
        if (!leftovers.isEmpty()) {
            status.inventory(kept.inventory());
        }
        status.settled();
        return kept;
    }
}
