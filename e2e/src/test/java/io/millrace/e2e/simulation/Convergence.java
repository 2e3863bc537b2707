package io.millrace.e2e.simulation;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.audit.history.UnitState;
import io.millrace.events.RevisionChanged;
import io.millrace.events.RunStarted;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** What must come to hold once the faults have ended. */
record Convergence(World world, Invariants invariants, SimulatedNotifier notifier) {
    boolean holds() {
        try {
            check();
            return true;
        } catch (AssertionError notYet) {
            return false;
        }
    }

    void check() {
        List<UnitState> history = new ListedHistory(world.log()).units();
        Stream.of(App.values()).forEach(app -> check(app, history));

        Set<String> ids = world.log().stream().map(Event::id).collect(Collectors.toSet());
        for (Event event : world.log()) {
            if (event.payload() instanceof RunStarted run) {
                Invariants.require(ids.contains(run.getRunId() + ".finished"), "each run is closed", run.getRunId());
            } else if (event.payload() instanceof RevisionChanged changed && changed.getPreviousRevision() != null) {
                Invariants.require(notifier.announced.contains(event.id()), "each revision is announced", event.id());
            }
        }
    }

    private void check(App app, List<UnitState> history) {
        Unit unit = world.unit(app);
        boolean healthy = !world.head.breaks(app);
        List<JsonNode> live = app.objects().stream()
                .flatMap(id -> world.harness.cluster.get(id).stream())
                .filter(object -> invariants.belongsTo(app, object)
                        || world.head.values().get(app).containsKey(ObjectId.of(object)))
                .toList();
        expect(
                "the cluster equals Git",
                app,
                world.head.values().get(app),
                live.stream().collect(Collectors.toMap(ObjectId::of, Commit::valueOf)));
        expect(
                "status is true",
                app,
                Optional.of(healthy ? "True" : "False"),
                unit.condition(unit.readyCondition()).map(Condition::getStatus));
        expect(
                "an incident is open while the unit is unhealthy",
                app,
                !healthy,
                notifier.hasAnOpenIncident(unit.key()));

        Optional<UnitState> told = history.stream()
                .filter(known -> known.subject().equals(unit.key().toString()))
                .findFirst();
        expect(
                "history holds what is live",
                app,
                live.stream()
                        .map(object -> ObjectId.of(object) + " " + Json.text(object, "/metadata/uid"))
                        .sorted()
                        .toList(),
                told.stream()
                        .flatMap(state -> state.objects().stream())
                        .filter(held -> !held.object().startsWith("TrustedCertificate/"))
                        // A Bundle has no inventory, so a new owner cannot miss a target that is neither live nor
                        // wanted.
                        .filter(held -> app != App.TRUST
                                || !world.deletedByOthers.contains(held.uid())
                                || world.head.values().get(app).keySet().stream()
                                        .anyMatch(id -> id.toString().equals(held.object())))
                        .map(held -> held.object() + " " + held.uid())
                        .sorted()
                        .toList());
        expect(
                "history has the revision",
                app,
                switch (app) {
                    case TRUST -> unit.ledger().run().revision();
                    case CHART -> Optional.of(world.head.chartVersion());
                    case BASE, WEB -> Optional.of(world.head.revision());
                },
                told.map(UnitState::revision));
        expect(
                "history has the health",
                app,
                Optional.of(healthy),
                told.map(state -> state.health().name().equals("READY")));
    }

    private static void expect(String invariant, App app, Object wanted, Object found) {
        Invariants.require(wanted.equals(found), invariant, app + " should have " + wanted + ", and has " + found);
    }
}
