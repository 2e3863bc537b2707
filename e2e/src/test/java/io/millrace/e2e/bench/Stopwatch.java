package io.millrace.e2e.bench;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.awaitility.core.ConditionTimeoutException;

/** Times one piece of work on a quiet machine, and records what it cost. */
record Stopwatch(Plane plane, String engine) {
    private static final Duration WINDOW = Duration.ofMillis(400);
    private static final double QUIET_CORES = 0.2;
    private static final double DISTURBING = 0.15;
    private static final Duration LONGEST_WAIT = Duration.ofSeconds(90);

    /** What is timed. */
    interface Work {
        void run() throws Exception;
    }

    /** Processor time is counted until the work is done, and requests until all is quiet again. */
    void time(String name, Work work) throws Exception {
        awaitQuiet();
        Map<String, Double> requests = Requests.count(plane.cluster);
        // Counting is work for the API server too.
        awaitQuiet();
        Map<String, Double> before = processorSeconds();
        double machine = Usage.machineSeconds();
        long start = System.nanoTime();
        work.run();
        double seconds = (System.nanoTime() - start) / 1e9;
        double all = Usage.machineSeconds() - machine;
        Map<String, Double> after = processorSeconds();
        double others = Math.max(0, all - sum(after) + sum(before));
        awaitQuiet();
        Results results = plane.setup.results();
        results.add(name, engine, seconds);
        String row = name + " " + engine;
        Requests.count(plane.cluster)
                .forEach((sort, count) ->
                        results.addCost(row + " requests", sort, count - requests.getOrDefault(sort, 0.0)));
        after.forEach((process, used) ->
                results.addCost(row + " processor", process, used - before.getOrDefault(process, 0.0)));
        results.addCost(row + " processor", "others", others);
        System.err.printf(
                Locale.ROOT,
                "%s: %.3f s%s%n",
                row,
                seconds,
                others > 0.1 + DISTURBING * all ? ", while something else used the machine" : "");
    }

    void awaitQuiet() {
        AtomicReference<Double> last = new AtomicReference<>(sum(processorSeconds()));
        try {
            Plane.polling(WINDOW, LONGEST_WAIT).pollDelay(WINDOW).until(() -> {
                double used = sum(processorSeconds());
                return used - last.getAndSet(used) < QUIET_CORES * WINDOW.toMillis() / 1000;
            });
        } catch (ConditionTimeoutException e) {
            System.err.println("warning: " + engine + " did not fall quiet");
        }
    }

    private static double sum(Map<String, Double> seconds) {
        return seconds.values().stream().mapToDouble(Double::doubleValue).sum();
    }

    private Map<String, Double> processorSeconds() {
        Map<String, Double> seconds = new LinkedHashMap<>();
        plane.processes().forEach((name, usage) -> {
            seconds.put(name, usage.ownSeconds());
            if (List.of("reconciler", "repo-server", "bench").contains(name)) {
                seconds.put(
                        name.equals("bench") ? "Git server and plain helm" : name + "'s tools", usage.childSeconds());
            }
        });
        return seconds;
    }
}
