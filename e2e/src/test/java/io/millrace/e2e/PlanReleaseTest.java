package io.millrace.e2e;

import static io.millrace.e2e.PlanCheckout.changes;
import static io.millrace.e2e.PlanCheckout.chartIn;
import static io.millrace.e2e.PlanCheckout.findings;
import static io.millrace.e2e.PlanCheckout.release;
import static io.millrace.e2e.PlanCheckout.unit;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.git.GitFolder;
import io.millrace.sandbox.origins.DockerRegistry;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code millrace plan} for HelmReleases, with no cluster. */
class PlanReleaseTest {
    private PlanCheckout checkout;
    private GitFolder git;

    @BeforeEach
    void makeACheckout(@TempDir Path folder) throws Exception {
        checkout = PlanCheckout.in(folder);
        git = checkout.git();
    }

    @Test
    void valuesAndPostRenderersReachTheObjectsAndRandomOutputIsMarked() throws Exception {
        chart(
                "web",
                "1.0.0",
                "templates/more.yaml",
                """
                {apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}-dice'}, data: {roll: '{{ randAlphaNum 16 }}'} }
                {{- if .Values.extra }}
                ---
                {apiVersion: v1, kind: ConfigMap, metadata: {name: extra} }
                ---
                {apiVersion: v1, kind: ConfigMap, metadata: {name: precious, annotations: {helm.sh/resource-policy: keep} } }
                {{- end }}
                """,
                "templates/hook.yaml",
                Charts.hook("migrate", "pre-upgrade", "1"));
        chart("unbumped", "1.0.0");
        String web = chartIn("web")
                + ", valuesFrom: [{kind: ConfigMap, name: values, valuesKey: key}, {kind: Secret, name: login}], ";
        String others = release("steady", chartIn("web")) + release("unbumped", chartIn("unbumped"));
        String login =
                "{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {values.yaml: 'data: {password: %s}'}}";
        git.write(
                        "cluster/releases.yaml",
                        release("web", web + "values: {extra: true}")
                                + others
                                + unit("values", "values", "prune: true, targetNamespace: flux-system"))
                .write("values/map.yaml", Team.configMap("values", "tag: one"))
                .write("values/login.yaml", login.formatted("hunter-one"))
                .commit("Base");
        git.write(
                        "cluster/releases.yaml",
                        release(
                                        "web",
                                        web
                                                + "postRenderers: [{kustomize: {images: [{name: example.com/web, newName: example.com/mirror}]}}]")
                                + others
                                + unit("values", "values", "prune: true, targetNamespace: flux-system"))
                .write("values/map.yaml", Team.configMap("values", "tag: two"))
                .write("values/login.yaml", login.formatted("hunter-two"))
                .write("unbumped/values.yaml", "tag: '2'\ndata: {key: other}\n");

        assertThat(checkout.text(1))
                .containsSubsequence(
                        "Deleted:\n- ConfigMap/flux-system/extra [HelmRelease/flux-system/web]\n\n",
                        "! ConfigMap/flux-system/precious [HelmRelease/flux-system/web]: its helm.sh/resource-policy is keep",
                        "|   data.password\n-     \"value-of-a-secret-",
                        "\"\n+     \"new-value-of-a-secret-",
                        "|   data.roll (random: it differs in each render)\n~ Deployment/flux-system/web",
                        "-     \"example.com/web:one\"\n+     \"example.com/mirror:two\"\n",
                        "unbumped: the files of the chart web@1.0.0 change and its version does not",
                        "web: Helm runs the hooks Job/migrate",
                        "Plan: 1 to delete, 1 to orphan, 6 to change")
                .doesNotContain("steady", "hunter");
    }

    @Test
    void chartsAreFetchedOnceAndAMissingVersionIsAnError() throws Exception {
        Path served = Files.createDirectory(checkout.scratch().resolve("served"));
        for (String version : List.of("1.0.0", "1.1.0")) {
            chart(
                    "web",
                    version,
                    "crds/crd.yaml",
                    version.equals("1.0.0")
                            ? ""
                            : "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: things.example.com}}");
            Child.run(
                    Launched.install(Program.HELM),
                    served,
                    Map.of(),
                    "package",
                    git.path().resolve("web").toString());
        }
        Child.run(Launched.install(Program.HELM), served, Map.of(), "repo", "index", ".");
        List<String> requests = new CopyOnWriteArrayList<>();
        try (LocalServer server = LocalServer.http(0, exchange -> {
            String name = exchange.getRequestURI().getPath().substring(1);
            requests.add(name);
            byte[] body = Files.readAllBytes(served.resolve(name));
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        })) {
            String chart =
                    "chart: {spec: {chart: web, version: '%s', sourceRef: {kind: HelmRepository, name: charts}}}";
            git.delete("web")
                    .write(
                            "cluster/charts.yaml",
                            "{apiVersion: source.toolkit.fluxcd.io/v1, kind: HelmRepository, metadata: {name: charts, namespace: flux-system}, spec: {url: '"
                                    + server.url() + "'}}")
                    .write("cluster/web.yaml", release("web", chart.formatted("1.0.0")))
                    .commit("Base");
            git.write("cluster/web.yaml", release("web", chart.formatted("1.x")));
            assertThat(changes(checkout.json(1)))
                    .containsExactly(
                            "create CustomResourceDefinition/things.example.com",
                            "change ConfigMap/web data.chart",
                            "change HelmRelease/web spec.chart.spec.version");

            git.write(
                    "cluster/web.yaml",
                    release("web", chart.formatted("1.x")) + release("typo", chart.formatted("9.9.9")));
            assertThat(findings(checkout.json(2)))
                    .singleElement()
                    .asString()
                    .startsWith("error typo: HelmRepository/flux-system/charts")
                    .contains("9.9.9");
            assertThat(requests).containsExactly("index.yaml", "web-1.0.0.tgz", "web-1.1.0.tgz", "index.yaml");
        }
    }

    @Slow
    @Test
    void aChartComesFromARegistryAndANewStorageNamespaceReinstallsIt() throws Exception {
        try (DockerRegistry registry =
                new DockerRegistry(Launched.TOOLBOX, checkout.scratch().resolve("registry"), "")) {
            String url = "oci://" + registry.host() + "/charts";
            for (String version : List.of("1.0.0", "2.0.0")) {
                chart("web", version);
                Child.run(
                        Launched.install(Program.HELM),
                        checkout.scratch(),
                        Map.of(),
                        "package",
                        git.path().resolve("web").toString());
                Child.run(
                        Launched.install(Program.HELM),
                        checkout.scratch(),
                        Map.of(),
                        "push",
                        "web-" + version + ".tgz",
                        url,
                        "--plain-http");
            }
            String source =
                    "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: web, namespace: flux-system}, spec: {url: '"
                            + url + "/web', insecure: true, ref: {tag: %s}}}\n";
            String chart = "chartRef: {kind: OCIRepository, name: web}";
            git.write("cluster/web.yaml", source.formatted("1.0.0") + release("web", chart))
                    .commit("Base");
            git.write(
                    "cluster/web.yaml",
                    source.formatted("2.0.0") + release("web", chart + ", storageNamespace: other"));

            assertThat(checkout.text(1))
                    .containsSubsequence(
                            "Deleted and made anew:\n! HelmRelease/flux-system/web: ",
                            "|   data.chart\n-     \"1.0.0+",
                            "+     \"2.0.0+");
        }
    }

    @Test
    void aLackingSecretDoesNotExcuseAChartThatRenderedWithoutIt() throws Exception {
        chart("web", "1.0.0", "templates/check.yaml", "{{ if .Values.boom }}{{ fail \"boom is invalid\" }}{{ end }}");
        String spec = chartIn("web") + ", valuesFrom: [{kind: Secret, name: hand}], values: {boom: %s}";
        git.write("cluster/web.yaml", release("web", spec.formatted(false))).commit("Base");
        git.write("cluster/web.yaml", release("web", spec.formatted(true)) + release("fresh", spec.formatted(true)));

        assertThat(findings(checkout.json(2)))
                .map(line -> line.replaceFirst(":.*", ""))
                .containsExactly("error web", "unknown fresh");
    }

    private void chart(String folder, String version, String... more) throws Exception {
        for (Map.Entry<String, String> file : Charts.files(version, more).entrySet()) {
            git.write(folder + "/" + file.getKey(), file.getValue());
        }
    }
}
