package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.ObjectChanged;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.Extensions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.reconciler.memory.EngineTest;
import io.millrace.reconciler.memory.Harness;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class PruneLimitGateTest extends EngineTest {
    private static final String NONE = "millrace.io/prune-limit: '0'";
    private static final ObjectId BUNDLE = ObjectId.of("trust.cert-manager.io/v1alpha1", "Bundle", "", "trust");

    @Test
    void aShareIsOfWhatTheUnitHadAndNotOfWhatTheHeldCommitAdds() {
        commit("app/a");
        unit("app", "millrace.io/prune-limit: 50%", "");
        commit("app/renamed");
        pass(Duration.ofHours(2));
        assertThat(ready("app")).contains("PruneHeld", "1 of 1");
        assertThat(harness.configMaps()).containsExactly("a", "renamed");
    }

    @Test
    void anApprovalPrunesWhatWasListedAndIsUsedUp() {
        commit("app/a", "app/b");
        unit("app", NONE, "");
        commit("app/a");
        unit("app", NONE + ", millrace.io/approve-prune: r2", "");
        assertThat(harness.configMaps()).containsExactly("a");
        assertThat(Extensions.value(read("app"), Extensions.APPROVE_PRUNE)).isEmpty();
    }

    @Test
    void anApprovalOfOtherDeletesIsRemoved() {
        commit("all/a", "all/b", "all/c", "most/a", "most/b", "one/a");
        unit("app", NONE, "path: all");
        unit("app", NONE, "path: most");
        assertThat(ready("app")).contains("PruneHeld", "1 of 3");
        unit("app", NONE + ", millrace.io/approve-prune: r1", "path: one");
        pass(Duration.ofSeconds(2));
        assertThat(ready("app")).contains("PruneHeld", "2 of 3");
        assertThat(Extensions.value(read("app"), Extensions.APPROVE_PRUNE)).isEmpty();
        assertThat(harness.configMaps()).containsExactly("a", "b", "c");
    }

    @Test
    void aBundleKeepsItsTargetsUntilTheirRemovalIsApproved() {
        harness.apply(Harness.configMap("roots", Harness.certificate("root")));
        harness.apply("{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {trust: given}}}");
        ObjectId target = ObjectId.of("v1", "ConfigMap", "team", "trust");
        bundle(NONE, "given");
        bundle(NONE, "mistyped");
        Bundle held = harness.read(BUNDLE, Bundle.class);
        assertThat(held.condition("Synced").orElseThrow().getMessage()).contains("1 of 1", "ConfigMap/team/trust");
        int events = harness.log.events().size();
        pass(Duration.ofHours(1));
        assertThat(harness.cluster.get(target)).isPresent();
        assertThat(harness.log.events()).hasSize(events);

        bundle(
                NONE + ", millrace.io/approve-prune: '"
                        + held.ledger().run().revision().orElseThrow() + "'",
                "mistyped");
        assertThat(harness.cluster.get(target)).isEmpty();
        assertThat(harness.read(BUNDLE, Bundle.class)
                        .condition("Synced")
                        .orElseThrow()
                        .getStatus())
                .isEqualTo("True");
    }

    @Test
    void aDeletedBundlesCertificatesStayInHistoryUntilItsTargetsAreGone() {
        harness.apply(Harness.configMap("roots", Harness.certificate("root")));
        harness.apply("{apiVersion: v1, kind: Namespace, metadata: {name: team, labels: {trust: given}}}");
        bundle(NONE, "given");
        harness.delete(BUNDLE);
        reconciler.settle();
        int events = harness.log.events().size();
        pass(Duration.ofHours(1));
        assertThat(changes()).noneMatch(change -> change.startsWith("DELETED"));
        assertThat(harness.log.events()).hasSize(events);

        String held = harness.read(BUNDLE, Bundle.class)
                .condition("Synced")
                .orElseThrow()
                .getMessage();
        String revision = held.replaceAll("(?s).*approve-prune=(\\S+).*", "$1");
        bundle(NONE + ", millrace.io/approve-prune: '" + revision + "'", "given");
        assertThat(harness.cluster.get(BUNDLE)).isEmpty();
        assertThat(harness.log.payloads(ObjectChanged.class))
                .map(change -> change.getAction() + " " + change.getObject().getKind())
                .endsWith("DELETED ConfigMap", "DELETED TrustedCertificate");
    }

    @Test
    void aBundleReadsItsPruneLimitAndNoOtherAnnotationOfAUnit() {
        harness.apply(Harness.configMap("roots", Harness.certificate("root")));
        bundle("millrace.io/depends-on: '?', millrace.io/drift: '?'", "given");
        harness.kubeEvents.clear();
        bundle("millrace.io/depends-on: '?', millrace.io/drift: '?'", "other");
        assertThat(harness.kubeEvents).singleElement().asString().startsWith("Synced");
        bundle("millrace.io/prune-limit: '?'", "other");
        assertThat(harness.kubeEvents).last().asString().contains("prune-limit: '?' is not");
    }

    private void bundle(String annotations, String label) {
        harness.apply(
                "{apiVersion: trust.cert-manager.io/v1alpha1, kind: Bundle, metadata: {name: trust, annotations: {%s}}, spec: {sources: [{configMap: {name: roots, key: value}}], target: {configMap: {key: ca.pem}, namespaceSelector: {matchLabels: {trust: %s}}}}}"
                        .formatted(annotations, label));
        reconciler.settle();
    }
}
