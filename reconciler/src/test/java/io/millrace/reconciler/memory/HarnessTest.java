package io.millrace.reconciler.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.ObjectChanged;
import io.millrace.events.Readiness;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each kind of unit goes from its first run to its deletion on the engine in memory. */
class HarnessTest {
    private final Harness harness;
    private final Instance reconciler;

    HarnessTest(@TempDir Path folder) {
        harness = new Harness(folder);
        reconciler = harness.start();
    }

    @Test
    void aKustomizationAppliesCorrectsAndPrunes() {
        harness.commit(
                "git", "r1", Map.of("a.yaml", Harness.configMap("a", "1"), "b.yaml", Harness.configMap("b", "1")));
        ObjectId unit = harness.apply("""
                apiVersion: kustomize.toolkit.fluxcd.io/v1
                kind: Kustomization
                metadata: {name: app}
                spec: {sourceRef: {kind: GitRepository, name: git}, interval: 10m, prune: true}
                """);
        reconciler.settle();
        assertThat(harness.read(unit, Kustomization.class).lastAppliedRevision())
                .contains("r1");

        harness.apply(Harness.configMap("a", "edited"));
        reconciler.settle();
        harness.commit("git", "r2", Map.of("a.yaml", Harness.configMap("a", "2")));
        reconciler.settle();
        assertThat(harness.configMaps()).containsExactly("a");

        harness.delete(unit);
        reconciler.settle();
        assertThat(harness.cluster.get(unit)).isEmpty();
        assertThat(changes())
                .containsExactly(
                        "CREATED a", "CREATED b", "DRIFT_CORRECTED a", "CONFIGURED a", "DELETED b", "DELETED a");
    }

    @Test
    void aHelmReleaseInstallsRollsBackAndUninstalls() {
        harness.commit("git", "r1", chart("1.0.0", "a"));
        ObjectId unit = harness.apply("""
                apiVersion: helm.toolkit.fluxcd.io/v2
                kind: HelmRelease
                metadata: {name: app}
                spec:
                  chart: {spec: {chart: app, sourceRef: {kind: GitRepository, name: git}}}
                  interval: 10m
                  values: {colour: blue}
                  upgrade: {remediation: {remediateLastFailure: true}}
                """);
        reconciler.settle();
        ObjectId chart = ObjectId.of("source.toolkit.fluxcd.io/v1", "HelmChart", Harness.NAMESPACE, "apps-app");
        harness.offer(chart, "1.0.0", chart("1.0.0", "a"));
        reconciler.settle();
        reconciler.hear(harness.judge(harness.read(unit, HelmRelease.class), Readiness.READY));
        reconciler.settle();
        assertThat(harness.read(unit, HelmRelease.class)
                        .condition("Ready")
                        .orElseThrow()
                        .getStatus())
                .isEqualTo("True");
        assertThat(harness.cluster
                        .get(ObjectId.of("v1", "ConfigMap", Harness.NAMESPACE, "a"))
                        .orElseThrow()
                        .at("/data/value")
                        .asString())
                .isEqualTo("blue");

        harness.offer(chart, "2.0.0", chart("2.0.0", "b"));
        reconciler.settle();
        harness.delete(ObjectId.of("v1", "ConfigMap", Harness.NAMESPACE, "b"));
        harness.clock.advance(Duration.ofMinutes(6));
        reconciler.hear(harness.judge(harness.read(unit, HelmRelease.class), Readiness.FAILED));
        reconciler.settle();
        assertThat(harness.configMaps()).containsExactly("a");

        harness.delete(unit);
        reconciler.settle();
        assertThat(harness.cluster.all())
                .map(object -> ObjectId.of(object).kind())
                .containsExactly("Namespace", "Namespace", "GitRepository");
        assertThat(changes())
                .containsExactly("CREATED a", "DELETED a", "CREATED b", "DELETED b", "CREATED a", "DELETED a");
    }

    @Test
    void aBundleFollowsItsNamespaces() {
        String pem = Harness.certificate("root");
        harness.apply(Harness.configMap("roots", pem));
        harness.apply("{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {trust: given}}}");
        harness.apply("""
                apiVersion: trust.cert-manager.io/v1alpha1
                kind: Bundle
                metadata: {name: trust}
                spec:
                  sources: [{configMap: {name: roots, key: value}}]
                  target: {configMap: {key: ca.pem}, namespaceSelector: {matchLabels: {trust: given}}}
                """);
        reconciler.settle();
        ObjectId target = ObjectId.of("v1", "ConfigMap", "team", "trust");
        assertThat(harness.cluster.get(target).orElseThrow().at("/data/ca.pem").asString())
                .isEqualTo(pem);

        harness.apply("{apiVersion: v1, kind: Namespace, metadata: {name: team}}");
        reconciler.settle();
        assertThat(harness.cluster.get(target)).isEmpty();
        assertThat(changes()).endsWith("CREATED trust", "DELETED trust");
    }

    private static Map<String, String> chart(String version, String object) {
        return Map.of(
                "Chart.yaml",
                "{name: app, version: " + version + "}",
                "templates/map.yaml",
                Harness.configMap(object, "{{ .Values.colour }}"));
    }

    private List<String> changes() {
        return harness.log.payloads(ObjectChanged.class).stream()
                .map(change -> change.getAction() + " " + change.getObject().getName())
                .toList();
    }
}
