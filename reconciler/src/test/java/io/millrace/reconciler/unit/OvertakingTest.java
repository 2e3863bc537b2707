package io.millrace.reconciler.unit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.events.RunFinished;
import io.millrace.platform.cluster.ApiException;
import io.millrace.reconciler.apply.Lanes;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.Request;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each write takes a tenth of a second, so a run of 200 is long. */
class OvertakingTest extends EngineTest {
    private static final int MAPS = 200;

    private int writes;

    @BeforeEach
    void deploy() {
        commit(files("0"));
        unit("app", "", "");
    }

    @Test
    void aRevertEndsTheRunAndUndoesOnlyWhatItHadWritten() {
        atWrite(5, () -> harness.commit("git", "revert", files("0")));
        commit(files("1"));
        assertThat(values()).containsOnly("0");
        assertThat(writes).isEqualTo(2 * Lanes.BATCH);
        assertThat(changes()).hasSize(MAPS + writes);
        assertThat(ready("app")).endsWith("revert");
        assertThat(harness.kubeEvents).noneMatch(event -> event.contains("Applied revision: r2"));
    }

    @Test
    void whatAnOvertakenRunHasMadeIsPrunedAndWhatItNeverMadeIsNoEvent() {
        Map<String, String> more = files("0");
        IntStream.range(0, MAPS).forEach(at -> more.put("app/new" + at + ".yaml", Harness.configMap("new" + at, "0")));
        atWrite(5, () -> harness.commit("git", "revert", files("0")));
        commit(more);
        assertThat(harness.configMaps()).hasSize(MAPS);
        assertThat(changes()).filteredOn(change -> change.startsWith("DELETED")).hasSize(Lanes.BATCH);
    }

    @Test
    void aRevertEndsAPruneAndWhatThatDeletedIsNoDrift() {
        unit("app", "millrace.io/drift: report", "");
        atWrite(5, () -> harness.commit("git", "revert", files("0")));
        commit("app/m0=0");
        assertThat(harness.configMaps()).hasSize(MAPS);
        assertThat(changes()).filteredOn(change -> change.startsWith("DELETED")).hasSize(Lanes.BATCH);
        assertThat(changes()).noneMatch(change -> change.startsWith("DRIFT"));
        assertThat(harness.log.payloads(RunFinished.class))
                .anyMatch(run -> run.getMessage().contains("ConfigMap/apps/m99 deleted"));
    }

    @Test
    void whatWasNeverMadeIsNotOrphaned() {
        unit("app", "", "prune: false");
        Map<String, String> more = files("0");
        IntStream.range(0, MAPS).forEach(at -> more.put("app/new" + at + ".yaml", Harness.configMap("new" + at, "0")));
        atWrite(5, () -> harness.commit("git", "revert", files("0")));
        commit(more);
        assertThat(changes())
                .filteredOn(change -> change.startsWith("ORPHANED"))
                .hasSize(Lanes.BATCH);
    }

    @Test
    void aCommitThatTheClusterRefusesLetsTheRunEnd() {
        Map<String, String> next = files("1");
        next.put("app/bad.yaml", Harness.configMap("bad", "1"));
        atWrite(5, () -> harness.commit("git", "next", next));
        Request.Interceptor slow = interceptor;
        interceptor = request -> {
            if (request.equals(new Request(Request.Verb.DRY_RUN, mapId("bad")))) {
                throw new ApiException(422, "invalid");
            }
            slow.before(request);
        };
        commit(files("1"));
        assertThat(values()).containsOnly("1");
        assertThat(ready("app")).contains("invalid");
    }

    @Test
    void aCommitThatHasToWaitForADependencyLetsTheRunEnd() {
        unit("base", "", "path: app, prune: false, targetNamespace: millrace-system");
        unit("app", "", "dependsOn: [{name: base}]");
        interceptor = request -> {
            if (request.equals(new Request(Request.Verb.APPLY, mapId("m1"))) && writes++ == 0) {
                harness.clock.advance(Duration.ofSeconds(2));
                harness.delete(unitId("base"));
                harness.commit("git", "next", files("2"));
            }
        };
        commit(files("1"));
        assertThat(values()).containsOnly("1");
    }

    @Test
    void deletesThatACrashLeftUnrecordedAreRecordedBeforeTheObjectsComeBack() {
        atWrite(5, () -> {
            throw new AssertionError("crash");
        });
        assertThatThrownBy(() -> commit("app/m0=0")).hasMessageContaining("crash");
        reconciler.close();
        reconciler = instance();
        commit(files("0"));
        assertThat(changes())
                .filteredOn(change -> change.endsWith(" m99"))
                .containsExactly("CREATED m99", "DELETED m99", "CREATED m99");
    }

    @Test
    void aChangeOfTheSpecEndsAPruneBeforeItsNextDelete() {
        atWrite(5, () -> harness.apply(spec("suspend: true")));
        commit("app/m0=0");
        assertThat(harness.configMaps()).hasSize(MAPS - 5);
    }

    @ParameterizedTest
    @CsvSource({"other/a.yaml, ''", "app/m0.yaml, 'not: [yaml'"})
    void aCommitThatChangesNothingOrDoesNotBuildLetsTheRunEnd(String file, String content) {
        Map<String, String> next = files("1");
        next.put(file, content);
        atWrite(5, () -> harness.commit("git", "next", next));
        commit(files("1"));
        assertThat(values()).containsOnly("1");
        assertThat(writes).isEqualTo(MAPS);
        assertThat(harness.log.payloads(RunFinished.class))
                .noneMatch(run -> run.getMessage().contains("changed during the run"));
    }

    @Test
    void theThirdRunInARowEndsHoweverOftenInputsChange() {
        interceptor = request -> {
            if (request.verb() == Request.Verb.APPLY) {
                harness.clock.advance(Duration.ofMillis(100));
                if (++writes % 20 == 0 && writes < MAPS) {
                    harness.commit("git", "at" + writes, files("" + writes));
                }
            }
        };
        commit(files("1"));
        assertThat(harness.log.payloads(RunFinished.class))
                .map(run -> run.getMessage().contains("changed during the run"))
                .startsWith(false, true, true, false);
        assertThat(values()).containsOnly("180");
    }

    @Test
    void runsThatASpecEditEndsDoNotUseUpTheAllowanceForReverts() {
        interceptor = request -> {
            if (request.verb() == Request.Verb.APPLY) {
                harness.clock.advance(Duration.ofMillis(100));
                if (++writes == 5 || writes == 40) {
                    harness.apply(spec("timeout: " + writes + "m"));
                } else if (writes == 70) {
                    harness.commit("git", "revert", files("0"));
                }
            }
        };
        commit(files("1"));
        assertThat(values()).containsOnly("0");
        assertThat(writes).isEqualTo(6 * Lanes.BATCH);
    }

    private static String spec(String more) {
        return "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}, spec: {sourceRef: {kind: GitRepository, name: git}, interval: 1h, path: app, prune: true, "
                + more + "}}";
    }

    private void atWrite(int number, Runnable action) {
        interceptor = request -> {
            if (request.writesAnObject() && request.id().kind().equals("ConfigMap")) {
                harness.clock.advance(Duration.ofMillis(100));
                if (++writes == number) {
                    action.run();
                }
            }
        };
    }

    private static Map<String, String> files(String value) {
        Map<String, String> files = new HashMap<>();
        IntStream.range(0, MAPS).forEach(at -> files.put("app/m" + at + ".yaml", Harness.configMap("m" + at, value)));
        return files;
    }

    private List<String> values() {
        return harness.configMaps().stream()
                .map(name -> field(name, "/data/value"))
                .toList();
    }
}
