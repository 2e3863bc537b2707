package io.millrace.e2e;

import static io.millrace.e2e.Launched.eventually;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

/** Counts a Bundle's writes in the API server's own metrics. It is no part of the suite; docs/bundles.md has its command. */
@OnRig
class BundleBenchmark {
    private static final int NAMESPACES = Integer.getInteger("namespaces", 2_000);
    private static final Duration IDLE = Duration.ofSeconds(Integer.getInteger("idle", 20));

    private interface Change {
        void make() throws Exception;
    }

    @Test
    void eachNamespaceCostsOneWrite(Rig rig, Team team) throws Exception {
        TestBundle bundle = new TestBundle(rig, team);
        for (int i = 0; i < NAMESPACES; i++) {
            bundle.namespace("n" + i, true);
        }
        // The controller manager's own writes to new namespaces end before the first measurement.

        eventually(() -> assertThat(team.api
                        .listMetadata(ObjectId.of("v1", "ConfigMap", "", ""), "")
                        .size())
                .isGreaterThan(NAMESPACES));
        String pem = TestCa.named("One").pem()
                + TestCa.named("Two").pem()
                + TestCa.named("Three").pem();
        String source = bundle.offer(pem);

        measure(rig, bundle, "first sync", NAMESPACES, () -> bundle.put("", source, "configMap: {key: ca.pem}"));
        assertThat(team.api.listMetadata(
                        ObjectId.of("v1", "ConfigMap", "", ""), "trust.cert-manager.io/bundle=" + bundle.name))
                .hasSize(NAMESPACES);

        String before = requests(rig, "configmaps|bundles", "APPLY|PATCH|PUT|DELETE") + " "
                + bundle.events(RunStarted.class).size();
        await().during(IDLE)
                .atMost(IDLE.multipliedBy(2))
                .pollInterval(Duration.ofSeconds(2))
                .untilAsserted(() -> assertThat(requests(rig, "configmaps|bundles", "APPLY|PATCH|PUT|DELETE") + " "
                                + bundle.events(RunStarted.class).size())
                        .isEqualTo(before));
        System.out.println(
                "bundle: idle for " + IDLE.toSeconds() + " s: no write to a target or to the Bundle, and no run");

        measure(rig, bundle, "new namespace", 1, () -> bundle.namespace("new", true));
        measure(rig, bundle, "deleted target", 1, () -> bundle.delete(bundle.target(bundle.name + "-new")));
        String more = pem + TestCa.named("Four").pem();
        measure(
                rig,
                bundle,
                "added CA",
                NAMESPACES + 1,
                () -> bundle.edit(
                        ObjectId.of("v1", "ConfigMap", TestBundle.TRUST, bundle.name + "-cas"),
                        "{data: {ca.crt: " + Json.write(more) + "}}"));
        measure(rig, bundle, "restart", 0, () -> rig.restart("reconciler"));
    }

    private static void measure(Rig rig, TestBundle bundle, String what, int writes, Change change) throws Exception {
        long before = requests(rig, "configmaps", "APPLY");
        int runs = bundle.events(RunFinished.class).size();
        Instant start = Instant.now();
        change.make();
        eventually(() -> assertThat(bundle.events(RunFinished.class)).hasSizeGreaterThan(runs));
        Duration took = Duration.between(start, Instant.now());
        bundle.awaitSynced("True");
        await().during(Duration.ofSeconds(2))
                .untilAsserted(() -> assertThat(requests(rig, "configmaps", "APPLY") - before)
                        .isEqualTo(writes));
        assertThat(bundle.events(RunFinished.class)).hasSize(runs + 1);
        System.out.println("bundle: " + what + ": " + writes + " writes, " + took.toMillis() + " ms");
    }

    /** Dry runs and refused requests count too. */
    private static long requests(Rig rig, String resources, String verbs) {
        return rig.sandbox
                .cluster()
                .client()
                .raw("/metrics")
                .lines()
                .filter(line -> line.startsWith("apiserver_request_total")
                        && line.matches(".*resource=\"(" + resources + ")\".*verb=\"(" + verbs + ")\".*"))
                .mapToLong(line -> (long) Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1)))
                .sum();
    }
}
