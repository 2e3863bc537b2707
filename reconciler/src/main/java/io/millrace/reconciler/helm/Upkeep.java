package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmStatus;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.ApplyOrder;
import io.millrace.reconciler.decide.Hold;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.decide.Step;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.Desired;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.helm.decide.Standing;
import io.millrace.reconciler.plan.Depth;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Planner;
import io.millrace.reconciler.plan.Wanted;
import io.millrace.reconciler.run.PruneCheck;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What is done for a release that is as it should be. Only its tests need a process. */
record Upkeep(Job job, Release latest, List<ObjectNode> objects) {
    /** The inventory's CRDs that came from a chart's {@code crds} folders, and so are in no manifest. */
    static List<ObjectId> crdsBeside(Job job, List<ObjectNode> manifests) {
        List<ObjectId> ids = Manifests.ids(manifests);
        return job.unit().inventory().stream()
                .filter(id -> ApplyOrder.isCrd(id) && !ids.contains(id))
                .toList();
    }

    Result adopt(Desired desired) throws IOException, InterruptedException {
        HelmRelease unit = job.unit();
        List<ObjectId> inventory = Stream.concat(Manifests.ids(objects).stream(), crdsBeside(job, objects).stream())
                .toList();
        Map<String, ObjectNode> manifests = new HashMap<>();
        objects.forEach(object -> manifests.put(ObjectId.of(object).inventoryId(), object));
        List<ObjectChanged> changes = new ArrayList<>();
        for (ObjectId id : inventory) {
            job.scope()
                    .api()
                    .get(id)
                    .ifPresent(live -> changes.add(job.run()
                            .records()
                            .present(
                                    Action.ADOPTED,
                                    requireNonNullElse(manifests.get(id.inventoryId()), live),
                                    Optional.empty(),
                                    live)));
        }
        for (ObjectId id : unit.inventory()) {
            if (!manifests.containsKey(id.inventoryId()) && !inventory.contains(id)) {
                Optional<JsonNode> live = job.scope().api().getAtAnyVersion(id);
                changes.add(job.run()
                        .records()
                        .gone(
                                live.isEmpty() ? Action.DELETED : Action.ORPHANED,
                                id,
                                live,
                                Optional.of("it is not among the release's manifests")));
            }
        }
        job.watch(List.of());
        job.run().start(inventory, List.of(), UnaryOperator.identity());
        job.run().publish(changes);
        job.standing().adopted(latest, desired);
        job.standing().inventory(inventory);
        job.guard(objects);
        return settled(new Result.Done(inventory, List.of(), false));
    }

    /** Drift is found and corrected by the code that does so for every unit, and makes no revision. */
    Result keep(Step.Run step) throws RunFailure, IOException, InterruptedException {
        boolean drifts = job.unit().detectsDrift();
        Plan whole = drifts ? new Planner(job.scope()).plan(job.guarded(objects), Depth.of(step, true)) : Plan.NOTHING;
        List<ObjectId> leftovers = job.leftovers(objects);
        Plan plan = new Plan(whole.stages(), leaving(leftovers), whole.cutShort(), Optional.empty());
        Optional<Hold> hold = job.ask(
                plan.deletes(),
                job.run().attempt().revision().orElse(""),
                new PruneCheck.Kept(Manifests.ids(objects), List.of()),
                PruneCheck.Patience.DEFERS,
                objects.isEmpty());
        if (!(job.run().carryOut(hold.map(plan::holding).orElse(plan), job.scope()) instanceof Result.Done done)) {
            return new Result.Overtaken();
        }
        job.run().check().done();
        if (drifts) {
            job.standing()
                    .drift(plan.in(Wanted.State.TOLERATED)
                            .filter(entry -> entry.live().isPresent() || !Wanted.isFleeting(entry.rendered()))
                            .map(Wanted::id)
                            .toList());
        } else {
            job.watch(List.of());
        }
        Result.Done kept = new Result.Done(
                        job.unit().inventory().stream()
                                .filter(id -> !leftovers.contains(id))
                                .toList(),
                        List.of(),
                        done.wrote())
                .deferring(hold.map(Hold::objects).orElse(List.of()));
        if (!leftovers.isEmpty()) {
            job.standing().inventory(kept.inventory());
        }
        return settled(kept);
    }

    private List<Plan.Leaving> leaving(List<ObjectId> leftovers) throws IOException, InterruptedException {
        List<Plan.Leaving> leaving = new ArrayList<>();
        for (ObjectId id : leftovers) {
            Plan.Leaving found = new Planner(job.scope())
                    .look(id, Set.of())
                    .orElse(new Plan.Leaving(id, Optional.empty(), Optional.of(Plan.Leaving.GONE)));
            leaving.add(new Plan.Leaving(
                    found.id(),
                    found.live(),
                    found.objection().or(() -> found.live().flatMap(live -> Manifests.objection(live, latest)))));
        }
        return leaving;
    }

    Result test() throws RunFailure, IOException, InterruptedException {
        HelmRelease unit = job.unit();
        HelmAction.Test settings = unit.getSpec().test();
        job.standing().released();
        job.start(
                List.of(),
                List.of(),
                "Running 'test' action with timeout of " + Durations.format(unit.timeoutOf(settings)));
        int count = latest.tests(settings.filters()).size();
        Optional<String> error = count == 0
                ? Optional.empty()
                : job.bench()
                        .act(
                                job.storage(),
                                Set.of(),
                                Arguments.test(unit, latest).of(latest.name()),
                                count,
                                unit.timeoutOf(settings),
                                // Not to start would count as a failed test.
                                () -> {
                                    job.run().holds();
                                    return true;
                                });
        Map<String, HelmStatus.TestHook> tests =
                job.storage().get(latest.version()).tests(settings.filters());
        // A test that could not even be started has failed too.
        if (error.isPresent() && tests.values().stream().noneMatch(test -> "Failed".equals(test.phase()))) {
            tests.replaceAll((name, test) -> "Succeeded".equals(test.phase())
                    ? test
                    : new HelmStatus.TestHook(test.lastStarted(), test.lastCompleted(), "Failed"));
        }
        Optional<Result.Failed> failure = job.standing().tested(tests, error);
        if (failure.isPresent()) {
            return failure.get();
        }
        if (error.isPresent()) {
            job.run()
                    .warn(
                            Standing.TEST_FAILED,
                            Texts.message("Helm test failed for " + latest.title() + ", and the spec ignores that: "
                                    + error.get()));
        }
        job.guard(objects);
        return new Result.Done(unit.inventory(), List.of(), false);
    }

    private Result settled(Result.Done done) {
        if (!job.unit().onTrial()) {
            job.standing().released();
        }
        return done;
    }
}
