package io.millrace.sourcewatcher.helm;

import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.HelmRepository;
import io.millrace.platform.text.Json;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.semver.Range;
import io.millrace.sourcewatcher.semver.SemanticVersion;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.FileTree;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Adds to a chart from a folder the dependencies that its {@code charts} folder lacks. */
final class ChartDependencies {
    private static final int MAX_DEPTH = 10;
    private static final int MAX_CHARTS = 500;

    private final HelmChart source;
    private final FileTree artifact;
    private final FetchAttempt attempt;
    private final ChartIndexCache indexes;
    private final Map<String, Blob> fetchedIndexes = new HashMap<>();
    private int charts;

    ChartDependencies(HelmChart source, FileTree artifact, FetchAttempt attempt, ChartIndexCache indexes) {
        this.source = source;
        this.artifact = artifact;
        this.attempt = attempt;
        this.indexes = indexes;
    }

    void addTo(ChartFiles chart) throws IOException, InterruptedException {
        addTo(chart, source.getSpec().chart(), 0);
    }

    private void addTo(ChartFiles chart, String folder, int depth) throws IOException, InterruptedException {
        if (depth > MAX_DEPTH || ++charts > MAX_CHARTS) {
            throw new IOException("local dependencies nest deeper than " + MAX_DEPTH + ", or are more than "
                    + MAX_CHARTS + "; do they form a cycle?");
        }
        List<ChartFiles> present = new ArrayList<>();
        for (String path : chart.files().paths()) {
            if (path.matches("charts/[^_./][^/]*(\\.tgz|/Chart\\.yaml)")) {
                present.add(ChartFiles.at(chart.files(), path.replaceFirst("/Chart\\.yaml$", ""), attempt));
            }
        }
        for (JsonNode dependency : chart.dependencies()) {
            String name = Json.text(dependency, "/name");
            String version = Json.text(dependency, "/version");
            // Under an alias, a chart may be there in several versions.
            if (present.stream()
                    .noneMatch(vendored ->
                            vendored.name().equals(name) && (!dependency.has("alias") || isIn(version, vendored)))) {
                attempt.stage(
                        FailureReason.CHART_DEPENDENCY,
                        "dependency build error: failed to add dependency '" + name + "'");
                ChartFiles found = find(name, version, Json.text(dependency, "/repository"), folder, depth);
                chart.files().putAll("charts/" + found.name() + "-" + found.version(), found.files());
            }
        }
    }

    private ChartFiles find(String name, String version, String url, String folder, int depth)
            throws IOException, InterruptedException {
        if (url.isEmpty() || url.startsWith("file://")) {
            String place = folder + "/" + (url.isEmpty() ? "charts/" + name : url.substring("file://".length()));
            ChartFiles local = ChartFiles.at(artifact, place, attempt);
            if (!isIn(version, local)) {
                throw new IOException("its version " + local.version() + " is not in '" + version + "'");
            }
            addTo(local, place, depth + 1);
            return local;
        }
        if (!url.matches("(https?|oci)://.+")) {
            throw new IOException("its repository must be an http, https, oci or file URL, and not an alias");
        }
        RepositoryClient client = new RepositoryClient(repository(url), attempt);
        return ChartFiles.unpack(
                client.download(
                        client.inRegistry()
                                ? client.findTag(name, version)
                                : index(url, client).find(name, version),
                        Optional.empty()),
                attempt);
    }

    private static boolean isIn(String range, ChartFiles chart) {
        return new Range(range.isEmpty() ? "*" : range)
                .admits(SemanticVersion.parse(chart.version()).orElseThrow());
    }

    /** It is fetched afresh, since nothing wakes the chart when a stored one catches up. */
    private ChartIndex index(String url, RepositoryClient client) throws IOException {
        Blob file = fetchedIndexes.containsKey(url) ? fetchedIndexes.get(url) : client.index();
        fetchedIndexes.put(url, file);
        return indexes.read(file.digest("sha256"), () -> file, attempt.deadline());
    }

    /** A HelmRepository in the chart's namespace with the same URL lends its credentials. */
    private HelmRepository.Spec repository(String url) {
        return attempt.lookup()
                .sources()
                .filter(other -> other.key().namespace().equals(source.key().namespace()))
                .flatMap(other ->
                        other instanceof HelmRepository repository ? Stream.of(repository.getSpec()) : Stream.empty())
                .filter(spec -> spec.url().replaceFirst("/+$", "").equals(url.replaceFirst("/+$", "")))
                .findFirst()
                .orElseGet(() -> RepositoryClient.anonymous(url));
    }
}
