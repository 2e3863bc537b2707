package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.events.Blocker;
import io.millrace.events.Commit;
import io.millrace.events.RevisionChanged;
import io.millrace.events.RunBlocked;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import io.millrace.schemas.Event;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Flux has left the unit {@code app} ready at r1, and its ConfigMap is not what Millrace would make of that revision. */
class TakeoverGateTest extends EngineTest {
    @BeforeEach
    void leaveAsFlux() throws Exception {
        reconciler.close();
        harness.commit("git", "r1", Map.of("app/a.yaml", Harness.configMap("a", "1")));
        harness.apply(Harness.configMap("a", "by Flux"));
        leave("app", "");
    }

    @Test
    void itIsHeldWithItsDifferenceUntilThatVeryPlanIsApproved() {
        start();
        assertThat(held())
                .contains(
                        "millrace approve kustomization app -n apps", "ConfigMap/apps/a would be written", "data.value")
                .doesNotContain("by Flux");
        assertThat(ready("app")).isEqualTo("ReconciliationSucceeded: Applied revision: r1");

        approve("another");
        pass(Duration.ofHours(3));
        assertThat(field("a", "/data/value")).isEqualTo("by Flux");
        assertThat(harness.log.payloads(RunBlocked.class))
                .singleElement()
                .returns(Blocker.GATE, RunBlocked::getBlocker);

        approve(held().lines().findFirst().orElseThrow().replaceFirst(".*=", ""));
        assertThat(field("a", "/data/value")).isEqualTo("1");
        assertThat(read("app").conditions())
                .extracting(Condition::getType)
                .doesNotContain("Held", "millrace.io/Inherited");
        assertThat(Extensions.value(read("app"), Extensions.APPROVE)).isEmpty();
    }

    @Test
    void aRestartASuspensionAndACommitElsewhereLeaveItHeldAndARealChangeDoesNot() throws Exception {
        leave("dependent", "dependsOn: [{name: app}],");
        harness.commit("git", "r1", Map.of("app/a.yaml", Harness.configMap("a", "1"), "dependent/none.yaml", ""));
        start();
        reconciler.close();
        start();
        unit("app", "", "suspend: true");
        unit("app", "", "");
        harness.commit(
                "git",
                "r2",
                Map.of("app/a.yaml", Harness.configMap("a", "1"), "dependent/b.yaml", Harness.configMap("b", "1")));
        reconciler.settle();
        assertThat(field("a", "/data/value")).isEqualTo("by Flux");
        assertThat(ready("dependent")).endsWith("r2");

        harness.commit(
                "git",
                "r3",
                Map.of("app/a.yaml", Harness.configMap("a", "2"), "dependent/b.yaml", Harness.configMap("b", "1")));
        reconciler.settle();
        assertThat(field("a", "/data/value")).isEqualTo("2");
        assertThat(read("app").held()).isEmpty();
    }

    @Test
    void aWaitBeforeTheFirstPlanDoesNotLoseWhatFluxSaid() {
        harness.delete(ObjectId.of("source.toolkit.fluxcd.io/v1", "GitRepository", "apps", "git"));
        start();
        assertThat(ready("app")).startsWith("ArtifactFailed");
        harness.commit("git", "r1", Map.of("app/a.yaml", Harness.configMap("a", "1")));
        reconciler.settle();
        assertThat(held()).contains("ConfigMap/apps/a");
        assertThat(ready("app")).startsWith("ReconciliationSucceeded");
    }

    @Test
    void aRevisionThatFluxHadYetToApplyIsNotHeld() {
        harness.commit("git", "r2", Map.of("app/a.yaml", Harness.configMap("a", "2")));
        start();
        assertThat(field("a", "/data/value")).isEqualTo("2");
    }

    private void leave(String name, String spec) throws Exception {
        harness.apply(
                "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s}, spec: {%s sourceRef: {kind: GitRepository, name: git}, interval: 1h, path: %1$s, prune: true}}"
                        .formatted(name, spec));
        harness.cluster.mergeStatus(
                unitId(name),
                Json.tree(Map.of(
                        "status",
                        Map.of(
                                "observedGeneration",
                                1,
                                "lastAppliedRevision",
                                "r1",
                                "conditions",
                                List.of(new Condition(
                                        "2026-01-06T10:00:00Z",
                                        "Applied revision: r1",
                                        1L,
                                        "ReconciliationSucceeded",
                                        "True",
                                        "Ready"))))));
    }

    private void start() {
        reconciler = instance();
        reconciler.settle();
    }

    private String held() {
        return read("app").held().orElseThrow();
    }

    private void approve(String plan) {
        unit("app", "millrace.io/approve: '" + plan + "'", "");
    }

    @ParameterizedTest
    @CsvSource({"flux-system/kustomization.yaml, by Flux", "app/a.yaml, 1"})
    void aCommitSinceFluxsLastRunCountsOnlyIfItTouchedTheUnit(String path, String value) throws Exception {
        harness.commit("git", "r2", Map.of("app/a.yaml", Harness.configMap("a", "1")));
        Instant now = harness.clock.instant();
        Commit commit = Commit.newBuilder(
                        new Commit("a".repeat(40), "Ada", now, "Stop Flux", "", "", "", false, List.of(), null))
                .setPaths(List.of(path))
                .build();
        reconciler = instance();
        reconciler.hear(Event.of(
                "git.2",
                now,
                "default",
                harness.read(
                                ObjectId.of("source.toolkit.fluxcd.io/v1", "GitRepository", "apps", "git"),
                                GitRepository.class)
                        .subject(),
                null,
                new RevisionChanged("r1", "r2", "", now, List.of(commit), false, null, false, List.of())));
        reconciler.settle();

        assertThat(field("a", "/data/value")).isEqualTo(value);
    }

    @Test
    void aUnitThatWasSuspendedUnderFluxIsHeldWhenItIsResumed() {
        reconciler = instance();
        unit("app", "", "suspend: true");
        unit("app", "", "");

        assertThat(held()).contains("ConfigMap/apps/a");
    }

    @Test
    void aHeldUnitDelaysNoPruneButOneOfAnObjectThatMovesToIt() {
        start();
        Map<String, String> files = new HashMap<>(Map.of("app/a.yaml", Harness.configMap("a", "1")));
        Stream.of("kept", "gone", "moving")
                .forEach(name -> files.put("other/" + name + ".yaml", Harness.configMap(name, "1")));
        commit(files);
        unit("other", "", "");
        String uid = field("moving", "/metadata/uid");

        files.remove("other/gone.yaml");
        commit(files);
        assertThat(harness.cluster.get(mapId("gone"))).isEmpty();
        assertThat(read("app").held()).isPresent();

        files.put("app/moving.yaml", files.remove("other/moving.yaml"));
        commit(files);
        assertThat(changes()).doesNotContain("DELETED moving");
        assertThat(field("moving", "/metadata/uid")).isEqualTo(uid);
    }
}
