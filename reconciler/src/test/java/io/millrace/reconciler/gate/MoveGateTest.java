package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import java.time.Duration;
import java.util.Map;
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
    void aBundleThatAUnitRendersHoldsUpNoPruneAndNoDeletion() {
        harness.apply(Harness.configMap("roots", Harness.certificate("root")));
        String bundle =
                "{apiVersion: trust.cert-manager.io/v1alpha1, kind: Bundle, metadata: {name: trust}, spec: {sources: [{configMap: {name: roots, key: value}}], target: {configMap: {key: ca.pem}}}}";
        String other = Harness.configMap("other", "1");
        commit(Map.of("a/trust.yaml", bundle, "a/goes.yaml", Harness.configMap("goes", "1"), "b/other.yaml", other));
        unit("a", "", "");
        unit("b", "", "");
        assertThat(harness.configMaps()).containsExactly("goes", "other", "roots", "trust");

        commit(Map.of("a/trust.yaml", bundle, "b/other.yaml", other));
        assertThat(harness.configMaps()).containsExactly("other", "roots", "trust");
        harness.delete(unitId("b"));
        reconciler.settle();
        assertThat(harness.configMaps()).containsExactly("roots", "trust");
    }

    @Test
    void aReleaseKeepsItsChartWhileItsParentWaitsToDeleteIt() {
        String release =
                "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: app, namespace: apps}, spec: {interval: 1h, chart: {spec: {chart: %s, sourceRef: {kind: HelmRepository, name: charts}}}}}";
        ObjectId chart = ObjectId.of("source.toolkit.fluxcd.io/v1", "HelmChart", Harness.NAMESPACE, "apps-app");
        commit(Map.of("a/app.yaml", release.formatted("first"), "a/stays.yaml", Harness.configMap("stays", "1")));
        unit("a", "millrace.io/prune-limit: '0'", "");
        commit("a/stays");
        assertThat(ready("a")).contains("PruneHeld");

        harness.apply(release.formatted("second"));
        pass(Duration.ofSeconds(10));
        assertThat(harness.cluster.get(chart).orElseThrow().at("/spec/chart").asString())
                .isEqualTo("first");

        commit(Map.of("a/app.yaml", release.formatted("second"), "a/stays.yaml", Harness.configMap("stays", "1")));
        pass(Duration.ofSeconds(10));
        assertThat(harness.cluster.get(chart).orElseThrow().at("/spec/chart").asString())
                .isEqualTo("second");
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
