package io.millrace.e2e.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import io.millrace.platform.cluster.Cluster;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Closer;
import io.millrace.platform.service.Reactor;
import io.millrace.platform.text.Certificates;
import io.millrace.platform.text.Json;
import io.millrace.platform.work.Threads;
import io.millrace.platform.yaml.YamlException;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.sandbox.DataFolder;
import io.millrace.sandbox.LocalServer;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.git.GitBackend;
import io.millrace.sandbox.git.GitFolder;
import io.millrace.sandbox.kube.ControlPlane;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import javax.net.ssl.HttpsURLConnection;
import org.awaitility.core.ConditionFactory;
import tools.jackson.databind.JsonNode;

/** One trial's fresh control plane, Git repository and Git server. It owns all that the trial starts. */
final class Plane implements AutoCloseable {
    static final String APPS = "apps";
    static final String MANAGER = "bench";

    private static final int AT_ONCE = 32;
    private static final Duration START_PATIENCE = Duration.ofMinutes(3);

    final Setup setup;
    final Path folder;
    final Ports ports = Ports.freeFrom(25_000);
    final Path kubeconfig;
    final Cluster cluster;
    final ObjectApi api;
    final GitFolder git;
    final String gitUrl;
    /** The image of each Deployment. */
    final Watch images;

    private final Closer closer = new Closer();
    private final ExecutorService senders = pool(AT_ONCE);

    private final Map<String, Usage> processes = new LinkedHashMap<>();

    /** One request about one thing. */
    interface Request<T> {
        void send(T thing) throws Exception;
    }

    Plane(Setup setup, String name) throws Exception {
        this.setup = setup;
        folder = setup.freshFolder(name);

        kubeconfig = own(new ControlPlane(own(new DataFolder(folder)), ports, setup.toolbox()))
                .awaitReady();
        cluster = own(Cluster.fromKubeconfig(kubeconfig, own(new Reactor()).vertx()));
        api = cluster.asMillrace();
        Path program = setup.toolbox().install(Program.GIT);
        git = new GitFolder(program, folder.resolve("git/apps"));
        // Git would otherwise repack in the background, in the middle of a measurement.
        git.run("config", "maintenance.auto", "false");
        gitUrl = own(LocalServer.http(0, new GitBackend(program, folder.resolve("git"))))
                        .url()
                + "/apps";
        apply("{apiVersion: v1, kind: Namespace, metadata: {name: " + APPS + "}}");
        images = own(new Watch(
                this,
                "/apis/apps/v1/deployments",
                deployment -> Json.text(deployment, "/spec/template/spec/containers/0/image")));
        ProcessHandle.current()
                .children()
                .forEach(child -> child.info()
                        .command()
                        .map(command -> Path.of(command).getFileName().toString())
                        .filter(command -> command.matches("etcd|kube-.*"))
                        .ifPresent(command -> processes.put(command, new Usage(child.pid()))));
        processes.put("bench", new Usage(ProcessHandle.current().pid()));
    }

    <T extends AutoCloseable> T own(T part) {
        return closer.own(part);
    }

    /** Starts a program whose processor time is counted under this name. */
    Child start(String name, Map<String, String> variables, List<String> command) throws IOException {
        Child child = own(setup.start(folder.resolve("logs/" + name + ".log"), variables, command));
        processes.put(name, Usage.of(child));
        return child;
    }

    Map<String, Usage> processes() {
        return processes;
    }

    static JsonNode parse(String yaml) throws YamlException {
        return YamlReader.read(yaml.getBytes(UTF_8), "the benchmark's manifest")
                .get(0)
                .content();
    }

    void apply(String yaml) throws Exception {
        api.apply(parse(yaml), MANAGER);
    }

    void annotate(ObjectId id, String name, String value) throws Exception {
        api.merge(id, Json.tree(Map.of("metadata", Map.of("annotations", Map.of(name, value)))), MANAGER);
    }

    /** Sends 32 requests at a time, and returns when all are answered. */
    <T> void each(List<T> things, Request<T> request) throws Exception {
        each(senders, things, request);
    }

    <T> void each(int atOnce, List<T> things, Request<T> request) throws Exception {
        each(pool(atOnce), things, request);
    }

    private static <T> void each(ExecutorService pool, List<T> things, Request<T> request) throws Exception {
        for (Future<Boolean> sent : pool.invokeAll(things.stream()
                .<Callable<Boolean>>map(thing -> () -> {
                    request.send(thing);
                    return true;
                })
                .toList())) {
            sent.get();
        }
    }

    private ExecutorService pool(int threads) {
        ExecutorService pool = Executors.newFixedThreadPool(threads, Threads.named("sender"));
        own(pool::shutdownNow);
        return pool;
    }

    /** Returns once each app's Deployment has this image, or for an empty one, is gone. */
    void awaitImages(List<App> apps, String image) throws Exception {
        images.await(apps.stream().collect(Collectors.toMap(App::objectName, app -> image)));
    }

    HttpsURLConnection open(String path) throws IOException, GeneralSecurityException {
        HttpsURLConnection connection =
                (HttpsURLConnection) URI.create("https://" + ports.address(Ports.Use.API_SERVER) + path)
                        .toURL()
                        .openConnection(Proxy.NO_PROXY);
        connection.setSSLSocketFactory(
                Certificates.trusting(Files.readString(folder.resolve("kube/certs/apiserver.crt")))
                        .getSocketFactory());
        connection.setRequestProperty(
                "Authorization",
                "Bearer " + Files.readString(folder.resolve("kube/admin-token")).strip());
        connection.setRequestProperty("Accept", "application/json");
        return connection;
    }

    /** Waits until a URL on loopback answers 200. */
    static void awaitOk(String url) {
        until(url + " answers", () -> {
            HttpURLConnection connection =
                    (HttpURLConnection) URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
            try {
                return connection.getResponseCode() == 200;
            } catch (IOException notYet) {
                return false;
            } finally {
                connection.disconnect();
            }
        });
    }

    static void until(String what, Callable<Boolean> condition) {
        polling(Duration.ofMillis(50), START_PATIENCE)
                .alias(what + " (the logs are in e2e/target/bench)")
                .pollDelay(Duration.ZERO)
                .until(condition);
    }

    /** Waits in this thread alone, and leaves other threads' failures to them. */
    static ConditionFactory polling(Duration interval, Duration patience) {
        return await().pollInSameThread()
                .dontCatchUncaughtExceptions()
                .pollInterval(interval)
                .atMost(patience);
    }

    @Override
    public void close() throws IOException {
        closer.close();
        Folders.delete(folder.resolve("etcd"));
        Folders.delete(folder.resolve("kafka"));
    }
}
