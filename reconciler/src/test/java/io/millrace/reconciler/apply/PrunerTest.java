package io.millrace.reconciler.apply;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.cluster.ApiException;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Request;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class PrunerTest extends EngineTest {
    @BeforeEach
    void deploy() {
        commit("app/a", "app/b", "app/stays");
        unit("app", "", "");
    }

    @ParameterizedTest
    @CsvSource({"prune: true, DELETED", "prune: false, ORPHANED", "suspend: true, ORPHANED"})
    void deletingAUnitPrunesOnlyIfItsSpecSaysSo(String spec, String action) {
        unit("app", "", spec);
        harness.delete(unitId("app"));
        reconciler.settle();
        assertThat(harness.cluster.get(unitId("app"))).isEmpty();
        assertThat(harness.configMaps()).hasSize(action.equals("ORPHANED") ? 3 : 0);
        assertThat(changes()).contains(action + " a");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "labels: {kustomize.toolkit.fluxcd.io/name: other}",
                "annotations: {kustomize.toolkit.fluxcd.io/prune: disabled}"
            })
    void anObjectThatChangesHandsBetweenTheLookAndTheDeleteStays(String metadata) {
        interceptor = request -> {
            if (request.equals(new Request(Request.Verb.DELETE, mapId("a")))) {
                harness.apply("{apiVersion: v1, kind: ConfigMap, metadata: {name: a, " + metadata + "}}");
            }
        };
        commit("app/stays");
        assertThat(harness.configMaps()).containsExactly("a", "stays");
        assertThat(changes()).endsWith("DELETED b", "ORPHANED a");
    }

    @Test
    void anObjectThatCannotBeDeletedStaysInTheInventoryAndKeepsNoOther() {
        interceptor = request -> {
            if (request.equals(new Request(Request.Verb.DELETE, mapId("b")))) {
                throw new ApiException(403, "denied");
            }
        };
        commit("app/stays");
        assertThat(ready("app")).isEqualTo("PruneFailed: ConfigMap/apps/b delete failed: denied");
        assertThat(harness.configMaps()).containsExactly("b", "stays");
        assertThat(read("app").inventory()).contains(mapId("b"));
        pass(Duration.ofHours(2));
        assertThat(changes()).containsOnlyOnce("DELETED a");
    }
}
