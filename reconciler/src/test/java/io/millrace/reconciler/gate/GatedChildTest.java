package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Readiness;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.memory.Harness;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The unit {@code root} renders the unit {@code child}, which a gate selects. */
class GatedChildTest extends GatedTest {
    private static final String CHILD =
            "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: child, namespace: apps, labels: {tier: prod}}, spec: {sourceRef: {kind: GitRepository, name: git}, interval: 1h, prune: true, path: %s}}";
    private static final String CLAIM =
            "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: apps}}";
    private static final String CLOSED =
            "selector: {matchLabels: {tier: prod}}, windows: [{kind: Deny, from: '2020-01-01T00:00:00Z'}]";

    @Test
    void revertingAHeldDeletionLosesNothing() {
        child("two");
        unit("root", "", "");
        ObjectId gate = gate(CLOSED);
        child("");
        assertThat(held(read("child")))
                .contains("Its deletion is held", "PersistentVolumeClaim/apps/data would be deleted");
        child("two");
        remove(gate);
        assertThat(read("child").isMarkedForDeletion()).isFalse();
        assertThat(read("child").inventory()).hasSize(2);
        assertThat(changes()).doesNotContain("DELETED data", "DELETED a");
    }

    @Test
    void itGoesBackWithItsParentThroughItsGateAndKeepsItsClaim() {
        child("one");
        unit("root", "", "");
        child("two");
        gate(CLOSED);
        rollBack(read("root"));
        assertThat(value("a")).isEqualTo("1");
        assertThat(held(read("child"))).isEmpty();
        assertThat(changes()).contains("ORPHANED data");
    }

    @Test
    void oneThatTheBadChangeAddedIsPrunedThroughItsGate() {
        child("");
        unit("root", "", "");
        child("one");
        gate(CLOSED);
        rollBack(read("root"));
        pass(Duration.ofSeconds(5));
        assertThat(harness.configMaps()).containsExactly("own");
    }

    @Test
    void aRolledBackParentKeepsNoChildFromPruning() {
        child("one");
        unit("root", "", "");
        commit(Map.of(
                "root/child.yaml",
                CHILD.formatted("two"),
                "root/own.yaml",
                Harness.configMap("own", "1"),
                "root/added.yaml",
                CHILD.formatted("added").replace("name: child", "name: added"),
                "one/a.yaml",
                Harness.configMap("a", "1"),
                "two/a.yaml",
                Harness.configMap("a", "2"),
                "added/b.yaml",
                Harness.configMap("b", "1")));
        pass(Duration.ofSeconds(5));
        gate(CLOSED);
        rollBack(read("root"));
        pass(Duration.ofSeconds(5));
        assertThat(harness.configMaps()).containsExactly("a", "own");
    }

    @Test
    void waitingAtItsGateIsNoFailureOfItsParent() {
        child("");
        unit("root", "millrace.io/rollback: auto", "wait: true, timeout: 1m");
        judge(read("root"), Readiness.READY);
        gate(CLOSED);
        child("one");
        pass(Duration.ofMinutes(1));
        judge(read("root"), Readiness.FAILED);
        assertThat(held(read("root"))).isEmpty();
        assertThat(held(read("child"))).startsWith("WindowClosed");
    }

    /** With no path, the root does not render it. */
    private void child(String path) {
        commit(Map.of(
                "root/own.yaml",
                Harness.configMap("own", "1"),
                "root/child.yaml",
                path.isEmpty() ? "" : CHILD.formatted(path),
                "one/a.yaml",
                Harness.configMap("a", "1"),
                "two/a.yaml",
                Harness.configMap("a", "2"),
                "two/claim.yaml",
                CLAIM));
        pass(Duration.ofSeconds(5));
    }
}
