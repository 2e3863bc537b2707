package io.millrace.sourcewatcher.helm;

import io.millrace.sourcewatcher.semver.Range;
import java.io.IOException;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/** What a repository's index says of its charts, without the descriptions that make up most of it. */
record ChartIndex(Map<String, List<ChartVersion>> charts) {
    /** One version of a chart. {@code url} may be relative or empty. */
    record ChartVersion(String name, String version, String url, Instant created) {}

    int size() {
        return charts.values().stream().mapToInt(List::size).sum();
    }

    /** About what it takes in memory. */
    int bytes() {
        return 1024
                + charts.entrySet().stream()
                        .mapToInt(chart -> chart.getKey().length()
                                + chart.getValue().stream()
                                        .mapToInt(release -> 160
                                                + release.version().length()
                                                + release.url().length())
                                        .sum())
                        .sum();
    }

    /** That very version, or else the highest in the range. Of equal versions the later wins, as in Flux. */
    ChartVersion find(String name, String wanted) throws IOException {
        List<ChartVersion> releases = charts.getOrDefault(name, List.of());
        if (releases.isEmpty()) {
            throw new IOException("the index has no chart named '" + name + "'");
        }
        List<String> versions =
                choose(releases.stream().map(ChartVersion::version).toList(), wanted);
        return releases.stream()
                .filter(release -> versions.contains(release.version()))
                .max(Comparator.comparing(ChartVersion::created))
                .orElseThrow(
                        () -> new IOException("no '" + name + "' chart with version matching '" + wanted + "' found"));
    }

    static List<String> choose(List<String> versions, String wanted) {
        return versions.contains(wanted)
                ? List.of(wanted)
                : new Range(wanted.isEmpty() ? "*" : wanted).highest(versions);
    }
}
