package io.millrace.sourcewatcher.helm;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.HelmRepository;
import io.millrace.platform.text.Json;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import io.millrace.sourcewatcher.FetchFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;

/** Charts that the real Helm packages, indexes and renders. */
abstract class WithCharts {
    @AutoClose
    final FetchFixture fixture = new FetchFixture();

    /** Each as its path and its Authorization header. */
    final List<String> requests = new CopyOnWriteArrayList<>();

    Path site;
    String url;

    @BeforeEach
    void serve() throws Exception {
        site = Files.createDirectories(fixture.folder.resolve("site"));
        url = fixture.serve(this::serveFile) + "/charts";
    }

    void serveFile(com.sun.net.httpserver.HttpExchange exchange) throws IOException {
        requests.add(exchange.getRequestURI().getPath() + " "
                + exchange.getRequestHeaders().getFirst("Authorization"));
        Path file = site.resolve(exchange.getRequestURI().getPath().replace("/charts/", ""));
        FetchFixture.answer(
                exchange, Files.exists(file) ? 200 : 404, Files.exists(file) ? Files.readAllBytes(file) : new byte[0]);
    }

    /** A chart whose one template shows its name, its version and its values. */
    static Path write(Path folder, String name, String version) throws IOException {
        Files.createDirectories(folder.resolve("templates"));
        Files.writeString(
                folder.resolve("Chart.yaml"),
                "\uFEFFapiVersion: v2\r\nname: %s\r\nversion: %s\r\n".formatted(name, version));
        Files.writeString(folder.resolve("values.yaml"), "# Defaults\nweb: {replicas: 1, port: 80}\n");
        Files.writeString(folder.resolve("prod.yaml"), "web: {replicas: 3}\n");
        Files.writeString(
                folder.resolve("templates/show.yaml"),
                "show: '{{ .Chart.Name }} {{ .Chart.Version }} {{ toJson .Values.web }}'\n");
        return folder;
    }

    /** Packages versions of a chart into the site, and indexes it. */
    void publish(String name, String... versions) throws Exception {
        for (String version : versions) {
            helm("package", write(fixture.folder.resolve(name), name, version).toString());
        }
        helm("repo", "index", ".");
    }

    /** What the templates of a fetched chart show. */
    List<String> render(HelmChart chart) throws Exception {
        return YamlReader.read(
                        helm("template", fixture.file(fixture.stored(chart)).toString())
                                .getBytes(UTF_8),
                        "helm")
                .stream()
                .map(document -> Json.text(document.content(), "/show"))
                .toList();
    }

    String helm(String... arguments) throws Exception {
        return Child.run(
                FetchFixture.TOOLBOX.install(Program.HELM), site, Map.of("HOME", fixture.folder.toString()), arguments);
    }

    HelmRepository repository(String spec) throws Exception {
        return fixture.put(HelmRepository.class, "charts", "url: '" + url + "', " + spec);
    }

    HelmChart chart(String spec) throws Exception {
        return fixture.put(
                HelmChart.class, "web", "chart: web, sourceRef: {kind: HelmRepository, name: charts}, " + spec);
    }
}
