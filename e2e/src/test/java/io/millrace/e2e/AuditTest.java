package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.audit.PlainJson;
import io.millrace.audit.Replay;
import io.millrace.audit.index.Index;
import io.millrace.events.Delivered;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.UnitChanged;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import io.millrace.schemas.LogSettings;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** The audit commands, against what really happened. */
@OnRig
class AuditTest {
    private static final String CANARY = "hunter-canary";

    @TempDir
    Path folder;

    @Test
    void atEqualsTheClusterAlongARandomHistory(Rig rig, Team team) throws Exception {
        RandomHistory history = new RandomHistory(team, 7);
        Map<Instant, List<String>> snapshots = new TreeMap<>();
        for (int step = 0; step < 24; step++) {
            List<String> snapshot = history.step();
            Instant time = Instant.now();
            snapshots.put(time, snapshot);
            await().pollInterval(Duration.ofMillis(2)).until(() -> Instant.now().isAfter(time.plusMillis(1)));
        }
        history.end();
        assertThat(snapshots.values().toString())
                .as("the seed reaches each state")
                .contains("failed", "ready", "suspended=true");
        assertThat(snapshots.values()).anyMatch(units -> units.size() == 1);

        try (Replay replay = new Replay(rig.sandbox.logSettings(), () -> {});
                Index index = new Index(folder.resolve("index.db"))) {
            index.update(replay, left -> {});
            for (Map.Entry<Instant, List<String>> snapshot : snapshots.entrySet()) {
                assertThat(index.at(key -> key.namespace().equals(team.namespace), snapshot.getKey())
                                .unitsWithObjects())
                        .as("at %s", snapshot.getKey())
                        .map(unit -> RandomHistory.describe(PlainJson.tree(unit)))
                        .isEqualTo(snapshot.getValue());
            }
        }
        Instant middle = List.copyOf(snapshots.keySet()).get(12);
        assertThat(audit(rig.sandbox.environment(), "at " + middle + " -o json -n " + team.namespace)
                        .output()
                        .lines())
                .map(line -> RandomHistory.describe(Json.parse(line)))
                .isEqualTo(snapshots.get(middle));
    }

    @Test
    @Slow
    void everyCommandAnswersFromKafkaAloneAndFromItsArchiveWithNoSecretAndNoWrite(Rig rig, Team team) throws Exception {
        String secret =
                "{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: " + CANARY + "-%d}}";
        team.git.write("web.yaml", Team.deployment("1")).write("s.yaml", secret.formatted(1));
        team.awaitAlert("ReconciliationSucceeded", team.deploy("wait: true, interval: 500ms"));
        Instant between = Instant.now();
        String revision = team.git
                .write("web.yaml", Team.deployment("2"))
                .write("s.yaml", secret.formatted(2))
                .commit("=Release 2");
        team.awaitAlert("ReconciliationSucceeded", revision);
        team.apply(Team.deployment("by-hand"));
        eventually(() -> assertThat(team.changes()).contains("DRIFT_CORRECTED web"));
        eventually(() -> assertThat(team.events(ReadinessChanged.class))
                .anyMatch(verdict -> verdict.getState() == Readiness.READY
                        && verdict.getRunId()
                                .equals(team.events(RunFinished.class).get(2).getRunId())));
        team.unit("app", "suspend: true");
        eventually(() -> assertThat(team.events(UnitChanged.class)).hasSize(2));
        await().atMost(Duration.ofMinutes(2))
                .during(Duration.ofSeconds(1))
                .until(() -> team.webhookCalls.size() >= 7
                        && team.events(Delivered.class).size() == team.webhookCalls.size());
        int calls = team.webhookCalls.size();
        List<Event> events = team.events();
        JsonNode applied = team.get("Secret", "s");
        String hash = revision.substring("main@sha1:".length());
        Map<String, List<String>> expected = new LinkedHashMap<>(Map.of(
                "log -o csv",
                List.of("time,type,subject", "RevisionChanged", "RunStarted", "data.password", "Delivered"),
                "at " + between + " --objects",
                List.of("Deployment/", "example.com/web:1", "Secret/"),
                "diff " + between + " now",
                List.of("revision", "\"example.com/web:1\"", "\"example.com/web:2\"", "data.password", "(redacted)"),
                "blame Deployment/" + team.namespace + "/web",
                List.of("created", hash.substring(0, 7) + " =Release 2 (Millrace)", "undoing a change by tester"),
                "trace " + hash.substring(0, 7),
                List.of("FETCH", "ready"),
                "report -o json",
                List.of("\"subject\":\"all\",\"deployments\":2", "\"failedChanges\":0")));

        try (LoneKafka kafka = new LoneKafka(folder, 2);
                Admin admin = kafka.admin()) {
            kafka.append(Stream.concat(events.stream(), events.stream().limit(5)));
            audit(Map.of(), "keygen key").output();
            assertThat(audit(kafka.environment(), "export a.zip --signing-key key -o json")
                            .output())
                    .contains("\"records\":" + (events.size() + 5));
            for (Map.Entry<String, List<String>> command : expected.entrySet()) {
                Launched archived = audit(Map.of(), command.getKey() + " --archive a.zip --public-key key.pub");
                String answer = audit(kafka.environment(), command.getKey()).output();
                assertThat(answer)
                        .isEqualTo(archived.output())
                        .containsSubsequence(command.getValue())
                        .doesNotContain(
                                CANARY,
                                Base64.getEncoder()
                                        .encodeToString(CANARY.getBytes(UTF_8))
                                        .substring(0, 16));
                if (command.getKey().startsWith("log")) {
                    assertThat(answer.split("\r\n", -1)).hasSize(events.size() + 2);
                }
            }
            assertThat(raw(kafka.settings)).hasSize(events.size() + 5);
            assertThat(admin.listGroups().all().get()).isEmpty();

            String verify = "verify --archive a.zip --public-key key.pub --live";
            audit(kafka.environment(), verify).output();
            int partition = new SubjectKey("Kustomization", team.namespace, "app").partition(2);
            admin.deleteRecords(
                            Map.of(new TopicPartition("millrace.applies", partition), RecordsToDelete.beforeOffset(3)))
                    .all()
                    .get();
            Launched verified = audit(kafka.environment(), verify + " -o csv");
            Launched gapped = audit(kafka.environment(), "at now");
            assertThat(verified.exitCode()).isEqualTo(1);
            assertThat(verified.out()).endsWith("log,expired,applies," + partition + ",0,2\r\n");
            assertThat(gapped.output() + gapped.err()).contains("history is incomplete: 3 records of applies");

            try (Launched follower = Launched.millrace(folder, kafka.environment(), "events", "--follow")) {
                eventually(() -> assertThat(follower.out()).contains("Delivered"));
                kafka.broker.close();
                eventually(() -> assertThat(follower.err()).contains("does not answer"));
            }
        }
        Launched shared = audit(rig.sandbox.environment(), "log -n " + team.namespace);
        assertThat(String.join("", raw(rig.sandbox.logSettings())) + shared.output())
                .contains("data.password")
                .doesNotContain(
                        CANARY,
                        Base64.getEncoder()
                                .encodeToString(CANARY.getBytes(UTF_8))
                                .substring(0, 16));
        assertThat(team.events()).isEqualTo(events);
        assertThat(team.webhookCalls).hasSize(calls);
        assertThat(team.get("Secret", "s")).isEqualTo(applied);
    }

    private Launched audit(Map<String, String> environment, String arguments) throws IOException {
        return Launched.millrace(folder, environment, ("audit " + arguments).split(" ", -1));
    }

    /** The bytes of every record. */
    private static List<String> raw(LogSettings settings) throws IOException {
        List<String> values = new ArrayList<>();
        try (Replay replay = new Replay(settings, () -> {})) {
            replay.read(new Replay.Sink() {
                @Override
                public void accept(Event event) {}

                @Override
                public void record(ConsumerRecord<byte[], byte[]> record, Event event) {
                    values.add(new String(record.value(), UTF_8));
                }
            });
        }
        return values;
    }
}
