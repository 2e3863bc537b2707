package io.millrace.e2e.bench;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.text.Json;
import io.millrace.platform.work.Threads;
import io.millrace.sandbox.programs.Child;
import io.millrace.sandbox.programs.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.DoubleAccumulator;

/** Many releases of one chart, installed and then upgraded by Millrace and by plain helm. */
final class Releases {
    private static final int HELMS_AT_ONCE = 8;
    /** The work that makes each revision. */
    private static final List<String> WORK = List.of("helm-install", "helm-upgrade");

    private Releases() {}

    static void measure(Setup setup, int count, List<Engine.Kind> engines) throws Exception {
        List<App> apps = App.many("release", count);
        if (engines.contains(Engine.Kind.MILLRACE)) {
            withMillrace(setup, apps);
        }
        if (engines.contains(Engine.Kind.FLOOR)) {
            withHelm(setup, apps);
        }
        WORK.forEach(work -> setup.results().addRatio(work, "millrace", "helm"));
    }

    /** Each release has a HelmChart of its own, which is packaged from Git. */
    private static void withMillrace(Setup setup, List<App> apps) throws Exception {
        try (Plane plane = new Plane(setup, "helm")) {
            writeChart(plane);
            Fleet fleet = new Fleet(plane, Engine.Kind.MILLRACE, 0, "");
            Watch releases = plane.own(new Watch(
                    plane,
                    "/apis/helm.toolkit.fluxcd.io/v2/helmreleases",
                    release ->
                            MillraceEngine.isReady(release) ? Json.text(release, "/status/observedGeneration") : ""));
            DoubleAccumulator tools = new DoubleAccumulator(Math::max, 0);
            Usage reconciler = requireNonNull(fleet.services().usage().get("reconciler"));
            ScheduledExecutorService sampler = Executors.newSingleThreadScheduledExecutor(Threads.named("sampler"));
            plane.own(sampler::shutdownNow);
            var unused = sampler.scheduleAtFixedRate(
                    () -> tools.accumulate(reconciler.childrenMib()), 0, 500, TimeUnit.MILLISECONDS);
            for (int revision : List.of(1, 2)) {
                String image = App.image(revision);
                fleet.stopwatch.time(WORK.get(revision - 1), () -> {
                    plane.each(apps, app -> plane.apply(release(app.name(), image)));
                    releases.await(Engine.all(apps, Integer.toString(revision)));
                    plane.awaitImages(apps, image);
                });
            }
            fleet.services().recordPeaks("helm-memory");
            setup.results().add("helm-memory", "helm-processes-peak-mib", tools.get());
        }
    }

    /** helm has its defaults, so it shares one discovery cache and waits for no workload. */
    private static void withHelm(Setup setup, List<App> apps) throws Exception {
        try (Plane plane = new Plane(setup, "helm-plain")) {
            writeChart(plane);
            // It warms the control plane, and gives it the same CRDs.
            Fleet unused = new Fleet(plane, Engine.Kind.FLOOR, 0, "");
            Path helm = setup.toolbox().install(Program.HELM);
            Path home = Files.createDirectories(plane.folder.resolve("home"));
            for (int revision : List.of(1, 2)) {
                String image = App.image(revision);
                new Stopwatch(plane, "helm").time(WORK.get(revision - 1), () -> {
                    plane.each(
                            HELMS_AT_ONCE,
                            apps,
                            app -> Child.run(
                                    helm,
                                    home,
                                    Map.of("KUBECONFIG", plane.kubeconfig.toString()),
                                    revision == 1 ? "install" : "upgrade",
                                    app.name(),
                                    plane.git.path().resolve("chart").toString(),
                                    "--namespace=" + Plane.APPS,
                                    "--set=image=" + image));
                    plane.awaitImages(apps, image);
                });
            }
        }
    }

    private static void writeChart(Plane plane) throws IOException {
        plane.git
                .write("chart/Chart.yaml", "apiVersion: v2\nname: web\nversion: 1.0.0\n")
                .write("chart/templates/all.yaml", App.manifests("{{ .Release.Name }}-web", "{{ .Values.image }}"));
    }

    private static String release(String name, String image) {
        return """
                apiVersion: helm.toolkit.fluxcd.io/v2
                kind: HelmRelease
                metadata: {name: %s, namespace: %s}
                spec:
                  interval: 1h
                  chart: {spec: {chart: ./chart, sourceRef: {kind: GitRepository, name: apps, namespace: default}}}
                  values: {image: '%s'}
                """.formatted(name, Plane.APPS, image);
    }
}
