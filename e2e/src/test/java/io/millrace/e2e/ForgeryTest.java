package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.events.Delivered;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RevisionChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.SourceRemoved;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.ExtendWith;

/** Somebody else writes to the topics. */
@Tag("faults")
@ExtendWith(Replicas.Shared.class)
class ForgeryTest {
    @Test
    void onlyTheGarbageIsSkipped(Replicas replicas) throws Exception {
        Team team = replicas.deployed(Map.of("a.yaml", configMap("a", "1")), "wait: true");
        Invariants.await(team);
        Event verdict = Forger.lastOf(team, ReadinessChanged.class);
        ReadinessChanged.Builder foreign = ReadinessChanged.newBuilder((ReadinessChanged) verdict.payload())
                .setSequence(9)
                .setState(Readiness.FAILED);
        double before = skippedByNotifiers(replicas);

        try (Forger forger = new Forger(replicas.rig)) {
            for (Topic topic : Topic.values()) {
                forger.litter(topic, verdict.key());
            }
            forger.send(Event.of("x".repeat(2_000), Instant.now(), "", verdict.subject(), null, foreign.build()));
            forger.send(Event.of(
                    "at-the-end-of-time",
                    Instant.ofEpochMilli(Long.MAX_VALUE),
                    "",
                    verdict.subject(),
                    null,
                    foreign.build()));
            forger.send(Event.of(
                    "huge",
                    Instant.now(),
                    "",
                    verdict.subject(),
                    null,
                    foreign.setMessage("x".repeat(900_000)).build()));
            await().during(Duration.ofSeconds(1))
                    .until(() -> team.ready("Kustomization", "app").startsWith("True"));
            // Small enough to be read, and too large for a changelog once it is escaped.
            forger.send(Event.of(
                    "swelling",
                    Instant.now(),
                    "",
                    verdict.subject(),
                    null,
                    foreign.setMessage("\u0001".repeat(400_000)).build()));
        }

        team.git.write("a.yaml", configMap("a", "2"));
        team.awaitAlert("ReconciliationSucceeded", team.push("Next"));
        eventually(() -> assertThat(skippedByNotifiers(replicas) - before).isEqualTo(4 * Topic.values().length + 3));
    }

    @Test
    void aForgedEventAppliesAndDeletesNothing(Replicas replicas) throws Exception {
        Team team = replicas.deployed(
                Map.of("app/web.yaml", Team.deployment("1"), "next/a.yaml", configMap("a", "1")),
                "path: app, wait: true, timeout: 1h");
        team.unit("next", "path: next, dependsOn: [{name: app}]");
        eventually(() -> assertThat(team.value("a")).isEqualTo("1"));
        Event first = Forger.lastOf(team, RevisionChanged.class);
        team.git.write("app/web.yaml", Team.deployment("broken")).write("next/a.yaml", configMap("a", "2"));
        String broken = team.push("Break it");
        eventually(() -> assertThat((ReadinessChanged)
                        Forger.lastOf(team, ReadinessChanged.class).payload())
                .returns(Readiness.PROGRESSING, ReadinessChanged::getState)
                .returns(broken, verdict -> verdict.getSources().get(0).getRevision()));
        Event pending = Forger.lastOf(team, ReadinessChanged.class);
        List<String> changes = team.changes();

        try (Forger forger = new Forger(replicas.rig)) {
            forger.send(Event.of("old-revision", Instant.now(), "", first.subject(), null, first.payload()));
            forger.send(Event.of(
                    "deleted",
                    Instant.now(),
                    "",
                    pending.subject(),
                    null,
                    new UnitChanged(UnitChange.DELETED, 1L, null, false)));
            forger.send(
                    Event.of("removed", Instant.now(), "", first.subject(), null, new SourceRemoved("Deleted", "")));
            forger.send(Event.of(
                    "delivered",
                    Instant.now(),
                    "",
                    pending.subject(),
                    null,
                    new Delivered("none", "a/b", "a/b", 1, "")));
            forger.send(Event.of(
                    "ready",
                    Instant.now(),
                    "",
                    pending.subject(),
                    null,
                    ReadinessChanged.newBuilder((ReadinessChanged) pending.payload())
                            .setState(Readiness.READY)
                            .setSequence(Integer.MAX_VALUE)
                            .build()));
        }

        eventually(() -> assertThat(team.events(ReadinessChanged.class))
                .as("the health-checker's correction")
                .anyMatch(verdict ->
                        verdict.getSequence() == Integer.MIN_VALUE && verdict.getState() == Readiness.PROGRESSING));
        await().during(Duration.ofSeconds(1))
                .until(() -> team.ready("Kustomization", "app").startsWith("Unknown"));
        assertThat(team.changes()).isEqualTo(changes);
        assertThat(new Invariants(team).contents()).containsExactly("a=1", "web=broken");
        team.git.write("app/web.yaml", Team.deployment("3"));
        team.awaitReady("next", team.push("Mend it"));
        eventually(new Invariants(team)::historyEqualsTheCluster);
    }

    @Test
    @Tag("long")
    void aForgedFailureRollsNoReleaseBack(Replicas replicas) throws Exception {
        Team team = replicas.team();
        GitChart chart = new GitChart(team, Map.of("web.yaml", Team.deployment("{{ .Values.tag }}")));
        chart.release("values: {tag: one}");
        chart.awaitReady();
        chart.release("values: {tag: broken}, timeout: 1h, upgrade: {remediation: {retries: 1}}");
        eventually(() -> assertThat((ReadinessChanged)
                        Forger.lastOf(team, ReadinessChanged.class).payload())
                .returns(Readiness.PROGRESSING, ReadinessChanged::getState)
                .returns(2L, ReadinessChanged::getGeneration));
        Event pending = Forger.lastOf(team, ReadinessChanged.class);

        try (Forger forger = new Forger(replicas.rig)) {
            forger.send(Event.of(
                    "failed",
                    Instant.now(),
                    "",
                    pending.subject(),
                    null,
                    ReadinessChanged.newBuilder((ReadinessChanged) pending.payload())
                            .setState(Readiness.FAILED)
                            .setSequence(9)
                            .build()));
        }

        eventually(() -> assertThat(team.events(RunFinished.class))
                .map(RunFinished::getTrigger)
                .contains("verdict"));
        assertThat(team.events(RunFinished.class)).map(RunFinished::getOutcome).doesNotContain(Outcome.FAILED);
        assertThat(team.text("HelmRelease", "app", "/status/history/0/status")).isEqualTo("deployed");
        assertThat(team.changes()).containsExactly("CREATED web", "CONFIGURED web");
    }

    private static double skippedByNotifiers(Replicas replicas) throws IOException {
        double skipped = 0;
        for (Replica replica : replicas.running("notifier")) {
            skipped += replica.metric("millrace_records_skipped_total");
        }
        return skipped;
    }
}
