package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.events.Outcome;
import io.millrace.events.RunFinished;
import io.millrace.events.UnitWarned;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.text.Json;
import io.millrace.platform.work.NotYetException;
import io.millrace.reconciler.memory.Harness;
import java.time.Duration;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HeldUnitTest extends GatedTest {
    @BeforeEach
    void deploy() {
        commit("app/a", "app/b", "other/c");
        unit("app", "", "");
    }

    @Test
    void itKeepsReadyRepairsDriftAfterARestartAndWakesByItself() {
        freeze(Duration.ofMinutes(150));
        commit("app/a=2", "app/new");
        assertThat(held(read("app")))
                .contains(
                        "WindowClosed",
                        "ClusterGate/freeze (ada: sale) is closed until",
                        "ConfigMap/apps/b would be deleted",
                        "data.value");
        assertThat(ready("app")).isEqualTo("ReconciliationSucceeded: Applied revision: r1");
        assertThat(read("app")
                        .ledger()
                        .wantedInputs()
                        .orElseThrow()
                        .sources()
                        .get(0)
                        .revision())
                .isEqualTo("r2");

        restart();
        harness.delete(mapId("b"));
        make(Harness.configMap("a", "by hand"));
        pass(Duration.ofMinutes(149));
        assertThat(changes()).endsWith("DRIFT_CORRECTED a", "DRIFT_CORRECTED b");
        assertThat(value("a")).isEqualTo("1");

        pass(Duration.ofMinutes(1));
        assertThat(harness.configMaps()).containsExactly("a", "new");
        assertThat(read("app").conditions())
                .extracting(Condition::getType)
                .doesNotContain("Held", PendingChange.CONDITION);
        assertThat(decisions()).containsExactly("HELD ada", "RELEASED");
    }

    @Test
    void aHeldUnitLeavesNoTraceAtItsInterval() {
        freeze(Duration.ofDays(1));
        commit("app/a=2");
        int events = harness.log.events().size();

        pass(Duration.ofHours(1));
        assertThat(harness.log.events()).hasSize(events);
    }

    @Test
    void aCommitElsewhereAndARevertAreNotHeld() {
        freeze(Duration.ofDays(1));
        commit("app/a", "app/b", "other/c=2");
        assertThat(ready("app")).endsWith("r2");
        commit("app/a=2");
        commit("app/a", "app/b");
        assertThat(ready("app")).endsWith("r4");
        assertThat(decisions()).containsExactly("HELD ada", "RELEASED");
    }

    @Test
    void aNewSpecIsHeldAndItsHealthChecksWithIt() {
        ObjectId freeze = freeze(Duration.ofDays(1));
        unit("app", "", "path: other, healthChecks: [{apiVersion: v1, kind: ConfigMap, name: c}]");
        assertThat(harness.configMaps()).containsExactly("a", "b");
        assertThat(read("app").condition("Ready").orElseThrow())
                .returns("True", Condition::getStatus)
                .returns(2L, Condition::getObservedGeneration);
        assertThat(read("app").healthTargets(read("app").inventory())).isEmpty();
        remove(freeze);
        assertThat(harness.configMaps()).containsExactly("c");
    }

    @Test
    void aCommitThatDoesNotBuildIsHeldLikeAnyOther() {
        ObjectId freeze = freeze(Duration.ofDays(1));
        commit("other/c");
        make(Harness.configMap("a", "by hand"));
        assertThat(held(read("app"))).contains("cannot be applied", "path not found");
        assertThat(value("a")).isEqualTo("1");
        remove(freeze);
        assertThat(ready("app")).startsWith("BuildFailed");
        assertThat(held(read("app"))).isEmpty();
    }

    @Test
    void aSpecThatNamesAMissingSourceIsHeldAndThePlanIsMadeAgainAfterARepair() {
        gate("approval: {count: 1}");
        make(
                "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app}, spec: {sourceRef: {kind: GitRepository, name: typo}, interval: 1h, path: app, prune: true}}");
        remove(mapId("a"));
        assertThat(value("a")).isEqualTo("1");
        assertThat(ready("app")).endsWith("r1");
        assertThat(harness.log.payloads(UnitWarned.class))
                .singleElement()
                .asString()
                .contains("HeldChangeFails", "typo' not found");

        harness.commit("typo", "t1", Map.of("app/a.yaml", Harness.configMap("a", "2")));
        remove(mapId("a"));
        assertThat(held(read("app"))).contains("ConfigMap/apps/a would be written: data.value");
    }

    @Test
    void aNewUnitAndADeletionWait() {
        freeze(Duration.ofMinutes(10));
        unit("other", "", "");
        remove(unitId("app"));
        assertThat(ready("other")).startsWith("Progressing: A change is held");
        assertThat(harness.configMaps()).containsExactly("a", "b");
        pass(Duration.ofMinutes(10));
        assertThat(harness.configMaps()).containsExactly("c");
        assertThat(renders()).hasSize(1);
    }

    @Test
    void aRunThatHasBegunEndsThoughTheWindowCloses() {
        interceptor = request -> {
            if (value("a").equals("2") && value("b").equals("1")) {
                interceptor = later -> {};
                harness.apply(
                        "{apiVersion: millrace.io/v1alpha1, kind: Gate, metadata: {name: g}, spec: {windows: [{kind: Deny, from: '2020-01-01T00:00:00Z'}]}}");
                throw new NotYetException("a crash");
            }
        };
        commit("app/a=2", "app/b=2");
        assertThat(harness.log.payloads(RunFinished.class))
                .map(RunFinished::getOutcome)
                .contains(Outcome.INTERRUPTED);
        assertThat(value("b")).isEqualTo("2");
    }

    @Test
    void anInvalidGateAlertsOnceAndStaysClosed() {
        gate("windows: [{kind: Allow, cron: daily, duration: 24h}]");
        assertThat(harness.log.payloads(UnitWarned.class)).hasSize(1);
        commit("app/a=2");
        pass(Duration.ofHours(2));
        assertThat(held(read("app"))).startsWith("InvalidGate").contains("cron 'daily'");
        assertThat(harness.log.payloads(UnitWarned.class))
                .singleElement()
                .returns("InvalidGate", UnitWarned::getReason);
        gate("windows: [{kind: Allow, cron: 0 0 * * *, duration: 24h}]");
        assertThat(value("a")).isEqualTo("2");
    }

    @Test
    void aChangeToGatesAloneIsNeverHeld() {
        String gate =
                "{apiVersion: millrace.io/v1alpha1, kind: Gate, metadata: {name: g, namespace: apps}, spec: {windows: [{kind: %s, from: '2020-01-01T00:00:00Z'}]}}";
        commit(Map.of("app/g.yaml", gate.formatted("Deny")));
        commit(Map.of("app/g.yaml", gate.formatted("Allow"), "app/a.yaml", Harness.configMap("a", "2")));
        assertThat(held(read("app"))).startsWith("WindowClosed");
        commit(Map.of("app/g.yaml", gate.formatted("Allow")));
        assertThat(ready("app")).endsWith("r4");
    }

    @Test
    void aClusterGateSelectsByLabelAndByNamespace() {
        String gate =
                "{apiVersion: millrace.io/v1alpha1, kind: ClusterGate, metadata: {name: g}, spec: {approval: {count: 1}, %s}}";
        make(gate.formatted("selector: {matchLabels: {tier: prod}}"));
        commit("app/a=2");
        make(gate.formatted("namespaceSelector: {matchLabels: {tier: prod}}"));
        commit("app/a=3");
        make("{apiVersion: v1, kind: Namespace, metadata: {name: apps, labels: {tier: prod}}}");
        commit("app/a=4");
        assertThat(value("a")).isEqualTo("3");
        make("{apiVersion: v1, kind: Namespace, metadata: {name: apps, labels: {tier: test}}}");
        assertThat(value("a")).isEqualTo("4");
    }

    @Test
    void aDependentWaitsWithItAndAnObjectThatMovesToItIsNotPruned() {
        commit("app/a", "other/c", "other/moving", "other/old", "third/d");
        unit("other", "", "");
        unit("third", "", "dependsOn: [{name: app}]");
        make(
                "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: app, labels: {tier: prod}}, spec: {sourceRef: {kind: GitRepository, name: git}, interval: 1h, path: app, prune: true}}");
        gate("selector: {matchLabels: {tier: prod}}, approval: {count: 1}");

        commit("app/a=2", "other/c", "other/moving", "third/d=2");
        pass(Duration.ofSeconds(1));
        assertThat(harness.configMaps()).doesNotContain("old");
        commit("app/a=2", "app/moving", "other/c", "third/d=2");
        make(Harness.configMap("d", "by hand"));
        assertThat(held(read("third"))).startsWith("DependencyHeld");
        assertThat(value("d")).isEqualTo("1");

        approve(read("app"), "ada", "");
        assertThat(value("d")).isEqualTo("2");
        assertThat(changes()).doesNotContain("DELETED moving");
    }

    @Test
    void aLostRenderIsToldOfAndNoNewerOneTakesItsPlace() {
        freeze(Duration.ofDays(1));
        renders().forEach(secret -> harness.delete(ObjectId.of(secret)));
        commit("app/a=2");
        assertThat(held(read("app"))).contains("drift is not repaired");
        assertThat(ready("app")).endsWith("r1");
        assertThat(value("a")).isEqualTo("1");
    }

    @Test
    void aHeldBundleGivesANewNamespaceTheAdmittedCertificates() {
        String first = Harness.certificate("first");
        String second = Harness.certificate("second");
        make(Harness.configMap("roots", first));
        ObjectId bundle = make(
                "{apiVersion: trust.cert-manager.io/v1alpha1, kind: Bundle, metadata: {name: trust}, spec: {sources: [{configMap: {name: roots, key: value}}], target: {configMap: {key: pem}}}}");
        make(
                "{apiVersion: millrace.io/v1alpha1, kind: ClusterGate, metadata: {name: g}, spec: {approval: {when: Deletes}}}");
        make(Harness.configMap("roots", second));
        restart();
        make("{apiVersion: v1, kind: Namespace, metadata: {name: team}}");
        Supplier<String> pem = () -> Json.text(
                        harness.cluster
                                .get(ObjectId.of("v1", "ConfigMap", "team", "trust"))
                                .orElseThrow(),
                        "/data/pem")
                .strip();
        assertThat(pem.get()).isEqualTo(first);
        assertThat(held(harness.read(bundle, Bundle.class))).contains("ApprovalNeeded", "CN=second");

        approve(harness.read(bundle, Bundle.class), "ada", "");
        assertThat(pem.get()).isEqualTo(second);
    }
}
