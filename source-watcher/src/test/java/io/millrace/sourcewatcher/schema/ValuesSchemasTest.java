package io.millrace.sourcewatcher.schema;

import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.platform.resource.OCIRepository;
import io.millrace.sandbox.origins.DockerRegistry;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import io.millrace.sourcewatcher.FetchFixture;
import io.millrace.sourcewatcher.oci.Registry;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A chart in a registry whose schema is on a web server. The real helm judges values by what was stored, with that server gone. */
class ValuesSchemasTest {
    @AutoClose
    private final FetchFixture fixture = new FetchFixture();

    private final Map<String, String> served = new ConcurrentHashMap<>();

    @ParameterizedTest
    @ValueSource(strings = {"http://json-schema.org/draft-07/schema", "https://json-schema.org/draft/2020-12/schema"})
    void whatASchemaRefersToIsStoredWithTheChart(String dialect) throws Exception {
        String url = fixture.serve(exchange -> {
            String body = served.get(exchange.getRequestURI().getPath());
            if (exchange.getRequestURI().getPath().equals("/moved.json")) {
                FetchFixture.answer(exchange, 302, "", "Location", "/v1/parts.json");
            } else {
                FetchFixture.answer(
                        exchange,
                        body == null ? 404 : 200,
                        requireNonNullElse(body, "").replace('\'', '"'));
            }
        });
        Path chart = Files.createDirectories(fixture.folder.resolve("web"));
        Files.writeString(chart.resolve("Chart.yaml"), "{apiVersion: v2, name: web, version: 1.0.0}");
        Files.writeString(
                chart.resolve("values.schema.json"),
                "{'$schema': '%s', '$ref': '%s/v1/common.json?key=in-a-query'}"
                        .formatted(dialect, url)
                        .replace('\'', '"'));
        Path library = Files.createDirectories(fixture.folder.resolve("library"));
        Files.writeString(library.resolve("Chart.yaml"), "{apiVersion: v2, name: library, version: 1.0.0}");
        Files.writeString(
                library.resolve("values.schema.json"),
                "{'properties': {'size': {'$ref': '%s/moved.json#/count'}}}"
                        .formatted(url)
                        .replace('\'', '"'));
        helm("package", "library", "--destination=web/charts");
        helm("package", "web");
        DockerRegistry registry =
                fixture.own(new DockerRegistry(FetchFixture.TOOLBOX, fixture.folder.resolve("registry"), ""));
        helm("push", "web-1.0.0.tgz", "oci://" + registry.host(), "--plain-http");
        OCIRepository source = fixture.put(
                OCIRepository.class,
                "web",
                "url: 'oci://" + registry.host() + "/web', ref: {tag: 1.0.0}, layerSelector: {mediaType: "
                        + Registry.CHART_LAYER + ", operation: copy}");

        assertThat(fixture.file(fixture.stored(source)))
                .hasSameBinaryContentAs(fixture.folder.resolve("web-1.0.0.tgz"));
        assertThat(fixture.condition(source, "Ready"))
                .startsWith("True")
                .contains("cannot be fetched", "404")
                .doesNotContain("in-a-query");

        served.put(
                "/v1/common.json",
                "{'$schema': '%s', '$id': '%s/v1/renamed.json', 'token': 'hunter2', 'definitions': {'name': {'type': 'string'}}, 'properties': {'default': {'$ref': 'renamed.json#/definitions/name'}, 'replicas': {'$ref': 'parts.json#/count'}}}"
                        .formatted(dialect, url));
        served.put(
                "/v1/parts.json",
                "{'count': {'$ref': '#/whole'}, 'whole': {'type': 'integer', 'minimum': 1, 'description': 'hunter2'}}");
        String stored = fixture.file(fixture.stored(source)).toString();
        assertThat(fixture.files(source).toString()).doesNotContain("hunter2");
        assertThat(fixture.condition(source, "Ready")).doesNotContain("cannot be fetched");

        served.clear();
        helm("template", stored, "--set=replicas=2,default=a,library.size=1");
        for (String wrong : List.of("replicas=0", "default=1", "library.size=large")) {
            assertThatThrownBy(() -> helm("template", stored, "--set=" + wrong))
                    .hasMessageContaining("at '/" + wrong.replaceAll("library\\.|=.*", "") + "'");
        }
    }

    private void helm(String... arguments) throws Exception {
        Child.run(
                FetchFixture.TOOLBOX.install(Program.HELM),
                fixture.folder,
                Map.of("HOME", fixture.folder.toString()),
                arguments);
    }
}
