package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.TestBundle.inLine;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunFinished;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** What needs other flags, a new process or a fault. Each test leaves the rig as it found it. */
@OnRig
@Alone
class BundleRestartTest {
    @Test
    void aGraceOutlastsARestartAndFlagsAllowSecretsDefaultsAndFilters(Rig rig, Team team, @TempDir Path folder)
            throws Exception {
        TestCa old = TestCa.named("Old");
        TestCa next = TestCa.named("Next");
        TestCa latest = TestCa.named("Latest");
        TestCa rogue = TestCa.named("Rogue");
        TestCa known = TestCa.named("Public");
        TestBundle rotating = new TestBundle(rig, team);
        String first = rotating.namespace("a", true);
        String quiet = rotating.namespace("b", true);
        String source = rotating.offer(old.pem());
        rotating.put("millrace.io/rotation-grace: 24h", source, "configMap: {key: ca.pem}");
        rotating.awaitSynced("True");
        rotating.offer(next.pem());
        eventually(() -> assertThat(rotating.events(RunFinished.class)).hasSize(2));
        assertThat(rotating.pem(quiet)).isEqualTo(TestCa.joined(old, next));

        TestBundle flagged = new TestBundle(rig, team, "2");
        String namespace = flagged.namespace("a", true);
        TestCa expired = TestCa.of("Expired", Duration.ofDays(-1), true);
        TestCa leaf = TestCa.of("Leaf", Duration.ofDays(900), false);
        String mixed = inLine(old.pem() + expired.pem() + leaf.pem());
        flagged.put(mixed);
        flagged.awaitPem(namespace, old, expired, leaf);
        Path defaults = Files.writeString(
                folder.resolve("package.json"),
                Json.write(Map.of("name", "debian", "version", "12", "bundle", known.pem())));

        TestBundle heir = new TestBundle(rig, team, "3");

        rig.process("reconciler").terminate();
        try {
            rotating.offer(latest.pem());
            rotating.edit(rotating.target(first), "{data: {ca.pem: " + Json.write(rogue.pem()) + "}}");
            flagged.put(
                    "",
                    mixed + ", {useDefaultCAs: true}",
                    "secret: {key: ca.pem}, additionalFormats: {jks: {key: ca.jks}}");
            JsonNode inherited = asTrustManagerWouldLeaveIt(team, heir, old);
            rig.start(
                    "reconciler",
                    "--secret-targets-enabled",
                    "--filter-expired-certificates",
                    "--filter-non-ca-certs",
                    "--default-package-location=" + defaults);

            rotating.awaitPem(first, old, next, latest);
            rotating.awaitPem(rotating.namespace("c", true), old, next, latest);
            rotating.put("millrace.io/rotation-grace: 2s", source, "configMap: {key: ca.pem}");
            rotating.awaitPem(quiet, latest);
            eventually(() -> assertThat(rotating.moves())
                    .map(text -> text.replaceFirst(" \\(.*", ""))
                    .containsExactlyInAnyOrder(
                            "Added CN=Old",
                            "Added CN=Next",
                            "Keeping CN=Old",
                            "Added CN=Latest",
                            "Keeping CN=Next",
                            "Removed CN=Old",
                            "Removed CN=Next"));

            heir.awaitSynced("True");
            assertThat(heir.get(ObjectId.of(inherited))).isEqualTo(inherited);
            eventually(() -> assertThat(heir.changes()).containsExactly("ADOPTED a"));

            flagged.awaitSynced("True");
            ObjectId secret = ObjectId.of("v1", "Secret", namespace, flagged.name);
            assertThat(flagged.get(secret).path("data").propertyNames()).containsOnly("ca.pem", "ca.jks");
            assertThat(new String(Base64.getDecoder().decode(Json.text(flagged.get(secret), "/data/ca.pem")), UTF_8))
                    .isEqualTo(TestCa.joined(old, known));
            assertThat(team.api.get(flagged.target(namespace))).isEmpty();
            assertThat(Json.text(flagged.get(flagged.id()), "/status/defaultCAVersion"))
                    .isEqualTo("debian-12-" + Digests.of(known.pem()).substring(7, 23));
            assertThat(flagged.moves())
                    .anyMatch(text -> text.startsWith("Removed CN=Expired"))
                    .anyMatch(text -> text.startsWith("Removed CN=Leaf"));
            flagged.delete(secret);
            eventually(() -> assertThat(flagged.changes()).endsWith("DRIFT_CORRECTED a"));
            flagged.delete(flagged.id());
            flagged.awaitGone(secret);
        } finally {
            rig.restart("reconciler");
        }

        int changes = rotating.changes().size();
        eventually(() -> assertThat(rotating.events(RunFinished.class))
                .map(RunFinished::getTrigger, RunFinished::getOutcome)
                .endsWith(tuple("takeover", Outcome.UNCHANGED)));
        assertThat(rotating.changes()).hasSize(changes).doesNotContain("ADOPTED b");
    }

    @Test
    void aRunThatKafkaDoesNotAcknowledgeWritesNothingAndTheNextGivesABaseline(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        TestCa ca = TestCa.named("One");
        bundle.namespace("a", true);
        bundle.put(inLine(ca.pem()));
        bundle.awaitSynced("True");
        String namespace;

        OutageTest.limitApplies(rig, 100);
        try {
            namespace = bundle.namespace("b", true);
            eventually(() -> assertThat(bundle.get(bundle.id()).toString()).contains("OPEN"));
            await().during(Duration.ofSeconds(1))
                    .until(() -> team.api.get(bundle.target(namespace)).isEmpty());
        } finally {
            OutageTest.limitApplies(rig, 1 << 20);
        }

        eventually(() -> assertThat(bundle.events(RunFinished.class))
                .map(RunFinished::getOutcome)
                .containsExactly(Outcome.APPLIED, Outcome.INTERRUPTED, Outcome.APPLIED));
        assertThat(bundle.changes()).containsExactly("CREATED a", "ADOPTED a", "CREATED b");
        assertThat(bundle.moves()).last().asString().startsWith("Trusting CN=One");
    }

    @Test
    void aNewLogHearsOfEachCertificateAndTarget(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        ObjectId target = bundle.target(bundle.namespace("a", true));
        bundle.put(inLine(TestCa.named("One").pem()));
        bundle.awaitSynced("True");
        JsonNode live = bundle.get(target);

        rig.wipeKafka();

        eventually(() -> assertThat(bundle.events(ReadinessChanged.class))
                .map(ReadinessChanged::getState)
                .contains(Readiness.READY));
        eventually(() -> assertThat(bundle.changes()).containsExactly("ADOPTED a"));
        assertThat(bundle.moves()).singleElement().asString().startsWith("Trusting CN=One");
        assertThat(bundle.get(target)).isEqualTo(live);
        rig.awaitReady();
    }

    /** Makes a Bundle and its target, and returns the target. */
    private static JsonNode asTrustManagerWouldLeaveIt(Team team, TestBundle bundle, TestCa ca) throws Exception {
        bundle.put(inLine(ca.pem()));
        String target = """
{"apiVersion": "v1", "kind": "ConfigMap", "data": {"ca.pem": %s},
 "metadata": {"namespace": "%s", "name": "NAME", "labels": {"trust.cert-manager.io/bundle": "NAME"},
   "annotations": {"trust.cert-manager.io/hash": "%s"},
   "ownerReferences": [{"apiVersion": "trust.cert-manager.io/v1alpha1", "kind": "Bundle", "name": "NAME",
     "uid": "%s", "controller": true, "blockOwnerDeletion": true}]}}
""".replace("NAME", bundle.name).formatted(
                Json.write(TestCa.joined(ca)),
                bundle.namespace("a", true),
                Digests.of(TestCa.joined(ca)).substring(7),
                Json.text(bundle.get(bundle.id()), "/metadata/uid"));
        return team.api.apply(Json.parse(target), "trust-manager");
    }
}
