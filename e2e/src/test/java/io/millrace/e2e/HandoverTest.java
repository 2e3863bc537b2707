package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.platform.cluster.ResourceCache;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.UnitDefaults;
import io.millrace.platform.text.Json;
import io.millrace.platform.work.Threads;
import io.millrace.sandbox.stack.Sandbox;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Replicas come and go. It measures, and so is not part of CI. */
@Tag("long")
@Tag("faults")
@ExtendWith(Replicas.Shared.class)
class HandoverTest {
    private static final Map<String, String> FIRST = Map.of("a.yaml", configMap("a", "0"));

    private int value;

    @ParameterizedTest
    @ValueSource(strings = {"source-watcher", "reconciler", "health-checker", "notifier"})
    void workIsSharedAndMovesInTime(String service, Replicas replicas) throws Exception {
        String kind = service.equals("source-watcher") ? "GitRepository" : "Kustomization";
        Map<Integer, Team> byPartition = new HashMap<>();
        while (byPartition.size() < Sandbox.PARTITIONS) {
            Team team = replicas.deployed(FIRST, "wait: true");
            byPartition.put(SubjectKey.parse(team.key(kind)).partition(Sandbox.PARTITIONS), team);
        }

        replicas.of(service).get(2).start();
        replicas.awaitShared(service);
        for (Team team : byPartition.values()) {
            commitAndAwaitTheAlert(team);
        }
        for (Replica replica : replicas.of(service)) {
            eventually(() -> assertThat(replica.metric("millrace_work_seconds_count"))
                    .as(replica.name)
                    .isPositive());
        }

        Team team = byPartition.get(0);
        Replica stopped = replicas.owner(service, team.key(kind));
        long start = System.nanoTime();
        stopped.stop();
        Duration afterStop = moved(team, start);
        Replica killed = replicas.owner(service, team.key(kind));
        start = System.nanoTime();
        killed.kill();
        Duration afterKill = moved(team, start);

        System.out.printf(
                "%s: from the signal to the next commit's alert, %d ms after SIGTERM and %d ms after SIGKILL%n",
                service, afterStop.toMillis(), afterKill.toMillis());
        assertThat(afterStop).isLessThan(Duration.ofSeconds(5));
        assertThat(afterKill).isLessThan(Duration.ofSeconds(15));
        for (Team each : byPartition.values()) {
            eventually(() -> StoreFaultTest.requireServed(each));
            Invariants.await(each);
        }
    }

    @Test
    void aRollingRestartUnderAStreamOfCommitsLosesNothingAndReadyDoesNotFlap(Replicas replicas) throws Exception {
        Team team = replicas.deployed(
                Map.of("busy/a.yaml", configMap("a", "0"), "quiet/web.yaml", Team.deployment("1")),
                "path: busy, wait: true");
        team.unit("quiet", "path: quiet, wait: true");
        team.awaitReady("quiet", team.push("Start"));
        Set<String> states = ConcurrentHashMap.newKeySet();
        try (ResourceCache<Kustomization> units =
                replicas.rig.sandbox.cluster().watch(Kustomization.class, UnitDefaults.NONE)) {
            units.onChange(unit -> {
                if (unit.key().namespace().equals(team.namespace)) {
                    states.add(unit.key().name() + " "
                            + unit.condition("Ready").orElseThrow().getStatus());
                }
            });
            FutureTask<Boolean> rollout = new FutureTask<>(() -> {
                for (String service : Replicas.SERVICES) {
                    for (Replica replica : replicas.running(service)) {
                        replica.stop();
                        replica.start();
                        replicas.awaitShared(service);
                    }
                }
                return true;
            });
            Threads.start("rollout", rollout);
            await().atMost(Duration.ofMinutes(8))
                    .pollInterval(Duration.ofMillis(400))
                    .until(() -> {
                        team.git.write("busy/a.yaml", configMap("a", Integer.toString(++value)));
                        team.push("Next");
                        return rollout.isDone();
                    });
            assertThat(rollout.get()).isTrue();
            String last = team.push("Last");
            team.awaitReady("app", last);
            team.awaitReady("quiet", last);
        }

        Invariants.await(team);
        assertThat(team.value("a")).isEqualTo(Integer.toString(value));
        assertThat(states).containsOnly("quiet True", "app True", "app Unknown");
        assertThat(team.inbox.received())
                .map(alert -> Json.text(alert, "/severity"))
                .containsOnly("info");
    }

    private Duration moved(Team team, long start) throws Exception {
        commitAndAwaitTheAlert(team);
        return Duration.ofNanos(System.nanoTime() - start);
    }

    private void commitAndAwaitTheAlert(Team team) throws Exception {
        team.git.write("a.yaml", configMap("a", Integer.toString(++value)));
        team.awaitAlert("ReconciliationSucceeded", team.push("Next"));
    }
}
