package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.TestBundle.inLine;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.events.UnitWarned;
import io.millrace.platform.resource.Bundle;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** A Bundle's own timer is ten minutes, so what happens here is the work of a watch. */
@OnRig
class BundleTest {
    private final TestCa one = TestCa.named("One");
    private final TestCa two = TestCa.named("Two");

    BundleTest() throws Exception {}

    @Test
    void everyKindOfSourceIsJoinedAsTrustManagerWould(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        String namespace = bundle.namespace("a", true);
        String other = bundle.namespace("b", false);
        TestCa three = TestCa.named("Three");
        TestCa four = TestCa.named("Four");
        TestCa five = TestCa.named("Five");
        String secret = bundle.source("Secret", "s", Map.of("ca.crt", two.pem(), "tls.key", two.key()));
        bundle.source("ConfigMap", "many", Map.of("a", three.pem(), "b", one.pem(), "README", "Ask the PKI team."));
        String messy = ("\uFEFF# Our CAs\n\n" + one.pem() + "\nsubject=CN=Four\n"
                        + four.pem().strip() + one.pem())
                .replace("\n", "\r\n");
        String sources = inLine(messy) + ", {secret: {name: " + secret
                + ", key: ca.crt}}, {configMap: {selector: {matchExpressions: [{key: for, operator: In, values: ["
                + bundle.name + "]}]}, includeAllKeys: true}}, {secret: {selector: {matchLabels: {extra: " + bundle.name
                + "}}, includeAllKeys: true}}";

        bundle.put(
                "", sources, "configMap: {key: ca.pem, metadata: {labels: {l: '1'}, annotations: {b: '2', a: '3'}}}");

        bundle.awaitSynced(
                "True Synced: Successfully synced Bundle to namespaces that match this label selector: trust="
                        + bundle.name);
        String pem = TestCa.joined(one, two, three, four);
        JsonNode target = bundle.get(bundle.target(namespace));
        assertThat(target.path("data")).isEqualTo(Json.tree(Map.of("ca.pem", pem)));
        assertThat(target.at("/metadata/labels"))
                .isEqualTo(Json.tree(Map.of("l", "1", "trust.cert-manager.io/bundle", bundle.name)));
        assertThat(target.at("/metadata/annotations"))
                .isEqualTo(Json.tree(Map.of(
                        "a",
                        "3",
                        "b",
                        "2",
                        "trust.cert-manager.io/hash",
                        Digests.of(pem + "a3b2l1").substring(7))));
        assertThat(Json.text(target, "/metadata/managedFields/0/manager")).isEqualTo("trust-manager");
        assertThat(target.at("/metadata/ownerReferences/0").toString())
                .contains(
                        "\"controller\":true",
                        "\"blockOwnerDeletion\":true",
                        Json.text(bundle.get(bundle.id()), "/metadata/uid"));
        assertThat(team.api.get(bundle.target(other))).isEmpty();
        eventually(() -> assertThat(bundle.kubeEvents()).containsExactly("Normal Synced"));

        bundle.apply(
                "{apiVersion: v1, kind: Secret, metadata: {namespace: cert-manager, name: %s-late, labels: {extra: %s}}, stringData: {x: %s}}"
                        .formatted(bundle.name, bundle.name, Json.write(five.pem())));
        bundle.awaitPem(namespace, one, two, three, four, five);
    }

    @Test
    void aChangedSourceReachesEachNamespaceAndTheLogNamesEachCertificate(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        String first = bundle.namespace("a", true);
        bundle.put(bundle.offer(one.pem()));
        bundle.awaitPem(first, one);
        String second = bundle.namespace("b", true);
        bundle.awaitPem(second, one);

        bundle.offer(two.pem());

        eventually(() ->
                assertThat(bundle.changes()).containsExactly("CREATED a", "CREATED b", "CONFIGURED a", "CONFIGURED b"));
        assertThat(List.of(bundle.pem(first), bundle.pem(second))).containsOnly(TestCa.joined(two));
        String old = "CN=One (SHA-256 " + one.fingerprint() + ", expires " + one.expiry() + ")";
        String next = "CN=Two (SHA-256 " + two.fingerprint() + ", expires " + two.expiry() + ")";
        assertThat(bundle.moves()).containsExactly("Added " + old, "Added " + next, "Removed " + old);
        ObjectChanged last = bundle.events(ObjectChanged.class).get(6);
        assertThat(last.getContentDigest()).isEqualTo(Digests.of(TestCa.joined(two)));
        assertThat(last.getFields())
                .map(FieldChange::getBefore, FieldChange::getAfter)
                .contains(tuple(Json.write(old), null), tuple(null, Json.write(next)));
        assertThat(bundle.events(RunStarted.class))
                .map(RunStarted::getTrigger, run -> run.getPlanned().size())
                .containsExactly(tuple("spec", 1), tuple("input", 1), tuple("revision", 2));
        String runId = last.getRunId();
        eventually(() -> assertThat(bundle.events(ReadinessChanged.class))
                .map(ReadinessChanged::getRunId, ReadinessChanged::getState)
                .contains(tuple(runId, Readiness.READY)));
        eventually(() -> assertThat(bundle.events(RunFinished.class).get(2).getMessage())
                .contains("Added " + next, "Removed " + old, bundle.target(first) + " configured"));
        assertThat(Launched.millrace(rig.folder, rig.sandbox.environment(), "audit", "at", "now", "--objects")
                        .output())
                .contains(
                        "TrustedCertificate/" + two.fingerprint().substring(0, 32),
                        bundle.target(second).toString())
                .doesNotContain(one.fingerprint().substring(0, 32));
    }

    @Test
    void anEditedOrDeletedTargetIsMendedAndAFightIsSlowedDown(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        String namespace = bundle.namespace("a", true);
        bundle.put(inLine(one.pem()));
        bundle.awaitSynced("True");

        bundle.edit(
                bundle.target(namespace),
                "{data: {ca.pem: " + Json.write(one.pem() + two.pem() + two.key()) + ", theirs: kept}}");

        eventually(() -> assertThat(bundle.changes()).containsExactly("CREATED a", "DRIFT_CORRECTED a"));
        assertThat(bundle.get(bundle.target(namespace)).path("data"))
                .isEqualTo(Json.tree(Map.of("ca.pem", TestCa.joined(one), "theirs", "kept")));
        assertThat(bundle.events(ObjectChanged.class).get(2).toString())
                .contains("kubectl-edit", two.fingerprint())
                .doesNotContain("-----");

        for (int corrections = 2; corrections <= 5; corrections++) {
            int changes = corrections + 1;
            bundle.delete(bundle.target(namespace));
            eventually(() -> assertThat(bundle.changes()).hasSize(changes).endsWith("DRIFT_CORRECTED a"));
        }
        assertThat(bundle.pem(namespace)).isEqualTo(TestCa.joined(one));
        bundle.delete(bundle.target(namespace));
        eventually(() -> assertThat(bundle.changes()).hasSize(7).endsWith("DRIFT_SEEN a"));
        bundle.delete(bundle.id());
    }

    @Test
    void onlyTheBundlesOwnKeysAreEverRemoved(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        String plain = bundle.namespace("a", true);
        String shared = bundle.namespace("b", true);
        String last = bundle.namespace("c", true);
        String stranger = bundle.namespace("d", false);
        String map =
                "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s, labels: {%s}}, data: {theirs: x}}";
        bundle.apply(map.formatted(shared, bundle.name, ""));
        bundle.apply(map.formatted(stranger, bundle.name, "trust.cert-manager.io/bundle: " + bundle.name));
        JsonNode untouched = bundle.get(bundle.target(stranger));
        bundle.put("", inLine(one.pem()), "configMap: {key: old.pem}, additionalFormats: {jks: {key: old.jks}}");
        bundle.awaitSynced("True");

        bundle.put(inLine(one.pem()));
        bundle.awaitSynced("True");
        assertThat(bundle.get(bundle.target(plain)).path("data").propertyNames())
                .containsOnly("ca.pem");
        assertThat(bundle.get(bundle.target(plain)).path("binaryData")).isEmpty();
        assertThat(bundle.get(bundle.target(shared)).path("data").propertyNames())
                .containsOnly("ca.pem", "theirs");

        bundle.namespace("a", false);
        bundle.namespace("b", false);
        bundle.awaitGone(bundle.target(plain));
        eventually(() -> assertThat(bundle.changes()).endsWith("DELETED a", "CONFIGURED b", "ORPHANED b"));
        assertThat(bundle.get(bundle.target(shared)).path("metadata").propertyNames())
                .doesNotContain("labels", "annotations", "ownerReferences");
        bundle.namespace("b", true);
        bundle.awaitPem(shared, one);

        // Whoever applies an exported target becomes a second manager of its label and owner reference.
        JsonNode marks = bundle.get(bundle.target(shared)).path("metadata");
        bundle.apply(
                "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s, labels: %s, ownerReferences: %s}, data: {theirs: x}}"
                        .formatted(shared, bundle.name, marks.path("labels"), marks.path("ownerReferences")));

        bundle.delete(bundle.id());
        bundle.awaitGone(bundle.id());
        assertThat(team.api.get(bundle.target(last))).isEmpty();
        assertThat(bundle.get(bundle.target(shared)).path("data")).hasToString("{\"theirs\":\"x\"}");
        assertThat(bundle.get(bundle.target(shared)).path("metadata").propertyNames())
                .doesNotContain("labels", "annotations", "ownerReferences");
        assertThat(bundle.get(bundle.target(stranger))).isEqualTo(untouched);
        eventually(() -> assertThat(bundle.events(UnitChanged.class))
                .map(UnitChanged::getChange)
                .containsExactly(UnitChange.CREATED, UnitChange.SPEC_EDITED, UnitChange.DELETED));
        assertThat(bundle.events(RunFinished.class))
                .map(RunFinished::getTrigger, RunFinished::getOutcome)
                .endsWith(tuple("deletion", Outcome.APPLIED));
        assertThat(bundle.moves()).last().asString().startsWith("Removed CN=One");
    }

    @Test
    void aBundleThatIsDeletedWithoutItsDependentsLeavesThem(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        String namespace = bundle.namespace("a", true);
        bundle.put(inLine(one.pem()));
        bundle.awaitSynced("True");

        rig.sandbox
                .cluster()
                .client()
                .resources(Bundle.class)
                .withName(bundle.name)
                .withPropagationPolicy(io.fabric8.kubernetes.api.model.DeletionPropagation.ORPHAN)
                .delete();

        eventually(() -> assertThat(bundle.changes()).containsExactly("CREATED a", "ORPHANED a"));
        assertThat(bundle.pem(namespace)).isEqualTo(TestCa.joined(one));
    }

    @Test
    @Alone
    void aTerminatingNamespaceIsSkippedAndOneThatRefusesStopsNoOther(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        String locked = bundle.namespace("a", true);
        String ending = bundle.namespace("b", true);
        String open = bundle.namespace("c", true);
        bundle.apply("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, immutable: true}"
                .formatted(locked, bundle.name));
        bundle.delete(ObjectId.of("v1", "Namespace", "", ending));

        bundle.put(inLine(one.pem()));

        bundle.awaitSynced("False SyncConfigMapTargetFailed", "to namespace \"" + locked + "\"", "immutable");
        assertThat(bundle.pem(open)).isEqualTo(TestCa.joined(one));
        // The first retry comes after a second.
        await().during(Duration.ofMillis(1500))
                .until(() -> bundle.events(RunStarted.class).size() == 1);
        assertThat(bundle.events(RunStarted.class).get(0).getPlanned())
                .map(write -> write.getObject().getNamespace())
                .containsExactly(locked, open);
        bundle.delete(bundle.target(locked));
        bundle.awaitSynced("True");
        assertThat(bundle.pem(locked)).isEqualTo(TestCa.joined(one));

        bundle.edit(bundle.target(locked), "{data: {theirs: x}, immutable: true}");
        bundle.namespace("a", false);
        bundle.awaitSynced("False SyncConfigMapTargetFailed", "to namespace \"" + locked + "\"", "immutable");
        // The retries come after one second and two more. A late hint may add a run.
        int runs = bundle.events(RunStarted.class).size();
        await().during(Duration.ofSeconds(2))
                .atMost(Duration.ofSeconds(10))
                .until(() -> bundle.events(RunStarted.class).size() <= runs + 4);
        bundle.delete(bundle.target(locked));
        bundle.awaitSynced("True");
    }

    @Test
    void aCertificateNearItsExpiryAlertsOnceAndOnlyInTheTrustNamespace(Rig rig, Team team, Team outsider)
            throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        bundle.alert(team);
        outsider.apply(
                "{apiVersion: notification.toolkit.fluxcd.io/v1beta3, kind: Alert, metadata: {name: all}, spec: {providerRef: {name: hook}, eventSources: [{kind: Bundle, name: '*'}]}}");
        TestCa soon = TestCa.of("Soon", Duration.ofDays(3), true);
        TestCa later = TestCa.of("Later", Duration.ofDays(30).plusSeconds(3), true);

        bundle.put(inLine(one.pem() + soon.pem() + later.pem()));

        eventually(() -> assertThat(team.alerts("CertificateExpiring"))
                .hasSize(2)
                .anyMatch(text -> text.contains("CN=Soon (SHA-256 " + soon.fingerprint()))
                .anyMatch(text -> text.contains("CN=Later")));
        bundle.namespace("a", true);
        eventually(() -> assertThat(team.alerts("Synced")).anyMatch(text -> text.contains(" created")));
        eventually(() -> assertThat(bundle.events(UnitWarned.class)).hasSize(2));
        assertThat(outsider.inbox.received()).isEmpty();
    }

    @Test
    void aKustomizationWaitsForABundle(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        String revision = team.git.write("a.yaml", Team.configMap("a", "1")).commit("First");
        team.source();
        team.unit("app", "millrace.io/depends-on: Bundle/" + bundle.name, "");
        team.awaitFailure("Kustomization", "app", "DependencyNotReady", bundle.name, "not found");
        bundle.put(bundle.offer("# Soon\n"));
        bundle.awaitSynced("False SourceNotFound");
        team.awaitFailure("Kustomization", "app", "DependencyNotReady", bundle.name, "is not ready");
        assertThat(team.find("ConfigMap", "a")).isEmpty();

        bundle.offer(one.pem());

        team.awaitReady("app", revision);
    }
}
