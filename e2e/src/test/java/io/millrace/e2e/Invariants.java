package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.audit.PlainJson;
import io.millrace.e2e.simulation.ListedHistory;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** What must hold of a team's cluster, log and webhook once all is still, whatever faults came before. */
record Invariants(Team team) {
    static void await(Team team) {
        Invariants invariants = new Invariants(team);
        eventually(() -> {
            invariants.eachRunIsClosed();
            invariants.noEventOfASourceIsMissing();
            invariants.historyEqualsTheCluster();
            invariants.eachAlertHasArrived();
        });
    }

    /** The ConfigMaps and Deployments that carry a unit's label, whether or not an inventory lists them. */
    List<JsonNode> managed() throws Exception {
        List<JsonNode> objects = new ArrayList<>();
        for (ObjectId kind : List.of(
                ObjectId.of("v1", "ConfigMap", team.namespace, ""),
                ObjectId.of("apps/v1", "Deployment", team.namespace, ""))) {
            objects.addAll(team.api.listAll(kind, "kustomize.toolkit.fluxcd.io/name"));
        }
        return objects;
    }

    /** Each managed object as {@code name=value}, where a Deployment's value is its image's tag. */
    List<String> contents() throws Exception {
        return managed().stream()
                .map(object -> Json.text(object, "/metadata/name") + "=" + Json.text(object, "/data/key")
                        + Json.text(object, "/spec/template/spec/containers/0/image")
                                .replaceFirst(".*:", ""))
                .toList();
    }

    void eachRunIsClosed() {
        assertThat(team.events(RunFinished.class).stream()
                        .map(RunFinished::getRunId)
                        .collect(Collectors.toSet()))
                .as("the runs that were closed")
                .containsAll(team.events(RunStarted.class).stream()
                        .map(RunStarted::getRunId)
                        .toList());
    }

    /** A source's ids count up with no gap, and a repeat is the very same event. */
    void noEventOfASourceIsMissing() {
        team.events().stream()
                .filter(event -> event.topic() == Topic.REVISIONS)
                .distinct()
                .collect(Collectors.groupingBy(event -> event.subject().getUid()))
                .forEach((uid, events) -> assertThat(events)
                        .map(Event::id)
                        .as("the events of a source")
                        .containsExactlyInAnyOrderElementsOf(IntStream.rangeClosed(1, events.size())
                                .mapToObj(number -> uid + "." + number)
                                .toList()));
    }

    void historyEqualsTheCluster() throws Exception {
        equalTheCluster(new ListedHistory(team.events())
                .units().stream().map(PlainJson::tree).toList());
    }

    /** Takes units as {@code audit at} prints them. */
    void equalTheCluster(List<JsonNode> units) throws Exception {
        List<String> live = new ArrayList<>();
        for (JsonNode unit : team.api.listAll(
                ObjectId.of("kustomize.toolkit.fluxcd.io/v1", "Kustomization", team.namespace, ""), "")) {
            live.add(RandomHistory.describe(RandomHistory.observe(team, Json.text(unit, "/metadata/name"))));
        }
        assertThat(units)
                .map(RandomHistory::describe)
                .as("what history says is running")
                .containsExactlyInAnyOrderElementsOf(live);
    }

    void eachAlertHasArrived() {
        Set<String> arrived = Set.copyOf(team.acceptedKeys);
        Map<String, List<String>> owed = OwedAlerts.of(team.events());
        assertThat(owed).isNotEmpty();
        assertThat(owed.values())
                .filteredOn(ids -> ids.stream().noneMatch(arrived::contains))
                .as("the alerts that were lost")
                .isEmpty();
    }
}
