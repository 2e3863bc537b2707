package io.millrace.reconciler.apply;

import io.millrace.events.Action;
import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.plan.Hold;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * How each object of a render, and each that has left it, stands to the cluster.
 *
 * @param stages the rendered objects, in the order of applying
 * @param leaving the objects of the inventory that are no longer rendered, in the order of deleting
 * @param cutShort why the plan covers only the first stages; the run fails with it once those are written
 * @param hold the deletes that must wait, which are not among {@code leaving}
 */
public record ChangeSet(
        List<List<DesiredObject>> stages, List<Leaving> leaving, Optional<RunFailure> cutShort, Optional<Hold> hold) {
    public static final ChangeSet NOTHING = orphaning(List.of(), "");

    /** An object that leaves the unit. It is deleted unless there is an objection. */
    public record Leaving(ObjectId id, Optional<JsonNode> live, Optional<String> objection) {
        public static final String GONE = "it was already gone";

        Action action() {
            return objection.filter(why -> !why.equals(GONE)).isEmpty() ? Action.DELETED : Action.ORPHANED;
        }
    }

    /** A plan that lets go of a unit's objects without looking at them. */
    public static ChangeSet orphaning(List<ObjectId> objects, String why) {
        return new ChangeSet(
                List.of(),
                objects.stream()
                        .map(id -> new Leaving(id, Optional.empty(), Optional.of(why)))
                        .toList(),
                Optional.empty(),
                Optional.empty());
    }

    public Stream<DesiredObject> wanted() {
        return stages.stream().flatMap(List::stream);
    }

    public Stream<DesiredObject> in(DesiredObject.State state) {
        return wanted().filter(entry -> entry.state() == state);
    }

    /** A skipped object that does not exist is left out: there is nothing to check or to prune. */
    public List<ObjectId> inventory() {
        return Stream.concat(
                        wanted().filter(entry -> entry.state() != DesiredObject.State.SKIPPED
                                        || entry.live().isPresent())
                                .map(DesiredObject::id),
                        hold.stream().flatMap(held -> held.objects().stream()))
                .toList();
    }

    public List<ObjectId> deletes() {
        return leaving.stream()
                .filter(entry -> entry.objection().isEmpty())
                .map(Leaving::id)
                .toList();
    }

    /** {@code baselined} says whether the log has heard of the objects in the unit's inventory. */
    public Plan plan(Unit unit, boolean baselined) {
        List<Plan.Write> writes = Stream.concat(
                        in(DesiredObject.State.DIFFERS)
                                .map(entry -> new Plan.Write(entry.id(), entry.action(), entry.fields())),
                        deletes().stream().map(Plan.Write::delete))
                .toList();
        List<ObjectId> replaceable = in(DesiredObject.State.DIFFERS)
                .filter(entry -> entry.live()
                        .filter(live -> unit.forces() || Controls.forced(entry.rendered()) || Controls.forced(live))
                        .isPresent())
                .map(DesiredObject::id)
                .toList();
        return Plan.of(writes)
                .replacing(replaceable)
                .idleIf(writes.isEmpty()
                        && leaving.isEmpty()
                        && adopted(unit, baselined).isEmpty()
                        && (baselined || hold.isEmpty())
                        && wanted().allMatch(entry -> entry.report().isEmpty()));
    }

    /** The objects that need no write, and that the log has yet to hear of. */
    List<DesiredObject> adopted(Unit unit, boolean baselined) {
        Set<String> recorded =
                baselined ? unit.inventory().stream().map(ObjectId::inventoryId).collect(Collectors.toSet()) : Set.of();
        return Stream.concat(in(DesiredObject.State.SAME), in(DesiredObject.State.TOLERATED))
                .filter(entry -> entry.live().isPresent()
                        && !recorded.contains(entry.id().inventoryId()))
                .toList();
    }

    public Result done(boolean wrote) {
        Result.Done done = new Result.Done(
                inventory(),
                in(DesiredObject.State.SKIPPED).map(DesiredObject::id).toList(),
                wrote);
        return hold.<Result>map(
                        held -> held.deferred() ? done.deferring(held.objects()) : new Result.Held(held, inventory()))
                .orElse(done);
    }

    public ChangeSet holding(Hold held) {
        return new ChangeSet(
                stages,
                leaving.stream().filter(entry -> entry.objection().isPresent()).toList(),
                cutShort,
                Optional.of(held));
    }

    /** The same plan, with these deletes given up. */
    public ChangeSet sparing(Predicate<ObjectId> spared, String why) {
        return new ChangeSet(
                stages,
                leaving.stream()
                        .map(entry -> new Leaving(
                                entry.id(),
                                entry.live(),
                                entry.objection().or(() -> Optional.of(why).filter(unused -> spared.test(entry.id())))))
                        .toList(),
                cutShort,
                hold);
    }
}
