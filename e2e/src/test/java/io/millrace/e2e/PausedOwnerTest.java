package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.RunFinished;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import tools.jackson.databind.JsonNode;

/** An owner that has lost its subjects without knowing it, and one that gains them with an old view. */
@Tag("faults")
@ExtendWith(Replicas.Shared.class)
class PausedOwnerTest {
    private static final Map<String, String> FIRST =
            Map.of("a.yaml", configMap("a", "1"), "b.yaml", configMap("b", "1"));

    @Test
    void aReconcilersLateWritesDeleteNothingWantedAndLeaveNothingBehind(Replicas replicas) throws Exception {
        Team deleting = replicas.deployed(FIRST, "");
        deleting.edit("Kustomization", "app", "tester", "{metadata: {annotations: {millrace.io/prune-limit: 100%}}}");
        Replica owner = replicas.owner("reconciler", deleting.key("Kustomization"));
        Team creating = teamOf(replicas, owner);
        Team updating = teamOf(replicas, owner);
        List<Team> teams = List.of(deleting, creating, updating);
        List<JsonNode> before = new Invariants(deleting).managed();
        List<Trap> traps = teams.stream()
                .map(team -> new Trap(
                        call -> call.writesIn(team.namespace) && call.line().contains("/configmaps/"), 0))
                .toList();
        owner.api.fault = Trap.anyOf(traps);
        deleting.git.delete("a.yaml").delete("b.yaml").write("README.md", "");
        creating.git.write("c.yaml", configMap("c", "2")).write("d.yaml", configMap("d", "2"));
        updating.git.write("a.yaml", configMap("a", "2")).write("b.yaml", configMap("b", "2"));
        for (Team team : teams) {
            team.push("A mistake");
        }
        traps.forEach(Trap::awaitSprung);

        owner.signal("STOP");
        List<String> reverts = new ArrayList<>();
        for (Team team : teams) {
            team.git.run("read-tree", "--reset", "-u", "HEAD~");
            reverts.add(team.push("Revert"));
        }
        IntStream.range(0, 3).forEach(team -> teams.get(team).awaitReady("app", reverts.get(team)));
        traps.forEach(Trap::release);
        assertThat(traps)
                .map(Trap::awaitStatus)
                .as("the delete is refused, and the others land")
                .containsExactly(409, 201, 200);
        replicas.mend();

        for (Team team : teams) {
            eventually(() -> assertThat(new Invariants(team).contents()).containsExactly("a=1", "b=1"));
            team.awaitReady("app", reverts.get(teams.indexOf(team)));
            Invariants.await(team);
        }
        assertThat(new Invariants(deleting).managed())
                .map(object -> object.at("/metadata/uid"))
                .isEqualTo(before.stream()
                        .map(object -> object.at("/metadata/uid"))
                        .toList());
        assertThat(deleting.get("ConfigMap", "b").at("/metadata/managedFields")).hasSize(1);
    }

    @Test
    @Tag("long")
    void aNewOwnerWhoseWatchLagsDoesNotGoBackToTheOldRevision(Replicas replicas) throws Exception {
        Team team = replicas.deployed(FIRST, "");
        Replica owner = replicas.owner("reconciler", team.key("Kustomization"));
        replicas.of("reconciler").stream()
                .filter(other -> !other.equals(owner))
                .forEach(other -> other.api.stalled = line -> line.matches(".*/gitrepositories\\?.*watch=true.*"));
        team.git.write("c.yaml", configMap("c", "2"));
        String revision = team.push("Add c");
        team.awaitReady("app", revision);

        owner.stop();

        eventually(() -> assertThat(team.events(RunFinished.class)).hasSizeGreaterThan(2));
        assertThat(team.events(RunFinished.class).get(2))
                .returns("takeover", RunFinished::getTrigger)
                .returns(revision, run -> run.getSources().get(0).getRevision());
        assertThat(team.value("c")).isEqualTo("2");
    }

    @Test
    @Tag("long")
    void aSourceWatchersLateStatusDoesNotBringAnOldRevisionBack(Replicas replicas) throws Exception {
        Team team = replicas.deployed(FIRST, "");
        Invariants.await(team);
        Replica owner = replicas.owner("source-watcher", team.key("GitRepository"));
        Trap status = new Trap(call -> call.writesIn(team.namespace), 0);
        owner.api.fault = status;
        team.git.delete("b.yaml");
        team.push("A mistake");
        status.awaitSprung();

        owner.signal("STOP");
        team.git.write("b.yaml", configMap("b", "3"));
        String newest = team.push("Mend it");
        team.awaitReady("app", newest);
        status.release();
        assertThat(status.awaitStatus()).isEqualTo(409);
        replicas.mend();

        Invariants.await(team);
        assertThat(team.text("GitRepository", "app", "/status/artifact/revision"))
                .isEqualTo(newest);
        assertThat(team.changes()).containsExactly("CREATED a", "CREATED b", "CONFIGURED b");
    }

    @Test
    @Tag("long")
    void helmGoesNoFurtherWhenItsReconcilerWakes(Replicas replicas) throws Exception {
        Team team = replicas.team();
        GitChart chart = new GitChart(
                team,
                Map.of(
                        "a.yaml",
                        configMap("a", "{{ .Values.round }}"),
                        "b.yaml",
                        "{{ if .Values.b }}\n" + configMap("b", "1") + "{{ end }}\n"));
        chart.release("values: {round: 1, b: true}");
        chart.awaitReady();
        String uid = team.text("ConfigMap", "b", "/metadata/uid");
        Replica owner = replicas.owner("reconciler", team.key("HelmRelease"));
        Trap update =
                new Trap(call -> call.writesIn(team.namespace) && call.line().contains("/configmaps/a"), 1);
        owner.api.fault = update;
        chart.release("values: {round: 2, b: false}");
        update.awaitSprung();

        owner.signal("STOP");
        chart.release("values: {round: 3, b: true}");
        chart.awaitReady();
        update.release();
        replicas.mend();

        eventually(() -> assertThat(team.value("a")).isEqualTo("3"));
        assertThat(team.text("ConfigMap", "b", "/metadata/uid")).isEqualTo(uid);
    }

    @Test
    @Tag("long")
    void forceReplacesNothingAfterTheTakeover(Replicas replicas) throws Exception {
        Team team = replicas.deployed(Map.of("a.yaml", configMap("a", "1") + "immutable: true\n"), "force: true");
        String uid = team.text("ConfigMap", "a", "/metadata/uid");
        Replica owner = replicas.owner("reconciler", team.key("Kustomization"));
        Trap refusal =
                new Trap(call -> call.writesIn(team.namespace) && call.line().contains("/configmaps/a"), 1);
        owner.api.fault = refusal;
        team.git.write("a.yaml", configMap("a", "2") + "immutable: true\n");
        team.push("A mistake");
        refusal.awaitSprung();

        owner.signal("STOP");
        team.git.run("read-tree", "--reset", "-u", "HEAD~");
        team.awaitReady("app", team.push("Revert"));
        refusal.release();
        replicas.mend();

        assertThat(refusal.awaitStatus()).isEqualTo(422);
        assertThat(team.text("ConfigMap", "a", "/metadata/uid")).isEqualTo(uid);
        Invariants.await(team);
    }

    @Test
    @Tag("long")
    void aBundlesTargetThatIsWantedAgainStays(Replicas replicas) throws Exception {
        TestBundle bundle = new TestBundle(replicas.rig, replicas.team());
        TestCa ca = TestCa.named("One");
        String namespace = bundle.namespace("a", true);
        bundle.put(TestBundle.inLine(ca.pem()));
        bundle.awaitPem(namespace, ca);
        bundle.awaitSynced("True");
        JsonNode target = bundle.get(bundle.target(namespace));
        Replica owner = replicas.owner("reconciler", "Bundle//" + bundle.name);
        AtomicBoolean claimed = new AtomicBoolean();
        Trap look = new Trap(
                call -> {
                    claimed.compareAndSet(
                            false,
                            call.line().startsWith("PATCH") && call.line().contains("/bundles/"));
                    return claimed.get() && call.line().contains("/" + namespace + "/configmaps/");
                },
                0);
        owner.api.fault = look;
        bundle.namespace("a", false);
        look.awaitSprung();

        owner.signal("STOP");
        bundle.namespace("a", true);
        eventually(() -> assertThat(bundle.changes()).contains("ADOPTED a"));
        look.release();
        replicas.mend();

        assertThat(bundle.get(bundle.target(namespace)).at("/metadata/uid")).isEqualTo(target.at("/metadata/uid"));
    }

    private static Team teamOf(Replicas replicas, Replica owner) throws Exception {
        while (true) {
            Team team = replicas.deployed(FIRST, "");
            if (replicas.owner("reconciler", team.key("Kustomization")).equals(owner)) {
                return team;
            }
        }
    }
}
