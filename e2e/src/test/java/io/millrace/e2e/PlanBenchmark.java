package io.millrace.e2e;

import static io.millrace.e2e.PlanCheckout.unit;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.sandbox.git.GitFolder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Times {@code millrace plan}, from its start to its exit. It is no part of the suite; docs/performance.md has its command. */
class PlanBenchmark {
    private static final int UNITS = Integer.getInteger("units", 300);
    private static final int RUNS = 5;
    private static final String SERVICE =
            "{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}";

    @Test
    void oneChangeAmongManyUnits(@TempDir Path folder) throws Exception {
        PlanCheckout checkout = PlanCheckout.in(folder);
        GitFolder git = checkout.git();
        git.write("cluster/sync.yaml", unit("flux-system", "cluster", "prune: true"))
                .write("cluster/apps.yaml", unit("apps", "units", "prune: true"))
                .write(
                        "cluster/settings.yaml",
                        "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: flux-system}, data: {region: north}}")
                .write("base/kustomization.yaml", "resources: [web.yaml, service.yaml]")
                .write("base/web.yaml", Team.deployment("1"))
                .write("base/service.yaml", SERVICE);
        for (int at = 0; at < UNITS; at++) {
            write(git, at, "1");
        }
        git.commit("Base");
        for (int at = 0; at < 3; at++) {
            write(git, at, "2");
            measure(
                    checkout,
                    List.of("a plain folder", "an overlay", "a release").get(at),
                    1,
                    RUNS);
            git.commit("Change one");
        }
        for (int at = 0; at < UNITS; at++) {
            write(git, at, "3");
        }
        measure(checkout, "every unit", UNITS, 1);
    }

    private static void measure(PlanCheckout checkout, String what, int objects, int runs) throws Exception {
        double[] seconds = new double[runs];
        for (int run = 0; run < runs; run++) {
            long start = System.nanoTime();
            JsonNode plan = checkout.json(1);
            seconds[run] = (System.nanoTime() - start) / 1e9;
            assertThat(PlanCheckout.changes(plan))
                    .filteredOn(change -> change.startsWith("change Deployment/"))
                    .hasSize(objects);
        }
        Arrays.sort(seconds);
        System.out.printf(
                Locale.ROOT,
                "%d units, a change to %s: %.1f s (%.1f-%.1f)%n",
                UNITS,
                what,
                seconds[runs / 2],
                seconds[0],
                seconds[runs - 1]);
    }

    /** A third each are plain folders, overlays on one base, and releases of a chart of their own. */
    private static void write(GitFolder git, int at, String tag) throws Exception {
        String name = "app-" + at;
        String folder = "apps/" + name;
        if (at % 3 == 2) {
            for (Map.Entry<String, String> file : Charts.files("1.0.0").entrySet()) {
                git.write(folder + "/" + file.getKey(), file.getValue().replace("name: web", "name: " + name));
            }
            git.write(
                    "units/" + name + ".yaml",
                    PlanCheckout.release(name, PlanCheckout.chartIn(folder) + ", values: {tag: '" + tag + "'}"));
            return;
        }
        git.write(
                        "units/" + name + ".yaml",
                        unit(
                                name,
                                folder,
                                "prune: true, postBuild: {substituteFrom: [{kind: ConfigMap, name: settings}]}, targetNamespace: "
                                        + name))
                .write(folder + "/map.yaml", Team.configMap("map", "${region}"));
        if (at % 3 == 0) {
            git.write(folder + "/web.yaml", Team.deployment(tag)).write(folder + "/service.yaml", SERVICE);
        } else {
            git.write(
                            folder + "/kustomization.yaml",
                            "{resources: [../../base, map.yaml], namePrefix: %s-, images: [{name: example.com/web, newTag: '%s'}], patches: [{path: patch.yaml}]}"
                                    .formatted(name, tag))
                    .write(
                            folder + "/patch.yaml",
                            "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 2}}");
        }
    }
}
