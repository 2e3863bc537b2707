package io.millrace.e2e.bench;

import io.millrace.platform.service.Logging;
import io.millrace.platform.service.Reactor;
import io.millrace.sandbox.Ports;
import io.millrace.sandbox.kafka.Broker;
import io.millrace.sandbox.kafka.RegistryApi;
import io.millrace.sandbox.kafka.SchemaStore;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import io.millrace.schemas.LogSettings;
import io.vertx.core.Vertx;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;

/** A broker, and the four distributions with their shipped settings, each in a process of its own. */
final class Services implements AutoCloseable {
    private static final Map<String, Ports.Use> ENDPOINTS = new TreeMap<>(Map.of(
            "source-watcher", Ports.Use.SOURCE_WATCHER,
            "reconciler", Ports.Use.RECONCILER,
            "health-checker", Ports.Use.HEALTH_CHECKER,
            "notifier", Ports.Use.NOTIFIER));

    final Usage broker;
    final LogSettings log;

    private final Plane plane;
    private final Map<String, Child> running = new TreeMap<>();

    /** The broker and the schema registry. Its arguments are a folder and the first port. */
    static final class BrokerMain {
        private BrokerMain() {}

        public static void main(String[] arguments) throws Exception {
            Logging.to(System.err, Logging.Format.TEXT, Logging.Level.INFO);
            Path folder = Path.of(arguments[0]);
            Ports ports = new Ports(Integer.parseInt(arguments[1]));
            new Broker(folder.resolve("kafka"), ports).start();
            Vertx vertx = new Reactor().vertx();
            ports.address(Ports.Use.SCHEMA_REGISTRY)
                    .serve(
                            vertx,
                            "the schema registry",
                            RegistryApi.router(vertx, new SchemaStore(folder.resolve("schemas.json"))));
            System.out.println("serving");
            Thread.currentThread().join();
        }
    }

    Services(Plane plane) throws Exception {
        this.plane = plane;
        log = LogSettings.of(
                plane.ports.address(Ports.Use.KAFKA).toString(), plane.ports.url(Ports.Use.SCHEMA_REGISTRY));
        // The JVM options of "millrace up", which holds the same broker.
        broker = Usage.of(plane.start(
                "broker",
                Map.of(),
                List.of(
                        jdk("java").toString(),
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-Xms32m",
                        "-cp",
                        System.getProperty("java.class.path"),
                        BrokerMain.class.getName(),
                        plane.folder.toString(),
                        Integer.toString(plane.ports.base()))));
        Plane.until(
                "the broker serves",
                () -> Files.readAllLines(plane.folder.resolve("logs/broker.log"))
                        .contains("serving"));
        start();
    }

    /** Returns once all four are ready. */
    void start() throws Exception {
        for (Map.Entry<String, Ports.Use> service : ENDPOINTS.entrySet()) {
            String name = service.getKey();
            Path launcher = plane.setup.root().resolve(name + "/target/dist/bin/millrace-" + name);
            running.put(name, plane.start(name, variables(service.getValue()), List.of(launcher.toString())));
        }
        for (Ports.Use endpoints : ENDPOINTS.values()) {
            Plane.awaitOk(plane.ports.url(endpoints) + "/readyz");
        }
    }

    /** Stops all four with SIGTERM. */
    void stop() throws InterruptedException {
        running.values().forEach(child -> child.handle().destroy());
        for (Child child : running.values()) {
            child.waitFor(Duration.ofMinutes(1)).orElseThrow();
        }
    }

    Map<String, Usage> usage() {
        Map<String, Usage> usage = new TreeMap<>();
        running.forEach((name, child) -> usage.put(name, Usage.of(child)));
        return usage;
    }

    double sum(ToDoubleFunction<Usage> figure) {
        return usage().values().stream().mapToDouble(figure).sum();
    }

    void recordPeaks(String work) {
        Results results = plane.setup.results();
        results.add(work, "services-peak-mib", sum(Usage::peakMib));
        usage().forEach((name, usage) -> results.add(work, name + "-peak-mib", usage.peakMib()));
    }

    private Map<String, String> variables(Ports.Use endpoints) throws IOException, InterruptedException {
        Setup setup = plane.setup;
        return Map.of(
                "KUBECONFIG", plane.kubeconfig.toString(),
                "MILLRACE_KAFKA_BOOTSTRAP_SERVERS", log.bootstrapServers(),
                "MILLRACE_SCHEMA_REGISTRY_URL", plane.ports.url(Ports.Use.SCHEMA_REGISTRY),
                "MILLRACE_HTTP_ADDRESS", plane.ports.address(endpoints).toString(),
                "MILLRACE_STORAGE_ADDRESS",
                        plane.ports.address(Ports.Use.ARTIFACTS).toString(),
                "MILLRACE_WEBHOOK_ADDRESS",
                        plane.ports.address(Ports.Use.WEBHOOKS).toString(),
                "MILLRACE_KUSTOMIZE", setup.toolbox().install(Program.KUSTOMIZE).toString(),
                "MILLRACE_HELM", setup.toolbox().install(Program.HELM).toString(),
                "MILLRACE_DIGEST_KEY", "the benchmark holds no secret",
                "JAVA_OPTS",
                        "-Djava.io.tmpdir=" + Files.createDirectories(plane.folder.resolve("tmp")) + " "
                                + setup.javaOptions()
                                + (setup.profile()
                                        ? " -XX:StartFlightRecording=settings=profile -XX:FlightRecorderOptions=stackdepth=128"
                                        : ""));
    }

    private static Path jdk(String program) {
        return Path.of(System.getProperty("java.home"), "bin", program);
    }

    /** Saves the recordings, if there are any. */
    private void saveProfiles() throws IOException, InterruptedException {
        if (plane.setup.profile()) {
            for (Map.Entry<String, Usage> service : usage().entrySet()) {
                Child.run(
                        jdk("jcmd"),
                        plane.folder,
                        Map.of(),
                        Long.toString(service.getValue().pid()),
                        "JFR.dump",
                        "filename=" + plane.folder.resolve("logs/" + service.getKey() + ".jfr"));
            }
        }
    }

    @Override
    public void close() throws IOException, InterruptedException {
        saveProfiles();
    }
}
