package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static io.millrace.e2e.Team.deployment;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.UnitDefaults;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Every unit has an interval of an hour, so whatever starts one is an event. */
@OnRig
class DependsOnTest {
    private static final List<String> CHAIN =
            IntStream.range(0, 12).mapToObj(i -> "link-" + i).toList();

    @Test
    void aChainOfTwelveTakesACommitInOrder(Team team) throws Exception {
        deployChain(team);
        String second = commitChain(team, "2");
        team.awaitReady("link-11", second);
        List<String> inOrder = CHAIN.stream()
                .flatMap(name -> Stream.of(name + " RunStarted", name + " ReadinessChanged"))
                .toList();
        eventually(() -> assertThat(team.events().stream()
                        .filter(event -> String.valueOf(event.payload()).contains(second)
                                && event.type().matches("RunStarted|ReadinessChanged"))
                        .sorted(Comparator.comparing(Event::time))
                        .map(event -> event.key().name() + " " + event.type()))
                .containsExactlyElementsOf(inOrder));
    }

    @Test
    @Alone
    void aCommitThatChangesOnlyTheReadmeDisturbsNothingInAChain(Rig rig, Team team) throws Exception {
        deployChain(team);

        String renders = renders(rig);
        JsonNode live = team.get("ConfigMap", "link-5");
        Set<String> states = ConcurrentHashMap.newKeySet();
        try (ResourceCache<Kustomization> units = rig.sandbox.cluster().watch(Kustomization.class, UnitDefaults.NONE)) {
            units.onChange(unit -> {
                if (unit.key().namespace().equals(team.namespace)) {
                    states.add(unit.condition("Ready").orElseThrow().getStatus());
                }
            });
            team.awaitReady("link-11", team.git.write("README.md", "Words").commit("Explain"));
        }
        assertThat(states).containsExactly("True");
        assertThat(renders(rig)).isEqualTo(renders);
        assertThat(team.get("ConfigMap", "link-5")).isEqualTo(live);
        eventually(() -> assertThat(team.changes()).hasSize(CHAIN.size()));
    }

    @Test
    void aCycleIsReportedByNameAndEndsWhenItIsBroken(Team team) throws Exception {
        String revision = team.git.write("README.md", "").commit("First");
        team.source();
        team.unit("a", "dependsOn: [{name: b}]");
        team.unit("b", "dependsOn: [{name: c}]");
        team.unit("c", "dependsOn: [{name: a}]");
        String cycle = "@a -> @b -> @c -> @a".replace("@", "Kustomization/" + team.namespace + "/");
        team.awaitFailure("Kustomization", "a", "DependencyCycle", cycle);
        eventually(() -> assertThat(team.alerts("DependencyCycle")).contains("dependency cycle: " + cycle));
        team.unit("c", "");
        team.awaitReady("a", revision);
    }

    @Test
    void theAnnotationTakesAnyKind(Team team) throws Exception {
        String revision = team.git.write("a.yaml", configMap("a", "1")).commit("First");
        team.source();
        team.unit("app", "millrace.io/depends-on: 'GitRepository/app, Deployment.apps/web, Namespace/default'", "");
        team.awaitFailure(
                "Kustomization", "app", "DependencyNotReady", "Deployment/" + team.namespace + "/web' not found");
        team.apply(deployment("broken"));
        team.awaitFailure("Kustomization", "app", "DependencyNotReady", "/web' is not ready");
        assertThat(team.find("ConfigMap", "a")).isEmpty();
        team.apply(deployment("1"));
        team.awaitReady("app", revision);
        team.unit("app", "millrace.io/depends-on: web", "");
        team.awaitFailure("Kustomization", "app", "InvalidAnnotation", "'web' is not Kind/namespace/name");
    }

    private static void deployChain(Team team) throws Exception {
        String first = commitChain(team, "1");
        team.source();
        for (int i = CHAIN.size() - 1; i >= 0; i--) {
            team.unit(
                    CHAIN.get(i),
                    "wait: true, path: " + CHAIN.get(i)
                            + (i == 0 ? "" : ", dependsOn: [{name: " + CHAIN.get(i - 1) + "}]"));
        }
        team.awaitReady("link-11", first);
    }

    private static String commitChain(Team team, String value) throws Exception {
        for (String name : CHAIN) {
            team.git.write(name + "/a.yaml", configMap(name, value));
        }
        return team.git.commit("Set " + value);
    }

    private static String renders(Rig rig) throws IOException {
        return rig.get("reconciler", "/metrics")
                .lines()
                .filter(line -> line.startsWith("millrace_renders_total"))
                .findFirst()
                .orElseThrow();
    }
}
