package io.millrace.e2e;

import static io.millrace.e2e.Team.configMap;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.platform.files.Folders;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.git.GitBackend;
import io.millrace.sandbox.git.GitFolder;
import io.millrace.sandbox.programs.Program;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Writes the next folder of {@code src/test/stored}, for {@link StoredStackTest}. It runs only when it is named. */
class StoredSample {
    /** What a stack stores. Its keys, tokens and logs are made anew when they are missing. */
    private static final String KEPT = "(etcd|kafka|sources/artifacts)/.*|schemas.json";

    @Test
    void write(@TempDir Path folder) throws Exception {
        Path git = Launched.install(Program.GIT);
        GitFolder repository = new GitFolder(git, folder.resolve("git/shop"));
        Path target = Files.createDirectories(StoredStackTest.SAMPLES);
        target = Files.createDirectory(
                target.resolve(Integer.toString(Folders.list(target).size() + 1)));
        try (LocalServer server = LocalServer.http(0, new GitBackend(git, folder.resolve("git")));
                UpStack stack = new UpStack(folder)) {
            repository
                    .write("app/web.yaml", Team.deployment("1"))
                    .write("app/old.yaml", configMap("old", "1"))
                    .write("bad/bad.yaml", "a: [")
                    .write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
                    .write("chart/templates/map.yaml", configMap("of-the-chart", "1"))
                    .commit("Release 1");
            // The Provider's Secret is missing, so every alert stays in the outbox.
            stack.apply("""
                    {apiVersion: notification.toolkit.fluxcd.io/v1beta3, kind: Provider, metadata: {name: hook}, spec: {type: generic, secretRef: {name: hook}}}
                    ---
                    {apiVersion: notification.toolkit.fluxcd.io/v1beta3, kind: Alert, metadata: {name: all}, spec: {providerRef: {name: hook}, eventSources: [{kind: Kustomization, name: '*'}]}}
                    """);
            stack.shell("""
                    "$0" create source git shop -n default --url %s/shop --branch main --interval 1h
                    "$0" create kustomization app -n default --source shop --path app --target-namespace default --prune --wait --interval 1h
                    "$0" create helmrelease chart -n default --source GitRepository/shop --chart chart --interval 1h
                    "$0" create kustomization bad -n default --source shop --path bad --interval 1h --export | kubectl apply -f -
                    """.formatted(server.url()));
            repository
                    .write("app/web.yaml", Team.deployment("2"))
                    .delete("app/old.yaml")
                    .commit("Release 2");
            stack.shell("""
                    "$0" reconcile kustomization app -n default --with-source
                    "$0" rollback kustomization app -n default --reason "Release 2 is slow"
                    "$0" freeze -n default -l tier=prod --for 1h --reason Sale
                    "$0" suspend source git shop -n default
                    """);
            AtomicInteger size = new AtomicInteger();
            await().atMost(Duration.ofMinutes(1))
                    .pollInterval(Duration.ofSeconds(3))
                    .until(() -> size.getAndSet(stack.events().size()) == size.get());
            Files.write(
                    target.resolve("events.txt"),
                    stack.events().stream().map(StoredStackTest::name).toList());
            Files.write(target.resolve("units.txt"), StoredStackTest.units(stack, ""));
            stack.shell("\"$0\" audit keygen key; \"$0\" audit export audit.zip --signing-key key");
        }
        Files.copy(folder.resolve("audit.zip"), target.resolve("audit.zip"));
        Files.copy(folder.resolve("key.pub"), target.resolve("key.pub"));
        Path data = folder.resolve("stack");
        try (ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(target.resolve("stack.zip")));
                Stream<Path> files = Files.walk(data)) {
            for (Path file : files.filter(Files::isRegularFile).sorted().toList()) {
                String name = data.relativize(file).toString();
                if (name.matches(KEPT) && !name.endsWith(".tmp")) {
                    zip.putNextEntry(new ZipEntry(name));
                    Files.copy(file, zip);
                }
            }
        }
        assertThat(target.resolve("events.txt"))
                .content()
                .contains("ObjectChanged", "ReadinessChanged")
                .doesNotContain("Delivered");
    }
}
