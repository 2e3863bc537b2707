package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.events.Readiness;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmStatus;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.memory.Harness;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A release's ConfigMap has its name, and holds the chart's version and the value {@code colour}. */
class HeldReleaseTest extends GatedTest {
    private static final String WEB =
            "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 1}}";

    @BeforeEach
    void install() {
        release("app", "blue", "");
        offer("app", "1.0.0", "");
        judge(release("app"), Readiness.READY);
    }

    @Test
    void aFreezeHoldsAVersionAndValuesAndDriftIsRepaired() {
        freeze(Duration.ofHours(5));
        offer("app", "2.0.0", "");
        release("app", "green", "");
        restart();
        assertThat(release("app").condition("Ready").orElseThrow().getStatus()).isEqualTo("True");
        assertThat(held(release("app"))).contains("Helm would upgrade the release");
        make(Harness.configMap("app", "by hand"));
        assertThat(value("app")).isEqualTo("1.0.0 blue");

        pass(Duration.ofHours(5));
        assertThat(value("app")).isEqualTo("2.0.0 green");
    }

    @Test
    void aMendedChartIsNoticedAndSoIsTheEndOfTheGateWhileItIsBroken() throws Exception {
        ObjectId freeze = freeze(Duration.ofHours(5));
        chartIs("False");
        release("app", "green", "");
        assertThat(held(release("app"))).contains("no such chart");
        chartIs("True");
        assertThat(held(release("app"))).contains("its values differ");

        chartIs("False");
        remove(freeze);
        assertThat(held(release("app"))).isEmpty();
        assertThat(decisions()).endsWith("RELEASED");
    }

    private void chartIs(String ready) throws Exception {
        Condition state = new Condition("2026-01-06T10:00:00Z", "no such chart", 1L, "Checked", ready, "Ready");
        harness.cluster.mergeStatus(
                ObjectId.of("source.toolkit.fluxcd.io/v1", "HelmChart", "apps", "apps-app"),
                Json.tree(Map.of(
                        "status",
                        Map.of("observedGeneration", ready.equals("True") ? 1 : 0, "conditions", List.of(state)))));
        reconciler.settle();
    }

    @Test
    void aRollbackIsHelmsOwnAndSparesAClaim() {
        offer(
                "app",
                "2.0.0",
                "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data}}\n---\n"
                        + Harness.configMap("extra", "1"));
        judge(release("app"), Readiness.READY);
        ObjectId pin = rollBack(release("app"));
        judge(release("app"), Readiness.READY);
        restart();
        pass(Duration.ofHours(2));
        assertThat(value("app")).isEqualTo("1.0.0 blue");
        assertThat(changes()).contains("ORPHANED data", "DELETED extra");
        assertThat(release("app").state().history().get(0))
                .returns(3, HelmStatus.Snapshot::version)
                .returns("rollback", HelmStatus.Snapshot::action);
        assertThat(release("app").condition("Ready").orElseThrow().getReason()).isEqualTo("RollbackSucceeded");

        remove(pin);
        assertThat(value("app")).isEqualTo("2.0.0 blue");
    }

    @Test
    void aFailedUpgradeIsUndoneAndARevertNeedsNoOther() {
        release("app", "blue", "millrace.io/rollback: auto");
        offer("app", "2.0.0", WEB);
        pass(Duration.ofMinutes(6));
        judge(release("app"), Readiness.FAILED);
        judge(release("app"), Readiness.READY);
        pass(Duration.ofHours(2));
        assertThat(value("app")).isEqualTo("1.0.0 blue");
        assertThat(held(release("app"))).startsWith("RolledBack");
        assertThat(release("app").condition("Ready").orElseThrow().getStatus()).isEqualTo("True");

        offer("app", "1.0.0", "");
        assertThat(held(release("app"))).isEmpty();
        assertThat(release("app").state().history().get(0).version()).isEqualTo(3);
    }

    @Test
    void aChartThatHasSoakedIsReleasedWithItsOwnValuesThoughANewerOneHasCome() {
        gate("after: {units: [HelmRelease/staging], healthyFor: 1h}");
        release("staging", "blue", "");
        for (String version : List.of("2.0.0", "3.0.0")) {
            offer("staging", version, "");
            judge(release("staging"), Readiness.READY);
            offer("app", version, "");
            pass(Duration.ofMinutes(25));
        }
        release("app", "green", "");
        restart();
        pass(Duration.ofMinutes(11));
        judge(release("app"), Readiness.READY);
        assertThat(value("app")).isEqualTo("2.0.0 blue");
        assertThat(release("app").condition("Ready").orElseThrow().getStatus()).isEqualTo("True");
        pass(Duration.ofMinutes(25));
        assertThat(value("app")).isEqualTo("3.0.0 green");
    }

    private void release(String name, String colour, String annotations) {
        make(
                "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, annotations: {%s}}, spec: {chart: {spec: {chart: app, sourceRef: {kind: HelmRepository, name: charts}}}, interval: 1h, driftDetection: {mode: enabled}, values: {colour: %s}}}"
                        .formatted(name, annotations, colour));
    }

    private HelmRelease release(String name) {
        return harness.read(ObjectId.of("helm.toolkit.fluxcd.io/v2", "HelmRelease", "apps", name), HelmRelease.class);
    }

    private void offer(String name, String version, String more) {
        harness.offer(
                ObjectId.of("source.toolkit.fluxcd.io/v1", "HelmChart", "apps", "apps-" + name),
                version,
                Map.of(
                        "Chart.yaml",
                        "{apiVersion: v2, name: app, version: " + version + "}",
                        "templates/map.yaml",
                        Harness.configMap(name, version + " {{ .Values.colour }}"),
                        "templates/more.yaml",
                        more));
        reconciler.settle();
    }
}
