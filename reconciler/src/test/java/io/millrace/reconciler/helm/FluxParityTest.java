package io.millrace.reconciler.helm;

import static org.assertj.core.api.Assertions.assertThat;

import io.fabric8.kubernetes.api.model.Condition;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Readiness;
import io.millrace.events.UnitWarned;
import io.millrace.platform.resource.FeatureGate;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.HelmSpec;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PruneLimit;
import io.millrace.platform.resource.UnitDefaults;
import io.millrace.platform.resource.WatchScope;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.Instance;
import io.millrace.reconciler.plan.Policy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** What releases and their flags do under Flux, and so must do here. */
class FluxParityTest extends EngineTest {
    private static final ObjectId RELEASE = ObjectId.of("helm.toolkit.fluxcd.io/v2", "HelmRelease", "apps", "web");

    @Test
    void aReleaseThatTurnsUnhealthyLetsItsDependentsUpgrade() {
        release("db", "");
        judge("db", Readiness.READY);
        release("web", "dependsOn: [{name: db}], values: {value: one}");
        judge("db", Readiness.DEGRADED);
        release("web", "dependsOn: [{name: db}], values: {value: two}");
        assertThat(field("web", "/data/value")).isEqualTo("two");

        release("db", "values: {value: untried}");
        release("web", "dependsOn: [{name: db}], values: {value: three}");
        assertThat(field("web", "/data/value")).isEqualTo("two");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anExpressionAddsToTheUsualTestOnlyWithItsGate(boolean additive) {
        restart(Policy.DEFAULT, additive ? Set.of(FeatureGate.ADDITIVE_CEL) : Set.of());
        release("db", "");
        release("web", "dependsOn: [{name: db, readyExpr: 'true'}]");
        assertThat(harness.configMaps().contains("web")).isEqualTo(!additive);
    }

    @Test
    void gatesFillInOnlyWhatTheSpecLeavesOpen() {
        restart(Policy.DEFAULT, Set.of(FeatureGate.RETRY_ON_FAILURE, FeatureGate.HELM_3));
        release("web", "upgrade: {strategy: {name: RemediateOnFailure}}");
        HelmSpec spec = ((HelmRelease)
                        reconciler.cache(HelmRelease.class).get("apps", "web").orElseThrow())
                .getSpec();
        assertThat(spec.install().retryAfter()).contains(Duration.ofMinutes(5));
        assertThat(spec.upgrade().retryAfter()).isEmpty();
        assertThat(List.of(spec.install().serverSideApply(), spec.waitsAsHelm3(), spec.postRenderStrategy()))
                .containsExactly(false, true, "nohooks");
    }

    @Test
    void onlyTheFirstDocumentOfValuesCountsAndTheSelectorSaysWhichStartARun() {
        restart(policy(WatchScope.ALL, "owner!=helm"), Set.of());
        values("one");
        release("web", "valuesFrom: [{kind: ConfigMap, name: values}]");
        values("two");
        assertThat(field("web", "/data/value")).isEqualTo("two");
        assertThat(harness.log.payloads(UnitWarned.class))
                .last()
                .asString()
                .contains("ValuesIgnored", "ConfigMap/values");
    }

    @ParameterizedTest
    @CsvSource({"apps, '', true", "other, '', false", "'', !shard, true", "'', shard=a, false"})
    void aUnitOutsideTheScopeIsLeftAlone(String namespace, String selector, boolean runs) {
        restart(policy(new WatchScope(namespace, selector), ""), Set.of());
        commit("app/a");
        unit("app", "", "");
        assertThat(List.of(
                        read("app").getFinalizers().size(), harness.configMaps().size()))
                .containsOnly(runs ? 1 : 0);
    }

    @Test
    void aReleaseWhoseKubeconfigIsGoneCanBeDeleted() {
        release("web", "");
        release("web", "kubeConfig: {secretRef: {name: gone}}");
        harness.delete(RELEASE);
        reconciler.settle();
        assertThat(harness.cluster.get(RELEASE)).isEmpty();
        assertThat(harness.log.payloads(ObjectChanged.class))
                .last()
                .asString()
                .contains("ORPHANED", "Secret/apps/gone");
    }

    @Test
    void aChartIsSpeltAsGoWouldUnlessItAlreadySaysTheSame() throws Exception {
        release("web", "");
        ObjectId chart = chartOf("web");
        assertThat(Json.text(harness.cluster.get(chart).orElseThrow(), "/spec/interval"))
                .isEqualTo("10m0s");
        assertThat(harness.cluster.get(chart).orElseThrow().path("spec").propertyNames())
                .doesNotContain("ignoreMissingValuesFiles");
        JsonNode generation = harness.cluster
                .merge(chart, Json.parse("{\"spec\": {\"interval\": \"10m\"}}"), "helm-controller")
                .at("/metadata/generation");
        reconciler.settle();
        assertThat(harness.cluster.get(chart).orElseThrow().at("/metadata/generation"))
                .isEqualTo(generation);
    }

    @Test
    void aHeldReleaseDoesNotDelayTheApprovedPruneOfAnotherHeldUnit() throws Exception {
        values("one");
        release("web", "valuesFrom: [{kind: ConfigMap, name: values}]");
        judge("web", Readiness.READY);
        String revision = commit("app/a", "app/old");
        unit("app", "", "");
        reconciler.close();
        for (ObjectId id : List.of(RELEASE, unitId("app"))) {
            harness.cluster.mergeStatus(
                    id,
                    Json.tree(Map.of(
                            "status",
                            Map.of(
                                    "conditions",
                                    List.of(new Condition(
                                            "2026-01-06T10:00:00Z", "by Flux", 1L, "Succeeded", "True", "Ready"))))));
        }
        harness.commit("git", revision, Map.of("app/a.yaml", Harness.configMap("a", "1")));
        harness.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: 'value: two'}}");
        harness.cluster.mergeStatus(
                chartOf("web"), Json.tree(Map.of("status", Map.of("observedSourceArtifactRevision", revision))));
        reconciler = instance();
        reconciler.settle();
        assertThat(harness.read(RELEASE, HelmRelease.class).held()).isPresent();

        unit(
                "app",
                "millrace.io/approve: '"
                        + read("app")
                                .held()
                                .orElseThrow()
                                .lines()
                                .findFirst()
                                .orElseThrow()
                                .replaceFirst(".*=", "") + "'",
                "");
        assertThat(harness.configMaps()).as(ready("app")).contains("a").doesNotContain("old");
    }

    private static Policy policy(WatchScope scope, String watchedConfigs) {
        return new Policy(false, PruneLimit.OFF, Duration.ofMinutes(1), List.of(), List.of(), scope, watchedConfigs);
    }

    private void restart(Policy policy, Set<FeatureGate> gates) {
        reconciler.close();
        harness.defaults = new UnitDefaults(gates, Optional.empty());
        reconciler = new Instance(harness, policy, request -> {});
    }

    private void values(String first) {
        harness.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: \"value: "
                + first + "\\n---\\nvalue: later\"}}");
        reconciler.settle();
    }

    private void release(String name, String spec) {
        harness.apply(
                "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s}, spec: {chart: {spec: {chart: app, ignoreMissingValuesFiles: false, sourceRef: {kind: GitRepository, name: git}}}, interval: 10m, %s}}"
                        .formatted(name, spec));
        reconciler.settle();
        harness.offer(
                chartOf(name),
                "1.0.0",
                Map.of(
                        "Chart.yaml",
                        "{name: app, version: 1.0.0}",
                        "templates/map.yaml",
                        Harness.configMap(name, "{{ .Values.value }}")));
        reconciler.settle();
    }

    private void judge(String name, Readiness state) {
        reconciler.hear(harness.judge(
                harness.read(ObjectId.of(RELEASE.apiVersion(), RELEASE.kind(), "apps", name), HelmRelease.class),
                state));
        reconciler.settle();
    }

    private static ObjectId chartOf(String name) {
        return ObjectId.of("source.toolkit.fluxcd.io/v1", "HelmChart", "apps", "apps-" + name);
    }
}
