package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.ChangeDecided;
import io.millrace.events.Decision;
import io.millrace.platform.resource.AdmissionPolicy;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.Request;
import io.millrace.schemas.Event;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ApprovalTest extends GatedTest {
    @BeforeEach
    void deploy() {
        commit("app/a", "app/b");
        unit("app", "", "");
    }

    @Test
    void itTakesThatManyPeopleOfTheGroupsAndOutlivesAnUnrelatedCommit() {
        gate("approval: {count: 2, groups: [sre]}");
        commit("app/a=2", "app/b");
        approve(read("app"), "ada", "groups: [sre], reason: looks right");
        approve(read("app"), "ada", "groups: [sre]");
        approve(read("app"), "eve", "groups: [dev]");
        assertThat(held(read("app")))
                .contains("needs 1 more approval from sre: run millrace approve kustomization app -n apps");

        commit("app/a=2", "app/b", "other/c");
        approve(read("app"), "grace", "groups: [dev, sre]");
        assertThat(value("a")).isEqualTo("2");
        assertThat(decisions()).containsExactly("HELD", "APPROVED ada", "APPROVED grace", "RELEASED");
        assertThat(harness.log.payloads(ChangeDecided.class).get(1).getComment())
                .isEqualTo("looks right");
    }

    @Test
    void anyOtherChangeNeedsANewOneAndNoneServesTwice() {
        ObjectId freeze = freeze(Duration.ofDays(1));
        gate("approval: {count: 1}");
        commit("app/a=2");
        approve(read("app"), "ada", "");
        commit("app/a=3");
        remove(freeze);
        assertThat(value("a")).isEqualTo("1");

        commit("app/a=2");
        assertThat(value("a")).isEqualTo("2");
        commit("app/a", "app/b");
        approve(read("app"), "ada", "");
        commit("app/a=2");
        assertThat(value("a")).isEqualTo("1");
    }

    @Test
    void withDeletesOnlyAChangeThatDeletesIsHeld() {
        gate("approval: {when: Deletes}");
        commit("app/a=2", "app/b");
        commit("app/a=3");
        assertThat(value("a")).isEqualTo("2");
        approve(read("app"), "ada", "");
        remove(unitId("app"));
        assertThat(harness.configMaps()).containsExactly("a");
        approve(read("app"), "ada", "");
        assertThat(harness.configMaps()).isEmpty();
    }

    @Test
    void noneCountsThatWasMadeWithoutThePolicy() throws Exception {
        gate("approval: {count: 1}");
        commit("app/a=2");
        harness.delete(AdmissionPolicy.BINDING);
        approve(read("app"), "ada", "");
        approve(read("app"), "ada", "override: true");
        installPolicy();
        restart();
        assertThat(held(read("app"))).contains("was not in force");
        assertThat(value("a")).isEqualTo("1");
    }

    @Test
    void noneCountsThatAUnitAppliedAndNoEventDoes() throws Exception {
        gate("approval: {count: 1}");
        commit("app/a=2");
        String change = PendingChange.of(read("app")).proposals().get(0).change();
        String approval =
                "{'apiVersion': 'millrace.io/v1alpha1', 'kind': 'Approval', 'metadata': {'name': 'hook', 'namespace': 'apps'}, 'spec': {'unit': {'kind': 'Kustomization', 'name': 'app'}, 'change': '%s', 'approver': 'ada'}}";
        harness.cluster.create(Json.parse(approval.formatted(change).replace('\'', '"')), "helm-controller");
        ChangeDecided forged = ChangeDecided.newBuilder(
                        harness.log.payloads(ChangeDecided.class).get(0))
                .setDecision(Decision.APPROVED)
                .setPerson("ada")
                .build();
        reconciler.hear(Event.of(
                "forged", harness.clock.instant(), "memory", read("app").subject(), null, forged));
        restart();
        assertThat(value("a")).isEqualTo("1");
    }

    @Test
    void anOverridePassesEveryGateForThatChangeAlone() {
        freeze(Duration.ofDays(1));
        gate("approval: {count: 2}, after: {units: [Kustomization/missing]}");
        commit("app/a=2");
        approve(read("app"), "grace", "override: true, reason: outage");
        commit("app/a=3");
        assertThat(value("a")).isEqualTo("2");
        assertThat(decisions()).containsExactly("HELD ada", "OVERRIDDEN grace", "RELEASED", "HELD ada");
        assertThat(harness.log.payloads(ChangeDecided.class).get(1).getMessage())
                .contains("overrode ClusterGate/freeze, Gate/apps/rule", "outage");
    }

    @Test
    void aLongRunThatWasApprovedEndsThoughANewerChangeIsHeld() {
        gate("approval: {count: 1}");
        commit(IntStream.range(0, 100).mapToObj(at -> "app/m" + at).toArray(String[]::new));
        interceptor = request -> {
            if (request.equals(new Request(Request.Verb.APPLY, mapId("m1")))) {
                harness.clock.advance(Duration.ofSeconds(2));
                harness.commit("git", "newer", Map.of("app/a.yaml", Harness.configMap("a", "2")));
            }
        };
        approve(read("app"), "ada", "");
        assertThat(harness.configMaps()).hasSize(100).doesNotContain("a");
        assertThat(held(read("app"))).contains("needs 1 approval");
    }
}
