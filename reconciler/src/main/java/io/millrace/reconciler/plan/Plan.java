package io.millrace.reconciler.plan;

import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.compare.ApplyOrder;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What a run must do to make the cluster equal a render.
 *
 * @param wanted the rendered objects, in the order of applying
 * @param leaving the objects of the inventory that are no longer rendered, in the order of deleting
 * @param cutShort why the plan covers only the first stages; the run fails with it once those are written
 */
public record Plan(List<Wanted> wanted, List<Leaving> leaving, Optional<RunFailure> cutShort) {

    /** How a rendered object stands to the cluster. */
    public enum State {
        SAME,
        DIFFERS,
        SKIPPED
    }

    /**
     * A rendered object.
     *
     * @param validated whether the API server has accepted it in a dry run
     */
    public record Wanted(ObjectNode object, Optional<JsonNode> live, State state, boolean validated) {
        public ObjectId id() {
            return ObjectId.of(object);
        }
    }

    /** An object that leaves the unit. It is deleted unless there is an objection. */
    public record Leaving(ObjectId id, Optional<JsonNode> live, Optional<String> objection) {}

    /** A skipped object that does not exist is left out: there is nothing to check or to prune. */
    public List<ObjectId> inventory() {
        return wanted.stream()
                .filter(entry -> entry.state() != State.SKIPPED || entry.live().isPresent())
                .map(Wanted::id)
                .toList();
    }

    public Result done(boolean wrote) {
        return new Result.Done(
                inventory(),
                wanted.stream()
                        .filter(entry -> entry.state() == State.SKIPPED)
                        .map(Wanted::id)
                        .toList(),
                wrote);
    }

    /** The objects to write, stage by stage. */
    public List<List<Wanted>> stages() {
        return List.copyOf(wanted.stream()
                .filter(entry -> entry.state() == State.DIFFERS)
                .collect(
                        Collectors.groupingBy(entry -> ApplyOrder.stage(entry.id()), TreeMap::new, Collectors.toList()))
                .values());
    }

    public boolean writes() {
        return count(State.DIFFERS) > 0
                || leaving.stream().anyMatch(entry -> entry.objection().isEmpty());
    }

    public int count(State state) {
        return (int) wanted.stream().filter(entry -> entry.state() == state).count();
    }

    Plan withFirstStageValidated() {
        Set<ObjectId> first =
                stages().stream().limit(1).flatMap(List::stream).map(Wanted::id).collect(Collectors.toSet());
        return new Plan(
                wanted.stream()
                        .map(entry -> first.contains(entry.id())
                                ? new Wanted(entry.object(), entry.live(), entry.state(), true)
                                : entry)
                        .toList(),
                leaving,
                cutShort);
    }

    /** A plan that lets go of a unit's objects without looking at them. */
    public static Plan orphaning(List<ObjectId> objects, String why) {
        return new Plan(
                List.of(),
                objects.stream()
                        .map(id -> new Leaving(id, Optional.empty(), Optional.of(why)))
                        .toList(),
                Optional.empty());
    }
}
