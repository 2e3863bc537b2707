package io.millrace.e2e;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import io.millrace.sandbox.git.GitFolder;
import io.millrace.sandbox.programs.Program;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A checkout in which {@code millrace plan} runs. Its output and its cache stay in {@code scratch}, outside it. */
record PlanCheckout(GitFolder git, Path scratch) {
    static PlanCheckout in(Path folder) throws Exception {
        return new PlanCheckout(new GitFolder(Launched.install(Program.GIT), folder.resolve("checkout")), folder);
    }

    /** A Kustomization in {@code flux-system} of a folder of the checkout. {@code spec} is in flow style. */
    static String unit(String name, String path, String spec) {
        return "---\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: %s, namespace: flux-system}, spec: {sourceRef: {kind: GitRepository, name: flux-system}, interval: 1h, path: ./%s, %s}}\n"
                .formatted(name, path, spec);
    }

    /** A HelmRelease in {@code flux-system}. */
    static String release(String name, String spec) {
        return "---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: %s, namespace: flux-system}, spec: {interval: 1h, %s}}\n"
                .formatted(name, spec);
    }

    /** The field {@code chart} for a folder of the checkout. */
    static String chartIn(String folder) {
        return "chart: {spec: {chart: " + folder + ", sourceRef: {kind: GitRepository, name: flux-system}}}";
    }

    /** Each change of a plan in JSON, as {@code action Kind/name}, with the paths of its fields. */
    static List<String> changes(JsonNode plan) {
        return plan.path("changes")
                .valueStream()
                .map(change -> Json.text(change, "/action") + " " + Json.text(change, "/kind") + "/"
                        + Json.text(change, "/name")
                        + change.path("fields")
                                .valueStream()
                                .map(field -> " " + Json.text(field, "/path"))
                                .collect(joining()))
                .toList();
    }

    /** Each finding, as {@code type name: message}. */
    static List<String> findings(JsonNode plan) {
        return plan.path("findings")
                .valueStream()
                .map(finding -> Json.text(finding, "/type") + " "
                        + Json.text(finding, "/unit").replaceFirst(".*/", "") + ": " + Json.text(finding, "/message"))
                .toList();
    }

    /** Plans the folder {@code cluster} against the last commit. */
    Launched plan(String... flags) throws Exception {
        return millrace(Stream.concat(Stream.of("plan", "--base=HEAD", "--path=cluster"), Stream.of(flags))
                .toArray(String[]::new));
    }

    String text(int exitCode, String... flags) throws Exception {
        Launched plan = plan(flags);
        assertThat(plan.exitCode())
                .as("the exit code, after: %s%s", plan.out(), plan.err())
                .isEqualTo(exitCode);
        return plan.out();
    }

    JsonNode json(int exitCode, String... flags) throws Exception {
        return Json.parse(text(
                exitCode,
                Stream.concat(Stream.of("--output=json"), Stream.of(flags)).toArray(String[]::new)));
    }

    Launched millrace(String... arguments) throws Exception {
        StringBuilder path = new StringBuilder();
        for (Program program : List.of(Program.HELM, Program.KUSTOMIZE, Program.GIT)) {
            path.append(Launched.install(program).getParent()).append(':');
        }
        return new Launched(
                scratch,
                Map.of(
                        "PATH",
                        path + System.getenv("PATH"),
                        "HOME",
                        scratch.toString(),
                        "MILLRACE_CACHE_DIR",
                        scratch.resolve("cache").toString()),
                Stream.concat(
                                Stream.of(
                                        "sh",
                                        "-c",
                                        "cd \"$0\" && exec \"$@\"",
                                        git.path().toString(),
                                        Launched.ROOT.resolve("millrace").toString()),
                                Stream.of(arguments))
                        .toList());
    }
}
