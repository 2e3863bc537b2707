package io.millrace.e2e.bench;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.millrace.platform.text.Json;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import tools.jackson.databind.node.ObjectNode;

/** Every sample, by what was done and by what was measured. */
final class Results {
    private final Map<String, Map<String, List<Double>>> figures = new LinkedHashMap<>();
    private final Map<String, Map<String, List<Double>>> costs = new LinkedHashMap<>();

    void add(String work, String name, double value) {
        add(figures, work, name, value);
    }

    /** Requests and processor time, which only the table shows. */
    void addCost(String work, String name, double value) {
        add(costs, work, name, value);
    }

    /** Adds how many times as large the latest sample of {@code name} is as that of {@code base}, if both were measured. */
    void addRatio(String work, String name, String base) {
        List<Double> above = figures.getOrDefault(work, Map.of()).get(name);
        List<Double> below = figures.getOrDefault(work, Map.of()).get(base);
        if (above != null && below != null) {
            add(work, name + "-to-" + base + "-ratio", above.get(above.size() - 1) / below.get(below.size() - 1));
        }
    }

    double median(String work, String name) {
        return median(requireNonNull(figures.get(work)).get(name));
    }

    String json() {
        ObjectNode all = Json.object();
        figures.forEach((work, named) -> named.forEach((name, samples) ->
                all.withObjectProperty(work).put(name, Math.round(median(samples) * 1000) / 1000.0)));
        return all.toString();
    }

    String table() {
        StringBuilder text =
                new StringBuilder("Median (range) of the samples. Seconds, unless the name says otherwise.\n");
        figures.forEach((work, named) -> named.forEach((name, samples) -> text.append(String.format(
                Locale.ROOT,
                "%-16s %-32s %10.3f  (%.3f to %.3f) of %d%n",
                work,
                name,
                median(samples),
                Collections.min(samples),
                Collections.max(samples),
                samples.size()))));
        text.append(costs.isEmpty() ? "" : "\nMedian costs: API requests, and seconds of processor time.\n");
        costs.forEach((work, named) -> text.append(work)
                .append(": ")
                .append(named.entrySet().stream()
                        .map(cost -> cost.getKey() + " " + brief(median(cost.getValue())))
                        .collect(joining(", ")))
                .append('\n'));
        return text.toString().stripTrailing();
    }

    private static String brief(double value) {
        return String.format(Locale.ROOT, "%.2f", value).replaceFirst("\\.?0+$", "");
    }

    private static void add(Map<String, Map<String, List<Double>>> to, String work, String name, double value) {
        to.computeIfAbsent(work, unused -> new LinkedHashMap<>())
                .computeIfAbsent(name, unused -> new ArrayList<>())
                .add(value);
    }

    private static double median(List<Double> samples) {
        List<Double> sorted = samples.stream().sorted().toList();
        return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
    }
}
