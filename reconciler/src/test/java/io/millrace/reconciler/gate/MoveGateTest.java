package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.memory.EngineTest;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MoveGateTest extends EngineTest {
    @ParameterizedTest
    @ValueSource(strings = {"", "dependsOn: [{name: a}]"})
    void anObjectThatMovesKeepsItsUidAndOneThatGoesIsPruned(String spec) {
        commit("a/stays", "a/moves", "a/goes", "b/other");
        unit("a", "", "");
        unit("b", "", spec);
        String uid = field("moves", "/metadata/uid");
        commit("a/stays", "b/moves=2", "b/other");
        assertThat(harness.configMaps()).containsExactly("moves", "other", "stays");
        assertThat(field("moves", "/metadata/uid")).isEqualTo(uid);
    }

    @Test
    void twoUnitsCanSwapObjects() {
        commit("a/x", "b/y");
        unit("a", "", "");
        unit("b", "", "");
        commit("a/y", "b/x");
        assertThat(field("x", "/metadata/labels/kustomize.toolkit.fluxcd.io~1name"))
                .isEqualTo("b");
        assertThat(changes())
                .containsExactlyInAnyOrder(
                        "CREATED x", "CREATED y", "CONFIGURED x", "CONFIGURED y", "ORPHANED x", "ORPHANED y");
    }

    @Test
    void anObjectThatTwoUnitsDropInOneCommitIsDeleted() {
        commit("a/goes", "a/stays");
        unit("a", "", "");
        unit("b", "", "path: a");
        commit("a/stays");
        assertThat(harness.configMaps()).containsExactly("stays");
    }

    @Test
    void aUnitThatWasFailingBeforeHoldsUpNoPrune() {
        commit("a/goes", "a/stays");
        unit("a", "", "");
        unit("broken", "", "");
        commit("a/stays");
        assertThat(harness.configMaps()).containsExactly("stays");
    }

    @Test
    void aWaitForAUnitThatTheChangeHasBrokenTurnsIntoAHoldAndNeverRunsOut() {
        commit("a/moves", "a/stays", "b/other");
        unit("a", "", "");
        unit("b", "", "");
        commit("a/stays", "typo/moves", "typo/other");
        assertThat(read("a").ledger().run().phase()).isEqualTo(UnitLedger.Phase.WAITING);

        pass(Duration.ofMinutes(1));
        assertThat(ready("a"))
                .contains("PruneHeld", "Kustomization/apps/b", "approve-prune=r2", "ConfigMap/apps/moves");
        pass(Duration.ofDays(30));
        assertThat(harness.configMaps()).contains("moves");

        commit("a/stays", "b/moves", "b/other");
        assertThat(ready("a")).endsWith("Applied revision: r3");
        assertThat(changes()).doesNotContain("DELETED moves");
    }
}
