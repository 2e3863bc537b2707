package io.millrace.sourcewatcher.oci;

import static io.millrace.sourcewatcher.oci.PrivateSigstore.json;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.http.Http;
import io.millrace.platform.resource.OCIRepository;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.origins.DockerRegistry;
import io.millrace.sourcewatcher.FetchFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.util.Map;
import java.util.UUID;
import okhttp3.HttpUrl;
import okhttp3.OkHttpClient;
import okhttp3.RequestBody;
import okhttp3.Response;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Keyless signatures in both of cosign's forms, in Debian's registry. */
class KeylessTest {
    private static final String MANIFEST = "application/vnd.oci.image.manifest.v1+json";
    private static final String ROOT = "trustedRootSecretRef: {name: root}, ";

    @AutoClose
    private static DockerRegistry registry;

    @AutoClose
    private final FetchFixture fixture = new FetchFixture();

    private final String name = "app-" + UUID.randomUUID();
    private PrivateSigstore sigstore;
    private String digest;

    @BeforeAll
    static void start(@TempDir Path folder) throws Exception {
        registry = new DockerRegistry(FetchFixture.TOOLBOX, folder.resolve("registry"), "");
    }

    @BeforeEach
    void push() throws Exception {
        sigstore = new PrivateSigstore();
        fixture.secrets.put("root", Map.of("trusted_root.json", sigstore.trustedRoot()));
        Path files = Files.createDirectories(fixture.folder.resolve("files"));
        Files.writeString(files.resolve("a.yaml"), "signed");
        digest = registry.push(name + ":latest", files, "--revision=1");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyTheNamedIdentityOfTheTrustedRootCounts(boolean bundle) throws Exception {
        assertThat(fixture.failure(source(ROOT)))
                .startsWith("VerificationError")
                .contains("no matching signatures");
        sign(bundle, digest);
        assertThat(fixture.failure(source(ROOT + identity("example", "/other/"))))
                .contains("no entry of matchOIDCIdentity", PrivateSigstore.SUBJECT);
        assertThat(fixture.failure(source(ROOT + identity("^https://other", ".*"))))
                .contains("no entry of matchOIDCIdentity");
        assertThat(fixture.failure(source(ROOT + identity("(", ".*")))).contains("spec.verify.matchOIDCIdentity");
        fixture.secrets.put("stranger", Map.of("trusted_root.json", new PrivateSigstore().trustedRoot()));
        assertThat(fixture.failure(source("trustedRootSecretRef: {name: stranger}")))
                .contains("not verifiable against CAs");
        fixture.secrets.put("empty", Map.of());
        assertThat(fixture.failure(source("trustedRootSecretRef: {name: empty}")))
                .contains("VerificationError");

        OCIRepository source = source(ROOT + "matchOIDCIdentity: [{issuer: other, subject: other}, {issuer: '^"
                + PrivateSigstore.ISSUER + "$', subject: /team/app/}]");
        fixture.stored(source);
        assertThat(fixture.condition(source, "SourceVerified"))
                .isEqualTo("True Succeeded: verified signature of revision latest@" + digest);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aSignatureOfAnotherArtifactOrFromAfterItsCertificateIsRefused(boolean bundle) throws Exception {
        sign(bundle, Digests.of("another"));
        assertThat(fixture.failure(source(ROOT))).contains("of another artifact");
        sigstore.logged = sigstore.logged.plus(Duration.ofDays(1));
        sign(bundle, digest);
        assertThat(fixture.failure(source(ROOT))).contains("when its certificate was not valid");
    }

    @Test
    void withNoSecretTheRootComesFromTheTufRepository() throws Exception {
        sign(true, digest);
        assertThat(fixture.failure(source(""))).contains("cannot get the trusted root", "trustedRootSecretRef");
        Map<String, String> files = sigstore.tufFiles();
        String url = fixture.serve(exchange -> {
            String file = files.get(exchange.getRequestURI().getPath());
            FetchFixture.answer(exchange, file == null ? 404 : 200, requireNonNullElse(file, ""));
        });
        fixture.roots = new TrustedRoots(
                HttpUrl.get(url), () -> files.get("/1.root.json"), fixture.folder.resolve("mirror"), Clock.systemUTC());
        assertThat(fixture.stored(source("")).revision()).isEqualTo("latest@" + digest);
    }

    /** Stores a signature of {@code subject} where that of the artifact is looked for. */
    private void sign(boolean bundle, String subject) throws Exception {
        String content = bundle
                ? sigstore.bundle(subject, Signers.SIGNATURE)
                : json("{'critical': {'image': {'docker-manifest-digest': '%s'}}}", subject);
        String manifest = json(
                "{'schemaVersion': 2, 'mediaType': '%s', 'config': %s, 'layers': [%s]}",
                MANIFEST,
                upload("{}", "application/vnd.oci.empty.v1+json", Map.of()),
                bundle
                        ? upload(content, "application/vnd.dev.sigstore.bundle.v0.3+json", Map.of())
                        : upload(
                                content,
                                "application/vnd.dev.cosign.simplesigning.v1+json",
                                sigstore.annotations(content.getBytes(UTF_8))));
        String tag = "/v2/" + name + "/manifests/" + digest.replace(':', '-');
        send("PUT", tag + (bundle ? ".bundle" : ".sig"), MANIFEST, manifest);
        if (bundle) {
            String index = "application/vnd.oci.image.index.v1+json";
            send(
                    "PUT",
                    tag,
                    index,
                    json(
                            "{'schemaVersion': 2, 'mediaType': '%s', 'manifests': [%s]}",
                            index, descriptor(manifest, MANIFEST, Map.of())));
        }
    }

    private String upload(String content, String type, Map<String, String> annotations) throws Exception {
        send(
                "PUT",
                send("POST", "/v2/" + name + "/blobs/uploads/", "text/plain", "") + "&digest=" + Digests.of(content),
                "application/octet-stream",
                content);
        return descriptor(content, type, annotations);
    }

    private static String descriptor(String content, String type, Map<String, String> annotations) {
        return Json.write(Map.of(
                "mediaType",
                type,
                "digest",
                Digests.of(content),
                "size",
                content.getBytes(UTF_8).length,
                "annotations",
                annotations));
    }

    /** Returns where the answer points. */
    private static String send(String method, String link, String type, String body) throws IOException {
        try (Response answer = Http.successful(new OkHttpClient()
                .newCall(Http.request(HttpUrl.get("http://" + registry.host()).resolve(link), "")
                        .header("Content-Type", type)
                        .method(method, RequestBody.create(body.getBytes(UTF_8)))
                        .build())
                .execute())) {
            return answer.header("Location");
        }
    }

    private static String identity(String issuer, String subject) {
        return "matchOIDCIdentity: [{issuer: '" + issuer + "', subject: '" + subject + "'}]";
    }

    private OCIRepository source(String verify) throws Exception {
        return fixture.put(
                OCIRepository.class,
                "app",
                "url: 'oci://" + registry.host() + "/" + name + "', verify: {provider: cosign, " + verify + "}");
    }
}
