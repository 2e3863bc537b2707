package io.millrace.sourcewatcher.oci;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpHandler;
import io.millrace.platform.resource.OCIRepository;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.SelfSigned;
import io.millrace.sandbox.origins.DockerRegistry;
import io.millrace.sourcewatcher.FetchFixture;
import io.millrace.sourcewatcher.ReverseProxy;
import io.millrace.sourcewatcher.Signer;
import io.millrace.sourcewatcher.decide.FetchResult;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The fetcher against Debian's registry, which the flux CLI fills and cosign signs. */
class OciFetcherTest {
    @AutoClose
    private static DockerRegistry registry;

    private static String first;
    private static String second;

    @AutoClose
    private final FetchFixture fixture = new FetchFixture();

    private final List<String> requests = new CopyOnWriteArrayList<>();

    @BeforeAll
    static void fill(@TempDir Path folder) throws Exception {
        registry = new DockerRegistry(FetchFixture.TOOLBOX, folder.resolve("registry"), "");
        Path files = Files.createDirectories(folder.resolve("files"));
        Files.writeString(files.resolve("notes.md"), "");
        Files.writeString(files.resolve("a.yaml"), "one");
        first = registry.push("team/app:1.0.0", files, "--revision=main@sha1:1", "--annotations=only=first");
        Files.writeString(files.resolve("a.yaml"), "two");
        second = registry.push("team/app:1.1.0-rc.1", files, "--revision=main@sha1:2", "--reproducible");
        registry.push("team/app:latest", files, "--revision=main@sha1:2", "--reproducible");
    }

    @Test
    void eachKindOfRefGivesFluxsRevision() throws Exception {
        for (Map.Entry<String, String> ref : Map.of(
                        "",
                        "latest@" + second,
                        "tag: 1.0.0",
                        "1.0.0@" + first,
                        "semver: '1.x', tag: latest",
                        "1.0.0@" + first,
                        "semver: '>=1.0.0-0'",
                        "1.1.0-rc.1@" + second,
                        "semver: '>=1.0.0-0', semverFilter: '^1\\.0'",
                        "1.0.0@" + first,
                        "digest: '" + first + "', semver: '9'",
                        first)
                .entrySet()) {
            assertThat(fixture.stored(source("ref: {" + ref.getKey() + "}")).revision())
                    .as(ref.getKey())
                    .isEqualTo(ref.getValue());
        }
        assertThat(fixture.failure(source("ref: {tag: none}")))
                .startsWith("OCIArtifactPullFailed")
                .contains("404", "manifest unknown");
        assertThat(fixture.failure(source("ref: {tag: ../../x}"))).contains("not a valid tag");
        assertThat(fixture.failure(source("url: 'oci://" + registry.host() + "/team/app:1.0.0'")))
                .startsWith("stalled URLInvalid");
    }

    @Test
    void aLayerIsExtractedOrCopiedAndTheAnnotationsAreThoseOfItsManifest() throws Exception {
        OCIRepository source = source("ref: {tag: 1.0.0}, ignore: '*.md'");
        assertThat(fixture.files(source)).isEqualTo(Map.of("a.yaml", "one"));
        assertThat(fixture.status(source).at("/artifact/metadata").toString()).contains("main@sha1:1", "\"only\"");

        String copy = "layerSelector: {mediaType: application/vnd.cncf.flux.content.v1.tar+gzip, operation: copy}";
        FetchResult.Stored copied = fixture.stored(source(copy));
        assertThat(fixture.file(copied)).hasSameBinaryContentAs(registry.fileOf(layerOf(second)));
        assertThat(copied.archive().path()).isEqualTo("ocirepository/shop/app/" + second + ".tar.gz");
        assertThat(fixture.status(source).at("/artifact/metadata").toString())
                .contains("main@sha1:2")
                .doesNotContain("\"only\"");

        fixture.loseStore();
        assertThat(fixture.fetch(source(copy + ", ref: {tag: 1.0.0}, suspend: true"))
                        .restored())
                .map(FetchResult.ArtifactFile::digest)
                .contains(copied.archive().digest());
        assertThat(fixture.failure(source("layerSelector: {mediaType: text/plain}")))
                .contains("failed to find layer with media type 'text/plain'");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/manifests/sha256", "/blobs/"})
    void contentWithAnotherDigestIsRefused(String forged) throws Exception {
        String front = front(exchange -> {
            if (exchange.getRequestURI().getPath().contains(forged)) {
                FetchFixture.answer(exchange, 200, "{}");
            } else {
                forward(exchange);
            }
        });

        assertThat(fixture.failure(source(front))).contains("the content's digest is " + Digests.of("{}"));
    }

    @Test
    void aTokenComesFromThePullSecretAndFollowsNoRedirectOrLink() throws Exception {
        List<String> elsewhere = new CopyOnWriteArrayList<>();
        String storage = fixture.serve(exchange -> {
            elsewhere.add(String.valueOf(exchange.getRequestHeaders().getFirst("Authorization")));
            if (exchange.getRequestURI().getPath().equals("/last")) {
                FetchFixture.answer(exchange, 200, "{\"tags\": [\"1.0.0\"]}");
            } else {
                forward(exchange);
            }
        });
        String front = front(exchange -> {
            String path = exchange.getRequestURI().toString();
            String given = exchange.getRequestHeaders().getFirst("Authorization");
            if (path.startsWith("/token")) {
                boolean known = "Basic dXNlcjpwYXNz".equals(given)
                        || new String(exchange.getRequestBody().readAllBytes(), UTF_8).contains("refresh_token=again");
                FetchFixture.answer(
                        exchange,
                        known ? 200 : 401,
                        known ? "{\"access_token\": \"granted\"}" : "{\"message\": \"not " + given + "\"}");
            } else if (!"Bearer granted".equals(given)) {
                FetchFixture.answer(
                        exchange,
                        401,
                        "",
                        "WWW-Authenticate",
                        "Bearer realm=\"https://" + exchange.getRequestHeaders().getFirst("Host")
                                + "/token\",service=\"a,b\"");
            } else if (path.contains("/tags/")) {
                FetchFixture.answer(
                        exchange,
                        200,
                        "{\"tags\": [\"0.9.0\"]}",
                        "Link",
                        "<" + (path.contains("last=") ? storage + "/last" : "/v2/team/app/tags/list?last=0.9.0")
                                + ">; rel=\"next\"");
            } else if (path.contains("/blobs/")) {
                FetchFixture.answer(exchange, 307, "", "Location", storage + path);
            } else {
                forward(exchange);
            }
        });
        String host = front.replaceFirst(".*oci://([^/]*).*", "$1");
        String spec = front + ", ref: {semver: '*'}, ";

        pullSecret(
                "pull",
                "{'%s': {'auth': 'bm86bm8='}, 'https://%1$s/team': {'auth': 'dXNlcjpwYXNz'}, '%1$s/team/app-2': {'auth': 'bm86bm8='}}"
                        .formatted(host));
        OCIRepository source = source(spec + "secretRef: {name: pull}");
        assertThat(fixture.stored(source).revision()).isEqualTo("1.0.0@" + first);
        assertThat(elsewhere).containsExactly("null", "null");
        assertThat(requests)
                .filteredOn(request -> request.contains("/token"))
                .containsExactly("GET /token?service=a,b&scope=repository:team/app:pull");
        requests.clear();
        fixture.stored(source);
        assertThat(requests).last().isEqualTo("HEAD /v2/team/app/manifests/1.0.0");

        for (String entry : List.of(
                "'identitytoken': 'again'", "'registrytoken': 'granted'", "'username': 'user', 'password': 'pass'")) {
            pullSecret("robot-pull", "{'%s': {%s}}".formatted(host.replace("127", "*"), entry));
            assertThat(fixture.stored(source(spec + "serviceAccountName: robot"))
                            .revision())
                    .as(entry)
                    .isEqualTo("1.0.0@" + first);
        }
        pullSecret("pull", "{'%s': {'username': 'user', 'password': 'hunter2'}}".formatted(host));
        assertThat(fixture.failure(source(spec + "secretRef: {name: pull}")))
                .endsWith("/token answered HTTP 401: not Basic ***");
        assertThat(fixture.failure(source(spec + "certSecretRef: null"))).containsIgnoringCase("certif");
        assertThat(fixture.failure(source(spec + "certSecretRef: null, insecure: true")))
                .contains("401");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void onlyWhatAKeyInTheSecretSignedIsStored(boolean bundle) throws Exception {
        String name = "signed-" + bundle;
        Path files = Files.createDirectories(fixture.folder.resolve("files"));
        Files.writeString(files.resolve("a.yaml"), "signed");
        String digest = registry.push(name + ":latest", files, "--revision=1");
        String spec = "url: 'oci://" + registry.host() + "/" + name
                + "', verify: {provider: cosign, secretRef: {name: keys}}";
        Signer signer = new Signer(fixture.folder);
        OCIRepository source = source(spec);
        fixture.secrets.put("keys", Map.of("cosign.pub", signer.publicKey()));
        assertThat(fixture.failure(source)).startsWith("VerificationError").contains("no matching signatures");

        signer.sign(registry.host() + "/" + name + "@" + digest, bundle);
        fixture.stored(source);
        assertThat(fixture.condition(source, "SourceVerified"))
                .isEqualTo("True Succeeded: verified signature of revision latest@" + digest);

        // The signature of one manifest, offered for another.
        String other = registry.push(name + ":latest", files, "--revision=2");
        String front = front(exchange -> {
            if (exchange.getRequestURI().getPath().contains("/sha256-")) {
                FetchFixture.answer(
                        exchange,
                        302,
                        "",
                        "Location",
                        "http://" + registry.host()
                                + exchange.getRequestURI().getPath().replace(other.substring(7), digest.substring(7)));
            } else {
                forward(exchange);
            }
        });
        assertThat(fixture.failure(source(spec + ", " + front.replace("team/app", name))))
                .contains("no matching signatures");
        assertThat(requests).anyMatch(request -> request.contains("/blobs/"));
        assertThat(Json.text(fixture.status(source), "/artifact/revision")).isEqualTo("latest@" + digest);

        fixture.secrets.put("keys", Map.of("cosign.pub", new Signer(files).publicKey()));
        assertThat(fixture.failure(source(spec + ", ref: {digest: '" + digest + "'}")))
                .contains("no matching signatures");
    }

    @Test
    void aRegistryThatNeverAnswersTlsIsAskedInTheClear() throws Exception {
        String plain = fixture.serve(OciFetcherTest::forward).replace("http", "oci");

        assertThat(fixture.stored(source("insecure: true, url: '" + plain + "/team/app'"))
                        .revision())
                .isEqualTo("latest@" + second);
    }

    /** The fields of a spec that goes through a server of the test's own. */
    private String front(HttpHandler handler) throws Exception {
        SelfSigned identity = new SelfSigned(fixture.folder);
        fixture.secrets.put("ca", Map.of("ca.crt", identity.pem()));
        String url = fixture.own(LocalServer.https(identity.serverContext(), exchange -> {
                    URI asked = exchange.getRequestURI();
                    requests.add(exchange.getRequestMethod() + " " + asked.getPath()
                            + (asked.getQuery() == null ? "" : "?" + asked.getQuery()));
                    handler.handle(exchange);
                }))
                .url();
        return "url: '" + url.replace("https", "oci") + "/team/app', certSecretRef: {name: ca}";
    }

    private static void forward(HttpExchange exchange) throws IOException {
        ReverseProxy.forward(exchange, "http://" + registry.host());
    }

    private void pullSecret(String name, String auths) {
        fixture.secrets.put(name, Map.of(".dockerconfigjson", ("{'auths': " + auths + "}").replace('\'', '"')));
    }

    private static String layerOf(String manifest) throws IOException {
        return Json.text(Json.parse(Files.readString(registry.fileOf(manifest))), "/layers/0/digest");
    }

    private OCIRepository source(String spec) throws Exception {
        return fixture.put(OCIRepository.class, "app", "url: 'oci://" + registry.host() + "/team/app', " + spec);
    }
}
