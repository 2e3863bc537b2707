package io.millrace.reconciler.gate;

import io.millrace.events.ChangeDecided;
import io.millrace.events.Readiness;
import io.millrace.platform.resource.AdmissionPolicy;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.PendingChange;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.Versions;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A test of the engine under gates, in a cluster that has the admission policy. */
abstract class GatedTest extends EngineTest {
    private int made;

    @BeforeEach
    void installPolicy() throws Exception {
        for (ObjectNode object : AdmissionPolicy.objects()) {
            if (harness.cluster.get(ObjectId.of(object)).isEmpty()) {
                harness.cluster.create(object, "user");
            }
        }
        harness.clock.advance(Duration.ofSeconds(2));
    }

    ObjectId gate(String spec) {
        return make(
                "{apiVersion: millrace.io/v1alpha1, kind: Gate, metadata: {name: rule}, spec: {%s}}".formatted(spec));
    }

    ObjectId freeze(Duration length) {
        return make(
                "{apiVersion: millrace.io/v1alpha1, kind: ClusterGate, metadata: {name: freeze}, spec: {author: ada, reason: sale, windows: [{kind: Deny, until: '%s'}]}}"
                        .formatted(harness.clock.instant().plus(length)));
    }

    /** Approves the change that the unit shows. */
    ObjectId approve(Unit unit, String person, String more) {
        PendingChange pending = PendingChange.of(unit);
        int which = more.contains("override") ? pending.proposals().size() - 1 : 0;
        return make(
                "{apiVersion: millrace.io/v1alpha1, kind: Approval, metadata: {name: a%d, namespace: %s}, spec: {unit: {kind: %s, name: %s}, change: '%s', approver: %s, %s}}"
                        .formatted(
                                ++made,
                                pending.approvalNamespace(),
                                unit.getKind(),
                                unit.key().name(),
                                pending.proposals().get(which).change(),
                                person,
                                more));
    }

    ObjectId rollBack(Unit unit) {
        return make(
                "{apiVersion: millrace.io/v1alpha1, kind: Pin, metadata: {name: p%d}, spec: {unit: {kind: %s, name: %s}, version: '%s', author: ada, reason: errors}}"
                        .formatted(
                                ++made,
                                unit.getKind(),
                                unit.key().name(),
                                Versions.of(unit).earlier().get(0).id()));
    }

    ObjectId make(String yaml) {
        ObjectId id = harness.apply(yaml);
        reconciler.settle();
        return id;
    }

    void remove(ObjectId id) {
        harness.delete(id);
        reconciler.settle();
    }

    void restart() {
        reconciler.close();
        reconciler = instance();
        reconciler.settle();
    }

    void judge(Unit unit, Readiness state) {
        reconciler.hear(harness.judge(unit, state));
        reconciler.settle();
    }

    String value(String map) {
        return field(map, "/data/value");
    }

    static String held(Unit unit) {
        return unit.condition("Held")
                .map(held -> held.getReason() + ": " + held.getMessage())
                .orElse("");
    }

    /** Each as its decision and its person. */
    List<String> decisions() {
        return harness.log.payloads(ChangeDecided.class).stream()
                .map(event -> event.getDecision() + (event.getPerson() == null ? "" : " " + event.getPerson()))
                .toList();
    }

    List<JsonNode> renders() {
        return harness.cluster.list(ObjectId.of("v1", "Secret", Harness.OWN_NAMESPACE, ""));
    }
}
