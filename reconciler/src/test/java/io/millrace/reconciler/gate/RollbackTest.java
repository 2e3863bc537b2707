package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Readiness;
import io.millrace.events.RunStarted;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Versions;
import io.millrace.reconciler.apply.Lanes;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.Request;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RollbackTest extends GatedTest {
    private static final String CLAIM =
            "{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, namespace: apps}}";

    @Test
    void aPinPassesWindowsSparesDataAndHoldsUntilItIsGone() {
        commit("app/a");
        unit("app", "", "");
        commit(Map.of(
                "app/a.yaml",
                Harness.configMap("a", "2"),
                "app/b.yaml",
                Harness.configMap("b", "2"),
                "app/claim.yaml",
                CLAIM,
                "app/ns.yaml",
                "{apiVersion: v1, kind: Namespace, metadata: {name: added}}"));
        ObjectId freeze = freeze(Duration.ofDays(1));
        restart();
        ObjectId pin = rollBack(read("app"));
        assertThat(changes()).endsWith("CONFIGURED a", "ORPHANED data", "ORPHANED added", "DELETED b");
        assertThat(ready("app")).endsWith("r1");
        assertThat(held(read("app"))).startsWith("Pinned: Rolled back to r1 and pinned by ada (errors)");
        assertThat(harness.log.payloads(RunStarted.class)).last().asString().contains("a rollback by ada");

        remove(freeze);
        commit("app/a=3");
        harness.delete(ObjectId.of("source.toolkit.fluxcd.io/v1", "GitRepository", "apps", "git"));
        restart();
        make(Harness.configMap("a", "by hand"));
        assertThat(value("a")).isEqualTo("1");

        commit("app/a=4");
        remove(pin);
        assertThat(value("a")).isEqualTo("4");
        assertThat(decisions()).containsExactly("ROLLED_BACK ada", "UNPINNED", "RELEASED");
    }

    @Test
    void eachRollbackGoesToAnEarlierHealthyVersionAndFiveAreKept() {
        commit("app/a=0");
        unit("app", "", "wait: true");
        for (int number = 1; number <= 8; number++) {
            commit("app/a=" + number);
            judge(read("app"), number == 7 ? Readiness.FAILED : Readiness.READY);
        }
        commit("app/a=8", "other/c");
        assertThat(renders()).hasSize(5);
        rollBack(read("app"));
        assertThat(value("a")).isEqualTo("6");
        rollBack(read("app"));
        assertThat(value("a")).isEqualTo("5");
        remove(unitId("app"));
        assertThat(renders()).isEmpty();
    }

    @Test
    void aFailedChangeIsUndoneOnceAndStaysSoUntilItsOwnInputsChange() {
        fail("millrace.io/rollback: auto");
        assertThat(value("a")).isEqualTo("1");
        judge(read("app"), Readiness.READY);
        commit(bad(Map.of("other/c.yaml", "")));
        restart();
        pass(Duration.ofHours(2));
        assertThat(ready("app")).endsWith("r1");
        assertThat(held(read("app"))).startsWith("RolledBack");
        assertThat(decisions()).containsExactly("ROLLED_BACK");

        commit("app/a=3");
        assertThat(value("a")).isEqualTo("3");
        assertThat(held(read("app"))).isEmpty();
    }

    @Test
    void itIsOffByDefault() {
        fail("");
        assertThat(value("a")).isEqualTo("2");
    }

    @Test
    void aForgedVerdictRollsNothingBack() {
        commit("app/a");
        unit("app", "millrace.io/rollback: auto", "wait: true, timeout: 1m");
        judge(read("app"), Readiness.READY);
        commit("app/a=2");
        judge(read("app"), Readiness.FAILED);
        pass(Duration.ofMinutes(5));
        assertThat(value("a")).isEqualTo("2");
    }

    private void fail(String annotations) {
        commit("app/a");
        unit("app", annotations, "wait: true, timeout: 1m");
        judge(read("app"), Readiness.READY);
        commit(bad(Map.of()));
        pass(Duration.ofMinutes(1));
        judge(read("app"), Readiness.FAILED);
    }

    private static Map<String, String> bad(Map<String, String> more) {
        Map<String, String> files = new HashMap<>(more);
        files.put("app/a.yaml", Harness.configMap("a", "2"));
        files.put(
                "app/web.yaml",
                "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: apps}, spec: {replicas: 1}}");
        return files;
    }

    @Test
    void aPinEndsALongRun() {
        commit("app/a");
        unit("app", "", "");
        String healthy = Versions.of(read("app")).kept().get(0).id();
        interceptor = request -> {
            if (request.equals(new Request(Request.Verb.APPLY, mapId("m1")))) {
                harness.clock.advance(Duration.ofSeconds(2));
                harness.apply(
                        "{apiVersion: millrace.io/v1alpha1, kind: Pin, metadata: {name: pin}, spec: {unit: {kind: Kustomization, name: app}, version: '%s', author: ada, reason: errors}}"
                                .formatted(healthy));
            }
        };
        commit(IntStream.range(0, 100).mapToObj(at -> "app/m" + at).toArray(String[]::new));
        assertThat(harness.configMaps()).containsExactly("a");
        assertThat(changes())
                .filteredOn(change -> change.startsWith("CREATED m"))
                .hasSize(Lanes.BATCH);
    }
}
