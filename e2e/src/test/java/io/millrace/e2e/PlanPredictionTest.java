package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** A plan names exactly the objects and the fields that the merge then writes. */
@OnRig
@Slow
class PlanPredictionTest {
    private static final int ROUNDS = Integer.getInteger("rounds", 3);
    private static final int CHANGES = 5;
    private static final Map<Action, String> WORDS = Map.of(
            Action.CREATED, "create", Action.CONFIGURED, "change", Action.DELETED, "delete", Action.ORPHANED, "orphan");

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void theMergeMakesTheWritesOfThePlan(long seed, Team team, @TempDir Path folder) throws Exception {
        RandomFleet fleet = new RandomFleet(team, seed);
        PlanCheckout checkout = new PlanCheckout(team.git, folder);
        fleet.write();
        settle(team, fleet, team.deploy("path: ./cluster"));
        for (int round = 0; round < ROUNDS; round++) {
            fleet.change(CHANGES);
            fleet.write();
            Launched plan = checkout.plan("--source=" + team.namespace + "/app", "--output=json");
            assertThat(plan.exitCode())
                    .as("the exit code, after: %s%s", plan.out(), plan.err())
                    .isLessThan(2);
            Set<String> predicted = new TreeSet<>();
            for (JsonNode change : Json.parse(plan.out()).path("changes")) {
                String write = Json.text(change, "/action") + " " + Json.text(change, "/kind") + "/"
                        + Json.text(change, "/name");
                predicted.add(write);
                change.path("fields").forEach(field -> predicted.add(write + " " + Json.text(field, "/path")));
            }
            int known = team.events(ObjectChanged.class).size();
            settle(team, fleet, team.push("Round " + round));
            assertThat(writes(team, known)).as("seed %d, round %d", seed, round).isEqualTo(predicted);
        }
        assertThat(team.changes()).anyMatch(change -> change.startsWith("CONFIGURED"));
    }

    /**
     * A unit's files, spec and values arrive one after the other, so it may also change an object that it creates or
     * deletes. And the unit that an object moves from lets go of it, which is no write.
     */
    private static Set<String> writes(Team team, int known) {
        Map<String, List<ObjectChanged>> byObject = team.events(ObjectChanged.class).stream()
                .skip(known)
                .collect(Collectors.groupingBy(change ->
                        change.getObject().getKind() + "/" + change.getObject().getName()));
        Set<String> writes = new TreeSet<>();
        byObject.forEach((object, changes) -> {
            Set<Action> actions =
                    changes.stream().map(ObjectChanged::getAction).collect(Collectors.toCollection(HashSet::new));
            if (actions.contains(Action.CREATED) || actions.contains(Action.DELETED)) {
                actions.remove(Action.CONFIGURED);
            } else if (actions.contains(Action.CONFIGURED)) {
                actions.remove(Action.ORPHANED);
                changes.forEach(change ->
                        change.getFields().forEach(field -> writes.add("change " + object + " " + field.getPath())));
            }
            actions.forEach(action -> writes.add(WORDS.getOrDefault(action, action.name()) + " " + object));
        });
        return writes;
    }

    /** Waits until each unit, from the root down, has run on all that the commit brings, and the log has told of it. */
    private static void settle(Team team, RandomFleet fleet, String revision) throws Exception {
        for (String unit : fleet.units()) {
            team.awaitReady(unit, revision);
            team.reconcile(unit);
            team.awaitReady(unit, revision);
        }
        String version = YamlReader.read(Files.readAllBytes(team.git.path().resolve("release/Chart.yaml")), "")
                .get(0)
                .content()
                .path("version")
                .asString();
        String request = team.request("HelmRelease", "release");
        eventually(() -> {
            assertThat(team.text("HelmRelease", "release", "/status/lastHandledReconcileAt"))
                    .isEqualTo(request);
            assertThat(team.ready("HelmRelease", "release")).startsWith("True").contains("release@" + version);
            assertThat(team.api.list(
                            ObjectId.of("kustomize.toolkit.fluxcd.io/v1", "Kustomization", team.namespace, ""), ""))
                    .hasSameSizeAs(fleet.units());
            assertThat(team.events(RunFinished.class)).hasSameSizeAs(team.events(RunStarted.class));
        });
    }
}
