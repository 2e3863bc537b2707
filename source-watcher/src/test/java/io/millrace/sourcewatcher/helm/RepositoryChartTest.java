package io.millrace.sourcewatcher.helm;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.HelmRepository;
import io.millrace.platform.resource.OCIRepository;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.SelfSigned;
import io.millrace.sandbox.origins.DockerRegistry;
import io.millrace.sourcewatcher.FetchFixture;
import io.millrace.sourcewatcher.Signer;
import io.millrace.sourcewatcher.decide.FetchResult;
import io.millrace.sourcewatcher.oci.Registry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** HelmRepositories, and the charts that are pulled from them. */
class RepositoryChartTest extends WithCharts {
    @Test
    void theHighestVersionInTheRangeIsPulledOnceAndAsItIs() throws Exception {
        publish("web", "1.0.0", "1.10.0", "1.11.0-rc.1", "2.0.0");
        HelmChart chart = chart("version: '1.x'");
        assertThat(fixture.failure(chart)).startsWith("SourceUnavailable");
        HelmRepository repository = repository("");
        assertThat(fixture.failure(chart)).startsWith("NoSourceArtifact");

        FetchResult.Stored index = fixture.stored(repository);
        FetchResult.Stored pulled = fixture.stored(chart);
        Path indexFile = fixture.file(index);

        assertThat(index.revision()).isEqualTo(Digests.of(site.resolve("index.yaml")));
        assertThat(pulled.archive().path()).isEqualTo("helmchart/shop/web/web-1.10.0.tgz");
        assertThat(fixture.file(pulled)).hasSameBinaryContentAs(site.resolve("web-1.10.0.tgz"));
        assertThat(fixture.condition(chart, "Ready"))
                .isEqualTo("True ChartPullSucceeded: pulled 'web' chart with version '1.10.0'");
        assertThat(Json.text(fixture.status(chart), "/observedSourceArtifactRevision"))
                .isEqualTo(index.revision());
        requests.clear();
        fixture.stored(chart);
        assertThat(requests).isEmpty();

        fixture.loseStore();
        Files.delete(indexFile);
        assertThat(fixture.failure(chart)).startsWith("NoSourceArtifact: failed to download");

        publish("web", "1.12.0");
        fixture.stored(repository);
        fixture.loseStore();
        assertThat(fixture.fetch(chart("version: '1.x', suspend: true")).restored())
                .map(FetchResult.ArtifactFile::digest)
                .contains(pulled.archive().digest());
        assertThat(fixture.stored(chart("version: '1.x'")).revision()).isEqualTo("1.12.0");
        assertThat(fixture.stored(chart("")).revision()).isEqualTo("2.0.0");
        assertThat(fixture.failure(chart("version: '3'")))
                .startsWith("stalled InvalidChartReference")
                .contains("matching '3'");
        assertThat(fixture.failure(chart("chart: db"))).contains("no chart named 'db'");
    }

    @Test
    void valuesFilesReplaceTheDefaultsAndStampTheGeneration() throws Exception {
        publish("web", "v1.0.0");
        fixture.stored(repository(""));

        assertThat(render(chart("valuesFiles: [values.yaml, ./prod.yaml]")))
                .containsExactly("web 1.0.0+1 {\"port\":80,\"replicas\":3}");
        assertThat(fixture.failure(chart("valuesFiles: [prod.yaml, none.yaml]")))
                .startsWith("stalled ValuesFilesError")
                .contains("none.yaml");
        HelmChart chart = chart("valuesFiles: [prod.yaml, none.yaml], ignoreMissingValuesFiles: true");
        assertThat(render(chart)).containsExactly("web 1.0.0+3 {\"replicas\":3}");
        assertThat(fixture.status(chart).path("observedValuesFiles")).hasToString("[\"prod.yaml\"]");
        fixture.loseStore();
        assertThat(fixture.fetch(chart(
                                "valuesFiles: [prod.yaml, none.yaml], ignoreMissingValuesFiles: true, suspend: true"))
                        .restored())
                .map(FetchResult.ArtifactFile::path)
                .contains("helmchart/shop/web/web-1.0.0+3.tgz");
        assertThat(fixture.failure(chart("valuesFiles: [../../etc/passwd]"))).contains("points outside");
    }

    @Test
    void credentialsGoToAnotherHostOnlyWhenTheSpecPassesThem() throws Exception {
        publish("web", "1.0.0");
        helm("repo", "index", ".", "--json", "--url=" + url);
        SelfSigned identity = new SelfSigned(fixture.folder);
        fixture.secrets.put("ca", Map.of("ca.crt", identity.pem()));
        fixture.secrets.put("login", Map.of("username", "user", "password", "pass"));
        String spec = "secretRef: {name: login}, url: '"
                + fixture.own(LocalServer.https(identity.serverContext(), this::serveFile))
                        .url() + "/charts/'";
        assertThat(fixture.failure(repository(spec))).containsIgnoringCase("certif");

        fixture.stored(repository(spec + ", certSecretRef: {name: ca}"));
        fixture.stored(chart(""));
        repository(spec + ", passCredentials: true");
        fixture.stored(chart(""));

        assertThat(requests)
                .containsExactly(
                        "/charts/index.yaml Basic dXNlcjpwYXNz",
                        "/charts/web-1.0.0.tgz null",
                        "/charts/web-1.0.0.tgz Basic dXNlcjpwYXNz");
    }

    @Test
    void aBadIndexOrChartGivesTheCauseAndTheLastGoodOneStays() throws Exception {
        publish("web", "1.0.0");
        HelmRepository repository = repository("");
        String good = fixture.stored(repository).revision();
        Files.writeString(site.resolve("web-1.0.0.tgz"), "<html>");
        assertThat(fixture.failure(chart(""))).startsWith("ChartPullError").contains("GZIP");

        for (Map.Entry<String, String> index : Map.of(
                        "<html>Sign in</html>",
                        "no apiVersion",
                        "",
                        "no apiVersion",
                        "apiVersion: v1\nentries: {a: [}",
                        "line 2",
                        "x: " + "[".repeat(500),
                        "nests deeper",
                        "x: " + "a".repeat(2 << 20),
                        "a value in the index is larger")
                .entrySet()) {
            Files.writeString(site.resolve("index.yaml"), index.getKey());
            assertThat(fixture.failure(repository))
                    .startsWith("IndexationFailed")
                    .contains(index.getValue());
        }
        assertThat(Json.text(fixture.status(repository), "/artifact/revision")).isEqualTo(good);
    }

    @Test
    void aRegistryNeedsNoIndexAndItsChartsCanBeVerified() throws Exception {
        DockerRegistry registry =
                fixture.own(new DockerRegistry(FetchFixture.TOOLBOX, fixture.folder.resolve("registry"), ""));
        publish("web", "1.0.0", "1.1.0+b7");
        for (String file : List.of("web-1.0.0.tgz", "web-1.1.0+b7.tgz")) {
            helm("push", file, "oci://" + registry.host() + "/charts", "--plain-http");
        }
        fixture.stored(repository(""));
        HelmRepository repository =
                repository("type: oci, insecure: true, url: 'oci://" + registry.host() + "/charts'");
        fixture.fetch(repository);
        assertThat(fixture.condition(repository, "Ready")).startsWith("True");
        assertThat(fixture.status(repository).has("artifact")).isFalse();

        assertThat(fixture.file(fixture.stored(chart("version: '1.x'"))))
                .hasSameBinaryContentAs(site.resolve("web-1.1.0+b7.tgz"));
        assertThat(fixture.stored(fixture.put(
                                OCIRepository.class,
                                "web",
                                "url: 'oci://" + registry.host()
                                        + "/charts/web', ref: {semver: '*'}, layerSelector: {mediaType: "
                                        + Registry.CHART_LAYER + ", operation: copy}"))
                        .revision())
                .startsWith("1.1.0_b7@");

        Signer signer = new Signer(fixture.folder);
        signer.sign(registry.host() + "/charts/web:1.0.0", true);
        fixture.secrets.put("keys", Map.of("cosign.pub", signer.publicKey()));
        assertThat(fixture.failure(chart("verify: {secretRef: {name: keys}}"))).startsWith("ChartVerificationError");
        HelmChart signed = chart("version: 1.0.0, verify: {secretRef: {name: keys}}");
        fixture.stored(signed);
        assertThat(fixture.condition(signed, "SourceVerified"))
                .isEqualTo("True Succeeded: verified signature of version 1.0.0");
    }
}
