package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sandbox.DataFolder;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.kube.ControlPlane;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@code ./millrace up} and {@code demo}, run from another folder. */
@OwnStack
class EmbeddedStackTest {
    @TempDir
    Path folder;

    private final Ports ports = PortRanges.take();
    private final String port = "--port=" + ports.base();

    @Test
    void theReleaseArchivesDemoTellsItsStoryAndLeavesNothingRunning() throws Exception {
        String story = new Launched(
                        folder,
                        Map.of(),
                        List.of(
                                "sh",
                                "-c",
                                "tar -xzf \"$(\"$0\")\" && test -f millrace-*/schemas/status-1.avsc && exec millrace-*/bin/millrace demo $1",
                                Launched.ROOT.resolve("packaging/release").toString(),
                                port))
                .output();

        assertThat(story)
                .containsSubsequence(
                        "simulated",
                        "commit ",
                        "applied at",
                        "ready at",
                        "[info] ReconciliationSucceeded",
                        "[error] HealthCheckFailed",
                        "$ millrace rollback",
                        "[info] Pinned",
                        "[info] ReconciliationSucceeded",
                        "$ millrace plan",
                        "Deleted:",
                        "shop:1.1.1",
                        "maintenance deleted",
                        "[info] ReconciliationSucceeded");
        assertThat(Ports.freeFrom(ports.base())).isEqualTo(ports);
    }

    @Test
    void dataSurvivesAKillAndAStopAndTheAmbientClusterIsLeftAlone() throws Exception {
        AtomicInteger ambientCalls = new AtomicInteger();
        try (LocalServer ambient = LocalServer.http(0, exchange -> {
            ambientCalls.incrementAndGet();
            exchange.close();
        })) {
            String config =
                    "{current-context: a, contexts: [{name: a, context: {cluster: a}}], clusters: [{name: a, cluster: {server: '"
                            + ambient.url() + "'}}]}";
            Path kubeconfig = Files.writeString(folder.resolve("ambient"), config);
            Map<String, String> environment =
                    Map.of("KUBECONFIG", kubeconfig.toString(), "MILLRACE_KUBECONFIG", kubeconfig.toString());
            String history;

            try (Launched first = up(environment)) {
                assertThat(shell("echo $MILLRACE_SCHEMA_REGISTRY_URL $MILLRACE_WEBHOOK_URL"))
                        .isEqualToIgnoringNewLines(
                                ports.url(Ports.Use.SCHEMA_REGISTRY) + " " + ports.url(Ports.Use.WEBHOOKS));
                shell(
                        "echo '{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: kept}, spec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: none}}}' | (echo ---; cat) | kubectl apply -f -");
                eventually(() -> assertThat(shell("\"$0\" events")).contains("RunBlocked"));
                history = shell("\"$0\" events");
                List<ProcessHandle> children = first.handle().descendants().toList();
                assertThat(children)
                        .hasSizeGreaterThanOrEqualTo(3)
                        .allSatisfy(child -> assertThat(stat(child, 2))
                                .as("its process group")
                                .isEqualTo(stat(first.handle(), 2)));

                first.handle().destroyForcibly();
                eventually(() -> assertThat(children)
                        .allMatch(child -> !child.isAlive() || stat(child, 0).equals("Z")));
            }
            for (int restart = 0; restart < 2; restart++) {
                try (Launched again = up(environment)) {
                    assertThat(shell("kubectl get ks")).contains("kept", "False");
                    assertThat(shell("\"$0\" events")).startsWith(history);
                    assertThat(again.terminate()).isZero();
                    assertThat(Ports.freeFrom(ports.base())).isEqualTo(ports);
                }
            }
            assertThat(ambientCalls).hasValue(0);
            assertThat(kubeconfig).hasContent(config);
        }
    }

    @Test
    void withAKubeconfigItStartsNoControlPlaneAndAFolderServesOneStack() throws Exception {
        try (DataFolder data = new DataFolder(folder.resolve("cluster"));
                ControlPlane cluster = new ControlPlane(data, PortRanges.take(), Launched.TOOLBOX);
                Launched stack = up(Map.of(), "--kubeconfig=" + cluster.awaitReady())) {
            assertThat(stack.handle().descendants())
                    .noneMatch(child -> child.info().command().orElse("").matches(".*(etcd|kube-).*"));
            assertThat(shell("echo $KUBECONFIG; kubectl get crds"))
                    .contains(data.resolve("kubeconfig").toString(), "kustomizations.kustomize.toolkit.fluxcd.io");

            Launched second = Launched.millrace(folder, Map.of(), "up", "--dir=my stack");
            assertThat(second.exitCode()).isEqualTo(1);
            assertThat(second.err()).contains("is already in use by a running stack");
        }
    }

    @Test
    void aBusyPortIsNamed() throws Exception {
        try (ServerSocket taken =
                new ServerSocket(ports.address(Ports.Use.KAFKA).port(), 1, InetAddress.getLoopbackAddress())) {
            Launched stack = Launched.millrace(folder, Map.of(), "up", port);

            assertThat(stack.exitCode()).isEqualTo(1);
            assertThat(stack.err()).contains("port " + taken.getLocalPort() + " is already in use", "--port");
            assertThat(stack.out()).isEmpty();
        }
    }

    private Launched up(Map<String, String> environment, String... flags) throws Exception {
        Launched stack = Launched.millrace(
                folder,
                environment,
                Stream.concat(Stream.of("up", "--dir=my stack", port), Stream.of(flags))
                        .toArray(String[]::new));
        eventually(() -> assertThat(stack.out()).as(stack.err()).startsWith("ready"));
        return stack;
    }

    /** Runs a script after the stack's env file, with the millrace command as $0 and no cache in the user's home. */
    private String shell(String script) throws Exception {
        return new Launched(
                        folder,
                        Map.of("KUBECACHEDIR", folder.resolve("cache").toString()),
                        List.of(
                                "sh",
                                "-c",
                                ". './my stack/env' && " + script,
                                Launched.ROOT.resolve("millrace").toString()))
                .output();
    }

    /** A field of /proc/PID/stat, counted from the state. A process that has gone is as good as a zombie. */
    private static String stat(ProcessHandle process, int field) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid() + "/stat"))
                    .replaceFirst("^.*\\) ", "")
                    .split(" ", -1)[field];
        } catch (IOException e) {
            return "Z";
        }
    }
}
