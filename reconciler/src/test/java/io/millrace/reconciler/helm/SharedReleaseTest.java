package io.millrace.reconciler.helm;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.ObjectChanged;
import io.millrace.events.Readiness;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.compare.PruneRule;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Two HelmReleases name one release, as they do for a moment when one is renamed. */
class SharedReleaseTest extends EngineTest {
    private static final String STORED = "sh.helm.release.v1.shop.v1";

    private ObjectId old;

    @BeforeEach
    void install() {
        harness.commit("git", "r1", Map.of());
        old = release("apps", "old", "shop");
        run(old);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void theReleaseOutlivesTheFormerNameAndGoesWithTheLast(boolean newOneHasRun) {
        String uid = field("shop", "/metadata/uid");
        ObjectId renamed = release("apps", "new", "shop");
        if (newOneHasRun) {
            run(renamed);
        }
        delete(old);

        assertThat(revisions()).containsExactly(STORED);
        assertThat(harness.log.payloads(ObjectChanged.class))
                .last()
                .asString()
                .contains("ORPHANED", "HelmRelease/apps/new names the same release");

        run(renamed);
        assertThat(field("shop", "/metadata/uid")).isEqualTo(uid);
        delete(renamed);
        assertThat(revisions()).isEmpty();
        assertThat(harness.configMaps()).isEmpty();
    }

    @Test
    void revertingARenameThatNeverRanLosesNothing() {
        String uid = field("shop", "/metadata/uid");
        ObjectId renamed = release("apps", "new", "shop");
        delete(old);
        delete(renamed);
        run(release("apps", "old", "shop"));

        assertThat(revisions()).containsExactly(STORED);
        assertThat(field("shop", "/metadata/uid")).isEqualTo(uid);
    }

    @Test
    void theObjectsOfARenamedReleaseMayBePrunedByItsNewNameAndNoStranger() {
        ObjectId renamed = release("apps", "new", "shop");
        ObjectId other = release("apps", "other", "other");
        JsonNode live = harness.cluster.get(mapId("shop")).orElseThrow();

        assertThat(PruneRule.objection(live, harness.read(renamed, HelmRelease.class)))
                .isEmpty();
        assertThat(PruneRule.objection(live, harness.read(other, HelmRelease.class)))
                .isPresent();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void anObjectThatTheNewNameDropsIsDeleted(boolean held) {
        run(old, "1.1.0", Harness.configMap("shop", "1") + "\n---\n" + Harness.configMap("extra", "1"));
        assertThat(harness.configMaps()).containsExactlyInAnyOrder("shop", "extra");

        // It stands still, as it does while its parent is about to prune it.
        release("apps", "old", "shop", true);
        Optional<ObjectId> late = held ? Optional.of(release("apps", "late", "late")) : Optional.empty();
        run(release("apps", "new", "shop"), "1.2.0", Harness.configMap("shop", "1"));
        if (late.isPresent()) {
            assertThat(harness.configMaps()).contains("extra");
            delete(late.get());
            pass(Duration.ofMinutes(1));
        }
        assertThat(harness.configMaps()).containsExactly("shop");
    }

    @Test
    void aNewReleaseNameLeavesTheFormerReleaseToTheUnitThatNamesIt() {
        run(release("apps", "new", "shop"));
        release("apps", "old", "other");

        assertThat(revisions()).containsExactlyInAnyOrder(STORED, "sh.helm.release.v1.other.v1");
        assertThat(harness.configMaps()).contains("shop");
    }

    @Test
    void aUnitInAnotherNamespaceCountsOnceItHasTakenTheReleaseOver() {
        harness.apply("{apiVersion: v1, kind: Namespace, metadata: {name: team}}");
        ObjectId moved = release("team", "new", "shop");
        harness.delete(old);
        reconciler.settle();
        assertThat(harness.read(old, HelmRelease.class).condition(Conditions.PRUNE_HELD))
                .isPresent();

        run(moved);
        pass(Duration.ofSeconds(10));
        assertThat(harness.cluster.get(old)).isEmpty();
        assertThat(revisions()).contains(STORED);
    }

    private ObjectId release(String namespace, String name, String release) {
        return release(namespace, name, release, false);
    }

    private ObjectId release(String namespace, String name, String release, boolean suspended) {
        ObjectId unit = harness.apply("""
                apiVersion: helm.toolkit.fluxcd.io/v2
                kind: HelmRelease
                metadata: {namespace: %s, name: %s}
                spec:
                  chart: {spec: {chart: app, sourceRef: {kind: GitRepository, namespace: apps, name: git}}}
                  interval: 10m
                  releaseName: %s
                  suspend: %s
                  targetNamespace: apps
                  storageNamespace: apps
                """.formatted(namespace, name, release, suspended));
        reconciler.settle();
        return unit;
    }

    private void run(ObjectId unit) {
        run(unit, "1.0.0", Harness.configMap("shop", "1"));
    }

    private void run(ObjectId unit, String version, String manifests) {
        harness.offer(
                ObjectId.of("source.toolkit.fluxcd.io/v1", "HelmChart", "apps", unit.namespace() + "-" + unit.name()),
                version,
                Map.of("Chart.yaml", "{name: app, version: " + version + "}", "templates/map.yaml", manifests));
        reconciler.settle();
        reconciler.hear(harness.judge(harness.read(unit, HelmRelease.class), Readiness.READY));
        reconciler.settle();
    }

    private void delete(ObjectId unit) {
        harness.delete(unit);
        reconciler.settle();
        assertThat(harness.cluster.get(unit)).isEmpty();
    }

    private List<String> revisions() {
        return harness.cluster.list(ObjectId.of("v1", "Secret", "apps", "")).stream()
                .map(secret -> ObjectId.of(secret).name())
                .toList();
    }
}
