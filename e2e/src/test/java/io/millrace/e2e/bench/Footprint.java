package io.millrace.e2e.bench;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToDoubleFunction;

/** What Millrace costs as it grows, and while nothing happens. */
final class Footprint {
    private static final Duration IDLE = Duration.ofSeconds(30);
    private static final double NOTABLE_PERCENT = 0.01;

    private Footprint() {}

    static void scale(Setup setup, int count) throws Exception {
        for (int apps : List.of(count, 10 * count)) {
            try (Plane plane = new Plane(setup, "scale-" + apps)) {
                exercise(plane, apps, "@" + apps);
            }
        }
        Results results = setup.results();
        for (String work : List.of("cold", "change-all")) {
            results.add("scale", work + "-per-app-ratio", growth(results, work, "millrace", count) / 10);
            results.add("scale", work + "-processor-per-app-ratio", growth(results, "processor", work, count) / 10);
        }
        results.add("scale", "processor-per-app-ratio", growth(results, "processor", "both", count) / 10);
        results.add("scale", "memory-per-app-ratio", growth(results, "memory", "services-mib", count) / 10);
        results.add("scale", "change-one-ratio", growth(results, "change-one", "millrace", count));
    }

    static void memory(Setup setup, int count) throws Exception {
        try (Plane plane = new Plane(setup, "memory")) {
            exercise(plane, count, "@" + count);
        }
    }

    static void idle(Setup setup, int count) throws Exception {
        try (Plane plane = new Plane(setup, "idle")) {
            Fleet fleet = new Fleet(plane, Engine.Kind.MILLRACE, count, "@" + count);
            fleet.cold();
            Services services = fleet.services();
            Map<String, Double> requests = Requests.count(plane.cluster);
            long events = History.size(services.log);
            Map<String, Double> before = new TreeMap<>();
            services.usage().forEach((name, usage) -> before.put(name, usage.ownSeconds()));
            double all = services.sum(Usage::ownSeconds);
            double broker = services.broker.ownSeconds();
            Map<String, Map<String, Double>> threads = new TreeMap<>();
            services.usage().forEach((name, usage) -> threads.put(name, usage.threadSeconds()));
            Thread.sleep(IDLE.toMillis());
            Results results = setup.results();
            double percent = 100.0 / IDLE.toSeconds();
            results.add("idle", "services-core-percent", (services.sum(Usage::ownSeconds) - all) * percent);
            services.usage()
                    .forEach((name, usage) -> results.add(
                            "idle",
                            name + "-core-percent",
                            (usage.ownSeconds() - before.getOrDefault(name, 0.0)) * percent));
            results.add("idle", "broker-core-percent", (services.broker.ownSeconds() - broker) * percent);
            services.usage()
                    .forEach((name, usage) -> usage.threadSeconds().forEach((thread, seconds) -> {
                        double share =
                                (seconds - threads.getOrDefault(name, Map.of()).getOrDefault(thread, 0.0)) * percent;
                        if (share >= NOTABLE_PERCENT) {
                            results.addCost("idle " + name + " threads, in percent of a core", thread, share);
                        }
                    }));
            Map<String, Double> after = Requests.count(plane.cluster);
            ToDoubleFunction<String> made = sort -> after.getOrDefault(sort, 0.0) - requests.getOrDefault(sort, 0.0);
            results.add(
                    "idle",
                    "api-writes",
                    Requests.WRITES.stream().mapToDouble(made).sum() + made.applyAsDouble("dry runs"));
            results.add("idle", "api-reads", made.applyAsDouble("reads"));
            results.add("idle", "events", (double) (History.size(services.log) - events));
        }
    }

    private static void exercise(Plane plane, int apps, String suffix) throws Exception {
        Fleet fleet = new Fleet(plane, Engine.Kind.MILLRACE, apps, suffix);
        Results results = plane.setup.results();
        Services services = fleet.services();
        double cold = processorSeconds(fleet, fleet::cold);
        double changeAll = processorSeconds(fleet, () -> fleet.changeAll(1));
        results.add("processor" + suffix, "cold", cold);
        results.add("processor" + suffix, "change-all", changeAll);
        results.add("processor" + suffix, "both", cold + changeAll);
        fleet.changeOne(4);
        String work = "memory" + suffix;
        results.add(work, "services-mib", services.sum(Usage::residentMib));
        results.add(work, "services-peak-mib", services.sum(Usage::peakMib));
        services.usage().forEach((name, usage) -> results.add(work, name + "-mib", usage.residentMib()));
        results.add(work, "broker-mib", services.broker.residentMib());
    }

    /** What the four services use themselves, without their tools, from one quiet moment to the next. */
    private static double processorSeconds(Fleet fleet, Stopwatch.Work work) throws Exception {
        fleet.stopwatch.awaitQuiet();
        double before = fleet.services().sum(Usage::ownSeconds);
        work.run();
        return fleet.services().sum(Usage::ownSeconds) - before;
    }

    private static double growth(Results results, String work, String name, int count) {
        return results.median(work + "@" + 10 * count, name) / results.median(work + "@" + count, name);
    }
}
