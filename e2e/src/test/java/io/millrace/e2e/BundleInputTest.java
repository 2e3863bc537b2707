package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.TestBundle.inLine;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.Map;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Sources and specs that a Bundle refuses. */
@OnRig
@Slow
class BundleInputTest {
    private final TestCa one = TestCa.named("One");
    private final TestCa two = TestCa.named("Two");

    BundleInputTest() throws Exception {}

    @Test
    void aBadSourceIsNamedAndLeavesTheTargetsAsTheyAre(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        String namespace = bundle.namespace("a", true);
        bundle.alert(team);
        String good = bundle.offer(one.pem());
        String origin = "ConfigMap cert-manager/" + bundle.name + "-cas";
        bundle.put(good);
        bundle.awaitSynced("True");
        JsonNode target = bundle.get(bundle.target(namespace));

        bundle.offer(two.pem() + two.key());
        bundle.awaitSynced("False SourceBuildError", origin + " at key \"ca.crt\"", "found 'PRIVATE KEY'");
        eventually(() -> assertThat(team.alerts("SourceBuildError"))
                .singleElement()
                .asString()
                .contains(origin));
        bundle.offer(two.pem() + one.pem().substring(0, 200));
        bundle.awaitSynced("False SourceBuildError", origin, "no END line");
        bundle.source("ConfigMap", "cas", Map.of("other", two.pem()));
        bundle.awaitSynced("False SourceNotFound", "no data found in " + origin);
        bundle.delete(ObjectId.of("v1", "ConfigMap", TestBundle.TRUST, bundle.name + "-cas"));
        bundle.awaitSynced("False SourceNotFound", origin + ": not found");
        bundle.apply(
                "{apiVersion: v1, kind: Secret, type: kubernetes.io/tls, metadata: {namespace: cert-manager, name: %s-tls}, stringData: {tls.crt: %s, tls.key: %s}}"
                        .formatted(bundle.name, Json.write(two.pem()), Json.write(two.key())));
        bundle.put("{secret: {name: " + bundle.name + "-tls, includeAllKeys: true}}");
        bundle.awaitSynced(
                "False SourceBuildError", "not supported for TLS Secrets such as cert-manager/" + bundle.name);
        bundle.put("{secret: {name: " + bundle.name + "-tls, key: tls.key}}");
        bundle.awaitSynced("False SourceBuildError", "Secret cert-manager/" + bundle.name + "-tls at key \"tls.key\"");
        bundle.put("{configMap: {selector: {matchLabels: {none: such}}, key: a}}");
        bundle.awaitSynced("False SourceNotFound", "couldn't find any valid certificates", "none=such");
        bundle.put("{useDefaultCAs: true}");
        bundle.awaitSynced("False SourceNotFound", "--default-package-location");
        bundle.put("", inLine(two.pem()), "secret: {key: ca.pem}");
        bundle.awaitSynced("False SecretTargetsDisabled");
        bundle.put("millrace.io/rotation-grace: 1 day", inLine(two.pem()), "configMap: {key: ca.pem}");
        bundle.awaitSynced("False InvalidAnnotation", "'1 day'");

        assertThat(bundle.get(bundle.target(namespace))).isEqualTo(target);
        assertThat(rig.log() + rig.process("reconciler").err())
                .doesNotContain(two.key().lines().toList().get(2));
        eventually(() -> assertThat(bundle.kubeEvents())
                .contains("Warning SourceBuildError", "Warning SourceNotFound", "Warning SecretTargetsDisabled"));
        bundle.put(inLine(two.pem()));
        bundle.awaitPem(namespace, two);
        eventually(() -> assertThat(team.alerts("ReconciliationSucceeded")).hasSizeGreaterThan(1));
    }

    @Test
    void anUnknownFieldAndASourceThatIsTheTargetAreRefused(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        bundle.put("", inLine(one.pem()), "configMap: {key: ca.pem, keys: [a]}");
        bundle.awaitSynced("False Unsupported", "spec.target.configMap.keys");

        String map =
                "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: cert-manager, name: %s}, data: {ca.pem: %s}}";
        bundle.apply(map.formatted(bundle.name, Json.write(one.pem())));
        bundle.put(
                "",
                "{configMap: {name: " + bundle.name + ", key: ca.pem}}",
                "configMap: {key: ca.pem}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: cert-manager}}");
        bundle.awaitSynced("False SourceBuildError", "cannot define the same source as target");
        assertThat(bundle.pem(TestBundle.TRUST)).isEqualTo(one.pem());

        String all = "{configMap: {name: " + bundle.name + ", includeAllKeys: true}}";
        String here =
                "configMap: {key: %s}, namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: cert-manager}}";
        bundle.put("", all + ", " + inLine(two.pem()), here.formatted("old.pem"));
        bundle.awaitSynced("True");
        bundle.put("", all + ", " + inLine(two.pem()), here.formatted("ca.pem"));
        bundle.awaitSynced("False SourceBuildError", "cannot define the same source as target");
        bundle.put(
                "",
                all + ", " + inLine(two.pem()),
                here.formatted("old.pem") + ", additionalFormats: {jks: {key: ca.pem}}");
        bundle.awaitSynced("False SourceBuildError", "cannot define the same source as target");
        bundle.put("", all, here.formatted("new.pem"));
        bundle.awaitSynced("True");
        assertThat(bundle.get(bundle.target(TestBundle.TRUST)).path("data"))
                .isEqualTo(Json.tree(Map.of("ca.pem", one.pem(), "new.pem", TestCa.joined(one))));
    }
}
