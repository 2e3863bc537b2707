package io.millrace.cli.install;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.cli.flux.CarriedFlags;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Flux's flags in a repository, as the real kustomize builds it. */
class InstallationTest {
    private static final String CONTROLLER =
            "{apiVersion: apps/v1, kind: Deployment, metadata: {name: kustomize-controller, namespace: flux-system, labels: {app.kubernetes.io/part-of: flux}}, spec: {template: {spec: {containers: [{name: manager, args: [--concurrent=4]}]}}}}";
    private static final String INSTANCE =
            "{apiVersion: fluxcd.controlplane.io/v1, kind: FluxInstance, metadata: {name: flux, namespace: flux-system}, spec: {%s}}";
    private static final String RELEASE =
            "{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: flux}, spec: {chartRef: {name: flux-instance}, valuesFrom: [{kind: %s, name: values}]}}";
    private static final String UNIT =
            "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: flux}, spec: {interval: 1h, sourceRef: {kind: GitRepository, name: flux-system}, %s}}";
    private static final String FENCE =
            "patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/template/spec/containers/0/args/-, value: --default-service-account=tenant}'}]";

    @TempDir
    Path root;

    static Stream<Map<String, String>> layouts() {
        String base = "base/kustomization.yaml";
        return Stream.of(
                Map.of(
                        base,
                        "resources: [flux.yaml]",
                        "base/flux.yaml",
                        CONTROLLER,
                        "prod/kustomization.yaml",
                        "{resources: [../base], components: [../lock]}",
                        "lock/kustomization.yaml",
                        "{apiVersion: kustomize.config.k8s.io/v1alpha1, kind: Component, " + FENCE + "}"),
                Map.of(
                        base,
                        "resources: ['http://127.0.0.1:1/flux.yaml']",
                        "prod/kustomization.yaml",
                        "{resources: [../base], " + FENCE + "}"),
                Map.of(
                        "base/flux.yaml",
                        CONTROLLER,
                        "prod/unit.yaml",
                        "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: flux}, spec: {interval: 1h, prune: true, path: base, sourceRef: {kind: GitRepository, name: flux-system}, "
                                + FENCE + "}}"),
                Map.of(
                        base,
                        "resources: [flux.yaml]",
                        "base/flux.yaml",
                        INSTANCE.formatted("cluster: {multitenant: true}"),
                        "prod/kustomization.yaml",
                        "{resources: [../base], patches: [{path: patch.yaml}]}",
                        "prod/patch.yaml",
                        INSTANCE.formatted("cluster: {tenantDefaultServiceAccount: tenant}")),
                Map.of(
                        "prod/flux.yaml",
                        INSTANCE.formatted("cluster: {multitenant: true}, kustomize: {" + FENCE + "}")),
                Map.of(
                        "prod/flux.yaml",
                        RELEASE.formatted("ConfigMap"),
                        "prod/values.yaml",
                        "{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: 'instance: {cluster: {multitenant: true, tenantDefaultServiceAccount: tenant}}'}}"));
    }

    @ParameterizedTest
    @MethodSource("layouts")
    void aClustersFenceIsFoundAndNotMixedWithAnothers(Map<String, String> files) throws Exception {
        for (Map.Entry<String, String> file : files.entrySet()) {
            write(file.getKey(), file.getValue());
        }
        write(".git/HEAD", "");
        write("dev/flux.yaml", CONTROLLER.replace("--concurrent=4", "--insecure-kubeconfig-exec"));

        CarriedFlags flags = new CarriedFlags(Installation.onlyOneIn(root.resolve("prod")));
        assertThat(flags.of("reconciler"))
                .containsEntry("MILLRACE_DEFAULT_SERVICE_ACCOUNT", "tenant")
                .doesNotContainKey("MILLRACE_INSECURE_KUBECONFIG_EXEC");
        assertThat(flags.conflicts()).isEmpty();
        assertThatThrownBy(() -> Installation.onlyOneIn(root)).hasMessageContaining("the folder of one cluster");
    }

    @Test
    void whereAFenceCouldBeMissedItRefuses() throws Exception {
        assertRefused("holds no installation");
        write("flux.yaml", INSTANCE.formatted("") + "\n---\na: [");
        assertRefused("flux.yaml: line");
        write("flux.yaml", INSTANCE.formatted("cluster: {multitenant: '${TENANCY}'}"));
        assertRefused("not known here");
        write("flux.yaml", RELEASE.formatted("Secret"));
        assertRefused("Secret/values");
        write("flux.yaml", CONTROLLER);
        write("kustomization.yaml", "{resources: [flux.yaml], components: [gone]}");
        assertRefused("does not build");
        write("kustomization.yaml", "resources: [flux.yaml]");
        write(
                "unit.yaml",
                "{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: flux}, spec: {interval: 1h, sourceRef: {kind: GitRepository, name: other}, "
                        + FENCE + "}}");
        assertRefused("was not built");
        write(
                "unit.yaml",
                UNIT.formatted("postBuild: {substitute: {A: b}, substituteFrom: [{kind: ConfigMap, name: absent}]}"));
        write("flux.yaml", CONTROLLER.replace("--concurrent=4", "'--no-remote-bases=${LOCK}'"));
        assertRefused("no-remote-bases is not known");
        write("unit.yaml", UNIT.formatted("kubeConfig: {secretRef: {name: spoke}}"));
        assertRefused("holds no installation");
    }

    private void assertRefused(String why) {
        assertThatThrownBy(() -> Installation.onlyOneIn(root)).hasMessageContaining(why);
    }

    private void write(String name, String text) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        Files.writeString(root.resolve(name), text);
    }
}
