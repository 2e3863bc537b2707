package io.millrace.reconciler.unit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.events.Outcome;
import io.millrace.events.RunFinished;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.text.HeapBudget;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.Instance;
import io.millrace.reconciler.memory.MemoryMarkers;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.render.Renderer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A crash is a copy of the markers as they stand in the middle of a build, on which the next instance starts. */
class CrashGuardTest extends EngineTest {
    private static final class Crash extends Error {
        private static final long serialVersionUID = 1L;
    }

    private final Map<String, Runnable> duringBuild = new HashMap<>();
    private final List<String> builds = new ArrayList<>();
    private boolean tidiesUp;
    private MemoryMarkers disk = new MemoryMarkers();
    private MemoryMarkers left = new MemoryMarkers();

    @BeforeEach
    void startTwoUnits() {
        Renderer<Kustomization> renderer = harness.renderer;
        harness.renderer = (unit, artifact, unchanged, reads, mask) -> {
            builds.add(unit.key().name());
            if (tidiesUp) {
                tidiesUp = false;
                throw new RunFailure("PendingRelease", "Unlocked", Result.Retry.NOW);
            }
            duringBuild.getOrDefault(unit.key().name(), () -> {}).run();
            return renderer.prepare(unit, artifact, unchanged, reads, mask);
        };
        startOn(disk);
        commit("bad/a", "good/b");
        unit("bad", "", "");
        unit("good", "", "");
    }

    @Test
    void runsThatEndLeaveNoMarkerEvenIfTheyFail() {
        commit("good/b=2");

        assertThat(ready("bad")).startsWith("BuildFailed");
        assertThat(disk.all()).isEmpty();
    }

    @Test
    void aUnitThatRanAtTwoCrashesIsSetAsideWithAnAlert() {
        setAside();

        assertThat(ready("bad")).startsWith("SetAside").contains("last 2 runs", "reconcile request", "10m");
        assertThat(read("bad").condition("Stalled")).isPresent();
        assertThat(harness.log.payloads(RunFinished.class))
                .anyMatch(run -> run.getOutcome() == Outcome.FAILED && "SetAside".equals(run.getReason()));
        assertThat(harness.kubeEvents).anyMatch(event -> event.startsWith("SetAside"));
        assertThat(field("b", "/data/value")).isEqualTo("2");
    }

    @Test
    void itStaysAsideOnAnInstanceThatKnowsOfNoCrash() {
        setAside();

        startOn(new MemoryMarkers());
        reconciler.settle();

        assertThat(ready("bad")).startsWith("SetAside");
    }

    @ParameterizedTest
    @ValueSource(strings = {"revision", "edit", "request", "time"})
    void itRunsAgainAfter(String what) {
        setAside();
        duringBuild.clear();
        pass(Duration.ofMinutes(9));
        assertThat(field("a", "/data/value")).isEqualTo("1");

        switch (what) {
            case "revision" -> commit("bad/a=2", "good/b=3");
            case "edit" -> unit("bad", "", "timeout: 1m");
            case "request" -> unit("bad", "reconcile.fluxcd.io/requestedAt: now", "");
            default -> pass(Duration.ofMinutes(2));
        }

        assertThat(field("a", "/data/value")).isEqualTo("2");
        assertThat(read("bad").condition("Stalled")).isEmpty();
        assertThat(disk.all()).isEmpty();
    }

    @Test
    void aRequestOutlastsARunThatOnlyTidiesUp() {
        setAside();
        duringBuild.clear();
        tidiesUp = true;

        unit("bad", "reconcile.fluxcd.io/requestedAt: now", "");
        pass(Duration.ofSeconds(5));

        assertThat(field("a", "/data/value")).isEqualTo("2");
    }

    @Test
    void oneMoreCrashSetsItAsideForLonger() {
        setAside();
        harness.clock.advance(Duration.ofMinutes(11));

        crashIn("bad");
        reconciler.settle();
        pass(Duration.ofMinutes(39));

        assertThat(ready("bad")).contains("last 3 runs", "40m");
    }

    @Test
    void aRequestThatWasOpenAtTheCrashesResumesNothing() {
        duringBuild.put("bad", this::crash);
        assertThatThrownBy(() -> unit("bad", "reconcile.fluxcd.io/requestedAt: now", ""))
                .isInstanceOf(Crash.class);
        startOn(left);
        crashIn("bad");

        reconciler.settle();

        assertThat(ready("bad")).startsWith("SetAside");
    }

    @Test
    void aUnitThatRanBesideTheCulpritIsNotBlamed() {
        harness.commit(
                "git",
                "next",
                Map.of("bad/a.yaml", Harness.configMap("a", "2"), "good/b.yaml", Harness.configMap("b", "2")));
        duringBuild.put("bad", () -> {
            reconciler.turn(read("good").key());
            crash();
        });
        duringBuild.put("good", this::crash);
        crashIn("bad");
        assertThat(disk.all()).hasSize(2);
        builds.clear();
        duringBuild.remove("good");

        crashIn("bad");
        assertThat(builds).containsExactly("bad");
        reconciler.settle();

        assertThat(ready("bad")).startsWith("SetAside");
        assertThat(field("b", "/data/value")).isEqualTo("2");
    }

    @Test
    void crashesWithAWholeRunBetweenThemAreNotInARow() {
        for (String value : List.of("2", "3")) {
            duringBuild.put("bad", this::crash);
            assertThatThrownBy(() -> commit("bad/a=" + value, "good/b")).isInstanceOf(Crash.class);
            duringBuild.clear();
            startOn(left);
            reconciler.settle();

            assertThat(field("a", "/data/value")).isEqualTo(value);
        }
    }

    @Test
    void anOrderlyStopIsNoCrash() {
        duringBuild.put("bad", () -> {
            reconciler.close();
            crash();
        });

        assertThatThrownBy(() -> commit("bad/a=2", "good/b")).isInstanceOf(Crash.class);

        assertThat(left.all()).isEmpty();
    }

    @Test
    void aUnitThatFindsNoRoomInTheHeapRunsLaterAndReportsNothing() throws Exception {
        duringBuild.put("bad", () -> HeapBudget.draw(Runtime.getRuntime().maxMemory()));
        ExecutorService other = Executors.newSingleThreadExecutor();
        HeapBudget.Share share =
                other.submit(() -> HeapBudget.OF_PROCESS.open(() -> true)).get();
        other.shutdown();
        try (share) {
            share.reserve(Runtime.getRuntime().maxMemory());
            commit("bad/a=2", "good/b=2");
            builds.clear();
            pass(Duration.ofSeconds(1));

            assertThat(builds).as("it does not build again until there is room").isEmpty();
            assertThat(field("a", "/data/value")).isEqualTo("1");
            assertThat(field("b", "/data/value")).isEqualTo("2");
        }
        pass(Duration.ofSeconds(1));

        assertThat(field("a", "/data/value")).isEqualTo("2");
        assertThat(harness.log.payloads(RunFinished.class)).noneMatch(run -> run.getOutcome() == Outcome.FAILED);
    }

    private void setAside() {
        duringBuild.put("bad", this::crash);
        assertThatThrownBy(() -> commit("bad/a=2", "good/b=2")).isInstanceOf(Crash.class);
        startOn(left);
        crashIn("bad");
        reconciler.settle();
    }

    private void crashIn(String name) {
        assertThatThrownBy(() -> reconciler.turn(read(name).key())).isInstanceOf(Crash.class);
        startOn(left);
    }

    private void crash() {
        left = disk.copy();
        throw new Crash();
    }

    private void startOn(MemoryMarkers markers) {
        reconciler.close();
        disk = markers;
        reconciler = new Instance(harness, Harness.POLICY, request -> {}, markers);
    }

    @ParameterizedTest
    @CsvSource({"PendingRelease, false", "RollbackSucceeded, false", "UninstallSucceeded, false", "InstallFailed, true"
    })
    void aRunThatOnlyTidiesUpAfterHelmClearsNobody(String reason, boolean clears) {
        HelmRelease release = Json.parse(
                "{\"status\": {\"conditions\": [{\"type\": \"Ready\", \"reason\": \"" + reason + "\"}]}}",
                HelmRelease.class);
        assertThat(CrashGuard.clears(false, release)).isEqualTo(clears);
    }
}
