package io.millrace.sourcewatcher.helm;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.HelmChart;
import io.millrace.sandbox.git.GitBackend;
import io.millrace.sandbox.git.GitFolder;
import io.millrace.sandbox.programs.Program;
import io.millrace.sourcewatcher.FetchFixture;
import io.millrace.sourcewatcher.decide.FetchResult;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Charts that are packaged from another source's artifact. */
class PackagedChartTest extends WithCharts {
    private static final String FROM_GIT = "chart: ./charts/web, sourceRef: {kind: GitRepository, name: app}, ";

    private GitFolder git;
    private GitRepository source;

    @BeforeEach
    void writeChart() throws Exception {
        Path program = FetchFixture.TOOLBOX.install(Program.GIT);
        git = new GitFolder(program, fixture.folder.resolve("origin/app"));
        write(git.path().resolve("charts/web"), "web", "1.0.0");
        source = fixture.put(
                GitRepository.class,
                "app",
                "ref: {branch: main}, url: '" + fixture.serve(new GitBackend(program, fixture.folder.resolve("origin")))
                        + "/app'");
    }

    @Test
    void theStrategySaysWhetherACommitMakesANewChart() throws Exception {
        git.write("charts/web/.helmignore", "prod.*\r\n").write("env/prod.yaml", "web: {port: 443}");
        commit();
        HelmChart chart = chart(FROM_GIT);
        FetchResult.Stored first = fixture.stored(chart);
        assertThat(fixture.files(chart))
                .containsOnlyKeys("web/.helmignore", "web/Chart.yaml", "web/values.yaml", "web/templates/show.yaml");
        assertThat(fixture.condition(chart, "Ready"))
                .isEqualTo("True ChartPackageSucceeded: packaged 'web' chart with version '1.0.0'");
        fixture.loseStore();
        assertThat(fixture.stored(chart).archive().digest())
                .isEqualTo(first.archive().digest());

        git.write("charts/web/values.yaml", "web: {replicas: 2}");
        String hash = commit();
        assertThat(fixture.stored(chart).archive().digest())
                .isEqualTo(first.archive().digest());
        assertThat(render(chart(FROM_GIT + "reconcileStrategy: Revision")))
                .containsExactly("web 1.0.0+" + hash + " {\"replicas\":2}");
        assertThat(render(chart(FROM_GIT
                        + "reconcileStrategy: Revision, valuesFiles: [charts/web/values.yaml, env/prod.yaml]")))
                .containsExactly("web 1.0.0+" + hash + ".3 {\"port\":443,\"replicas\":2}");
    }

    @Test
    void missingDependenciesComeFromTheArtifactAndFromRepositories() throws Exception {
        publish("db", "2.0.0", "2.1.0", "3.0.0");
        write(git.path().resolve("charts/common"), "common", "0.1.0");
        write(git.path().resolve("charts/web/charts/any-name"), "vendored", "0.2.0");
        String dependencies = "dependencies: [{name: db, version: '%s', repository: '" + url
                + "', alias: store}, {name: common, version: '0.x', repository: 'file://../common'}, {name: vendored, version: 0.2.0, repository: '"
                + url + "'}]";
        git.write(
                "charts/web/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n" + dependencies.formatted("2.x"));
        commit();
        fixture.secrets.put("login", Map.of("username", "user", "password", "pass"));
        repository("secretRef: {name: login}");

        assertThat(render(chart(FROM_GIT)))
                .map(shown -> shown.replaceFirst(" \\{.*", ""))
                .containsExactlyInAnyOrder("web 1.0.0", "store 2.1.0", "common 0.1.0", "vendored 0.2.0");
        assertThat(requests)
                .containsExactly("/charts/index.yaml Basic dXNlcjpwYXNz", "/charts/db-2.1.0.tgz Basic dXNlcjpwYXNz");

        write(git.path().resolve("charts/web/charts/db"), "db", "3.0.0");
        commit();
        assertThat(render(chart(FROM_GIT))).anyMatch(shown -> shown.startsWith("store 2.1.0"));

        git.write("charts/web/Chart.lock", dependencies.formatted("2.0.0"));
        commit();
        assertThat(render(chart(FROM_GIT))).anyMatch(shown -> shown.startsWith("store 2.0.0"));

        git.write(
                "charts/web/Chart.lock",
                "dependencies: [{name: etc, version: '*', repository: 'file://../../../etc'}]");
        commit();
        HelmChart chart = chart(FROM_GIT);
        assertThat(fixture.failure(chart)).startsWith("DependencyBuildError").contains("'etc'", "points outside");
        assertThat(fixture.condition(chart, "BuildFailed")).startsWith("True");
    }

    @Test
    void aPackageInTheSourceIsStoredAsItIsAndABadChartGivesItsCause() throws Exception {
        publish("db", "2.0.0");
        Files.copy(site.resolve("db-2.0.0.tgz"), git.path().resolve("db.tgz"));
        git.write("bad/Chart.yaml", "name: a\n  version: 1").write("evil/Chart.yaml", "{name: ../up, version: 1.0.0}");
        commit();

        assertThat(fixture.file(fixture.stored(chart(FROM_GIT + "chart: db.tgz"))))
                .hasSameBinaryContentAs(site.resolve("db-2.0.0.tgz"));
        for (Map.Entry<String, String> bad : Map.of(
                        "bad",
                        "Chart.yaml: line 2",
                        "evil",
                        "no valid name",
                        "charts",
                        "Chart.yaml is missing",
                        "none",
                        "no chart at 'none'",
                        "../up",
                        "points outside")
                .entrySet()) {
            assertThat(fixture.failure(chart(FROM_GIT + "chart: " + bad.getKey())))
                    .startsWith("stalled InvalidChartReference")
                    .contains(bad.getValue());
        }
    }

    /** Returns the start of the commit's hash. */
    private String commit() throws Exception {
        git.commit("Change");
        return fixture.stored(source).revision().replaceFirst(".*:(.{12}).*", "$1");
    }
}
