package io.millrace.reconciler.plan;

import io.millrace.platform.resource.Controls;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.decide.Hold;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * What a run must do to make the cluster equal a render.
 *
 * @param stages the rendered objects, in the order of applying
 * @param leaving the objects of the inventory that are no longer rendered, in the order of deleting
 * @param cutShort why the plan covers only the first stages; the run fails with it once those are written
 * @param hold the deletes that must wait, which are not among {@code leaving}
 */
public record Plan(
        List<List<Wanted>> stages, List<Leaving> leaving, Optional<RunFailure> cutShort, Optional<Hold> hold) {
    public static final Plan NOTHING = orphaning(List.of(), "");

    /** An object that leaves the unit. It is deleted unless there is an objection. */
    public record Leaving(ObjectId id, Optional<JsonNode> live, Optional<String> objection) {
        public static final String GONE = "it was already gone";
    }

    /** A plan that lets go of a unit's objects without looking at them. */
    public static Plan orphaning(List<ObjectId> objects, String why) {
        return new Plan(
                List.of(),
                objects.stream()
                        .map(id -> new Leaving(id, Optional.empty(), Optional.of(why)))
                        .toList(),
                Optional.empty(),
                Optional.empty());
    }

    public Stream<Wanted> wanted() {
        return stages.stream().flatMap(List::stream);
    }

    public Stream<Wanted> in(Wanted.State state) {
        return wanted().filter(entry -> entry.state() == state);
    }

    /** A skipped object that does not exist is left out: there is nothing to check or to prune. */
    public List<ObjectId> inventory() {
        return Stream.concat(
                        wanted().filter(entry -> entry.state() != Wanted.State.SKIPPED
                                        || entry.live().isPresent())
                                .map(Wanted::id),
                        hold.stream().flatMap(held -> held.objects().stream()))
                .toList();
    }

    public List<ObjectId> deletes() {
        return leaving.stream()
                .filter(entry -> entry.objection().isEmpty())
                .map(Leaving::id)
                .toList();
    }

    /** What it deletes, and what force may make it replace. */
    public List<ObjectId> endangered(Unit unit) {
        Stream<ObjectId> replaceable = in(Wanted.State.DIFFERS)
                .filter(entry -> entry.live()
                        .filter(live -> unit.forces() || Controls.forced(entry.rendered()) || Controls.forced(live))
                        .isPresent())
                .map(Wanted::id);
        return Stream.concat(deletes().stream(), replaceable).toList();
    }

    public boolean writes() {
        return in(Wanted.State.DIFFERS).findAny().isPresent() || !deletes().isEmpty();
    }

    public Result done(boolean wrote) {
        Result.Done done = new Result.Done(
                inventory(), in(Wanted.State.SKIPPED).map(Wanted::id).toList(), wrote);
        return hold.<Result>map(
                        held -> held.deferred() ? done.deferring(held.objects()) : new Result.Held(held, inventory()))
                .orElse(done);
    }

    public Plan holding(Hold held) {
        return new Plan(
                stages,
                leaving.stream().filter(entry -> entry.objection().isPresent()).toList(),
                cutShort,
                Optional.of(held));
    }

    /** The same plan, with its deletes given up. */
    public Plan sparing(String why) {
        return new Plan(
                stages,
                leaving.stream()
                        .map(entry -> new Leaving(
                                entry.id(),
                                entry.live(),
                                Optional.of(entry.objection().orElse(why))))
                        .toList(),
                cutShort,
                hold);
    }
}
