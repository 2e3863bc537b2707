package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static io.millrace.e2e.TestBundle.inLine;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Digests;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** What other programs make of a Bundle's targets. */
@OnRig
@Slow
class BundleFormatsTest {
    private final TestCa one = TestCa.named("One");
    private final TestCa two = TestCa.named("Two");

    BundleFormatsTest() throws Exception {}

    @Test
    void opensslAndKeytoolReadEachFormat(Rig rig, Team team, @TempDir Path folder) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        String namespace = bundle.namespace("a", true);
        Path openssl = Launched.install(Program.of("openssl", "openssl=4.0.1"));
        Map<String, String> ciphers =
                Map.of("", "Data", "LegacyRC2", "RC2", "LegacyDES", "TripleDES", "Modern2023", "AES-256-CBC");
        for (Map.Entry<String, String> profile : ciphers.entrySet()) {
            String password = profile.getKey().isEmpty() ? "" : "s3cret";
            bundle.put(
                    "",
                    inLine(one.pem() + two.pem()),
                    "configMap: {key: ca.pem}, additionalFormats: {jks: {key: ca.jks}, pkcs12: {key: ca.p12"
                            + (password.isEmpty() ? "" : ", password: s3cret, profile: " + profile.getKey()) + "}}");
            bundle.awaitSynced("True");
            JsonNode target = bundle.get(bundle.target(namespace));
            for (String key : List.of("ca.jks", "ca.p12")) {
                Files.write(
                        folder.resolve(key),
                        Base64.getDecoder()
                                .decode(target.path("binaryData").path(key).asString()));
            }
            try (Launched read = new Launched(
                    folder,
                    Map.of(),
                    List.of(
                            openssl.toString(),
                            "pkcs12",
                            "-legacy",
                            "-info",
                            "-in",
                            "ca.p12",
                            "-passin",
                            "pass:" + password))) {
                assertThat(read.output()).contains(one.pem(), two.pem());
                assertThat(read.err()).contains(profile.getValue());
            }
            assertListed(folder, "ca.p12", password);
            assertThat(target.at("/metadata/annotations")
                            .path("trust.cert-manager.io/hash")
                            .asString())
                    .isEqualTo(Digests.of(TestCa.joined(one, two) + "changeit" + password + profile.getKey())
                            .substring(7));
        }
        assertListed(folder, "ca.jks", "changeit");
        Files.writeString(folder.resolve("ca.pem"), bundle.pem(namespace));
        Files.writeString(folder.resolve("two.pem"), two.pem());
        assertThat(Child.run(
                        openssl,
                        folder,
                        Map.of(),
                        "verify",
                        "-no-CApath",
                        "-no-CAstore",
                        "-CAfile",
                        "ca.pem",
                        "two.pem"))
                .contains("two.pem: OK");

        bundle.edit(bundle.target(namespace), "{metadata: {labels: {harmless: 'yes'}}}");
        bundle.namespace("b", true);
        eventually(() -> assertThat(bundle.changes())
                .containsExactly("CREATED a", "CONFIGURED a", "CONFIGURED a", "CONFIGURED a", "CREATED b"));
        bundle.edit(bundle.target(namespace), "{binaryData: {ca.p12: AAAA}}");
        eventually(() -> assertThat(bundle.changes()).endsWith("DRIFT_CORRECTED a"));
    }

    private void assertListed(Path folder, String store, String password) throws Exception {
        Path keytool = Path.of(System.getProperty("java.home"), "bin", "keytool");
        assertThat(Child.run(
                        keytool,
                        folder,
                        Map.of(),
                        "-J-Duser.language=en",
                        "-list",
                        "-keystore",
                        store,
                        "-storepass",
                        password))
                .contains(
                        "2 entries",
                        "trustedCertEntry",
                        one.fingerprint().substring(0, 8) + "|cn=one",
                        two.fingerprint().substring(0, 8) + "|cn=two");
    }
}
