package io.millrace.sourcewatcher.helm;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.ArtifactVerification;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.HelmRepository;
import io.millrace.platform.resource.Polled;
import io.millrace.sourcewatcher.decide.ArtifactDetails;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.decide.FetchResult;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.fetch.FetchException;
import io.millrace.sourcewatcher.fetch.Fetcher;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import io.millrace.sourcewatcher.oci.Signers;
import io.millrace.sourcewatcher.oci.TrustedRoots;
import io.millrace.sourcewatcher.schema.ValuesSchemas;
import io.millrace.sourcewatcher.semver.SemanticVersion;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.FileTree;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Pulls a chart from a repository, or packages one from another source's artifact. One version is stored once. */
public final class ChartFetcher implements Fetcher<HelmChart> {
    private static final String BAD_REFERENCE = "invalid chart reference";
    /** Charts that are packaged may wait for any dependency's server, so together they count as one. */
    private static final String PACKAGING = "packaging";

    private static final int REVISION_DIGITS = 12;

    private final ChartIndexCache indexes;

    private final TrustedRoots roots;

    public ChartFetcher(ChartIndexCache indexes, TrustedRoots roots) {
        this.roots = roots;
        this.indexes = indexes;
    }

    @Override
    public FetchResult fetch(HelmChart source, FetchAttempt attempt) throws IOException, InterruptedException {
        return fetch(
                source,
                requireNonNullElse(source.getSpec().version(), ""),
                Long.toString(source.generation()),
                attempt);
    }

    @Override
    public Optional<FetchResult.ArtifactFile> rebuild(HelmChart source, Artifact artifact, FetchAttempt attempt)
            throws IOException, InterruptedException {
        String version = source.getSpec().valuesFiles().isEmpty()
                ? artifact.revision()
                : artifact.revision().replaceFirst("\\+.*", "");
        // To suspend a chart is to give it a new generation.
        String generation = artifact.revision().replaceFirst(".*[+.]", "");
        return Optional.of(fetch(source, version, generation, attempt))
                .filter(stored -> stored.revision().equals(artifact.revision()))
                .map(FetchResult.Stored::archive);
    }

    @Override
    public String origin(HelmChart source, SourceLookup lookup) {
        return repository(source, lookup)
                .map(repository -> repository.getSpec().url())
                .orElse(PACKAGING);
    }

    @Override
    public Duration timeout(HelmChart source, SourceLookup lookup) {
        return repository(source, lookup).map(HelmRepository::timeout).orElse(source.timeout());
    }

    private FetchResult.Stored fetch(HelmChart source, String version, String generation, FetchAttempt attempt)
            throws IOException, InterruptedException {
        String stamp = source.getSpec().valuesFiles().isEmpty() ? "" : generation;
        Polled upstream = attempt.lookup()
                .source(source.sourceKey())
                .orElseThrow(() -> FetchException.retrying(
                        FailureReason.SOURCE_MISSING, "failed to get source: " + source.sourceKey() + " not found"));
        if (source.getSpec().verify() != null
                && !(upstream instanceof HelmRepository repository && repository.inRegistry())) {
            throw FetchException.stalling(
                    FailureReason.UNSUPPORTED, "spec.verify needs a HelmRepository of the type oci");
        }
        FetchResult.Stored stored = upstream instanceof HelmRepository repository
                ? pull(source, repository, version, stamp, attempt)
                : build(source, artifactOf(upstream), stamp, attempt);
        return new FetchResult.Stored(
                stored.revision(),
                stored.archive(),
                stored.details()
                        .field(
                                "observedSourceArtifactRevision",
                                upstream.artifact().map(Artifact::revision).orElse(null)));
    }

    private FetchResult.Stored pull(
            HelmChart source, HelmRepository repository, String wanted, String generation, FetchAttempt attempt)
            throws IOException, InterruptedException {
        HelmChart.Spec spec = source.getSpec();
        Optional<String> unsupported = repository.unsupported();
        if (unsupported.isPresent()) {
            throw FetchException.stalling(FailureReason.UNSUPPORTED, repository.key() + ": " + unsupported.get());
        }
        RepositoryClient client = new RepositoryClient(repository.getSpec(), attempt);
        attempt.stage(FailureReason.CHART_PULL, "chart pull error");
        ChartIndex.ChartVersion release;
        if (repository.inRegistry()) {
            release = client.findTag(spec.chart(), wanted);
        } else {
            Artifact artifact = artifactOf(repository);
            ChartIndex index = indexes.read(artifact.digest(), () -> attempt.artifactOf(artifact), attempt.deadline());
            attempt.settle(FailureReason.CHART_REFERENCE, BAD_REFERENCE);
            release = index.find(spec.chart(), wanted);
        }
        String version = stamped(release.version(), "", generation);
        Optional<FetchResult.Stored> kept = kept(source, release.name(), version, attempt);
        if (kept.isPresent()) {
            return kept.get();
        }

        ArtifactVerification verify = spec.verify();
        attempt.stage(FailureReason.CHART_VERIFICATION, "chart verification error");
        Optional<Signers> signers = verify == null ? Optional.empty() : Optional.of(Signers.of(verify, attempt, roots));
        attempt.stage(FailureReason.CHART_PULL, "chart pull error");
        Blob archive = client.download(release, signers);
        ChartFiles chart = ChartFiles.unpack(archive, attempt);
        List<String> values = mergeValues(spec, chart, chart.files(), attempt);
        FetchResult.Stored stored = store(
                source,
                release.name(),
                chart,
                version,
                spec.valuesFiles().isEmpty() ? Optional.of(archive) : Optional.empty(),
                values,
                attempt);
        return new FetchResult.Stored(
                version,
                stored.archive(),
                stored.details().verifying(verify == null ? "" : "verified signature of version " + version));
    }

    private FetchResult.Stored build(HelmChart source, Artifact artifact, String generation, FetchAttempt attempt)
            throws IOException, InterruptedException {
        HelmChart.Spec spec = source.getSpec();
        Optional<FetchResult.Stored> untouched = attempt.keptIfUndisturbed();
        if (untouched.isPresent()) {
            return untouched.get();
        }
        attempt.stage(FailureReason.SOURCE_EMPTY, "failed to read the artifact of " + source.sourceKey());
        FileTree files = attempt.unpack(attempt.artifactOf(artifact), Artifact.MAX_BYTES);
        attempt.settle(FailureReason.CHART_REFERENCE, BAD_REFERENCE);
        ChartFiles chart = ChartFiles.at(files, spec.chart(), attempt);
        String hash = artifact.revision().replaceFirst(".*:", "");
        String version = stamped(
                chart.version(),
                "Revision".equals(spec.reconcileStrategy()) ? hash.substring(0, REVISION_DIGITS) : "",
                generation);
        Optional<FetchResult.Stored> kept = kept(source, chart.name(), version, attempt);
        if (kept.isPresent()) {
            return kept.get();
        }

        List<String> values = mergeValues(spec, chart, files, attempt);
        Optional<Blob> packaged = files.file(spec.chart());
        if (packaged.isEmpty()) {
            attempt.stage(FailureReason.CHART_DEPENDENCY, "dependency build error");
            new ChartDependencies(source, files, attempt, indexes).addTo(chart);
        }
        FetchResult.Stored stored = store(
                source,
                chart.name(),
                chart,
                version,
                packaged.filter(same ->
                        version.equals(chart.version()) && spec.valuesFiles().isEmpty()),
                values,
                attempt);
        return new FetchResult.Stored(
                version, stored.archive(), stored.details().with(Artifact.PACKAGED_AT, artifact.revision()));
    }

    private static List<String> mergeValues(HelmChart.Spec spec, ChartFiles chart, FileTree from, FetchAttempt attempt)
            throws IOException {
        attempt.settle(FailureReason.CHART_VALUES, "values files merge error");
        return chart.mergeValues(from, spec.valuesFiles(), Boolean.TRUE.equals(spec.ignoreMissingValuesFiles()));
    }

    /** {@code original} is the package to store as it is, if nothing in the chart had to change. */
    private static FetchResult.Stored store(
            HelmChart source,
            String name,
            ChartFiles chart,
            String version,
            Optional<Blob> original,
            List<String> values,
            FetchAttempt attempt)
            throws IOException {
        attempt.stage(FailureReason.CHART_PACKAGE, "chart package error");
        chart.setVersion(version);
        ValuesSchemas schemas = new ValuesSchemas(attempt);
        boolean rewritten = schemas.embedIn(chart.files());
        String fileName = chart.name() + "-" + version + ".tgz";
        FetchResult.ArtifactFile archive = original.isPresent() && !rewritten
                ? attempt.store(fileName, original.get())
                : attempt.store(fileName, chart.packaged());
        String message = (original.isPresent() ? "pulled '" : "packaged '") + name + "' chart with version '" + version
                + "'" + (values.isEmpty() ? "" : " and merged values files [" + String.join(" ", values) + "]");
        return new FetchResult.Stored(
                version,
                archive,
                ArtifactDetails.saying(original.isPresent() ? "ChartPullSucceeded" : "ChartPackageSucceeded", message)
                        .field("observedChartName", name)
                        .field(
                                "observedValuesFiles",
                                Boolean.TRUE.equals(source.getSpec().ignoreMissingValuesFiles()) ? values : null)
                        .lacking(schemas.failure()));
    }

    private static Optional<FetchResult.Stored> kept(
            HelmChart source, String name, String version, FetchAttempt attempt) throws IOException {
        return source.getStatus() != null && name.equals(source.getStatus().observedChartName())
                ? attempt.kept(version)
                : Optional.empty();
    }

    /** Flux's build metadata: a part of the source's revision, and the generation if values files are merged. */
    private static String stamped(String version, String revision, String generation) throws IOException {
        String metadata =
                Stream.of(revision, generation).filter(part -> !part.isEmpty()).collect(joining("."));
        return metadata.isEmpty()
                ? version
                : SemanticVersion.parse(version)
                                .orElseThrow(() -> new IOException("the version '" + version + "' is not semantic"))
                        + "+" + metadata;
    }

    private static Artifact artifactOf(Polled upstream) throws FetchException {
        return upstream.artifact()
                .orElseThrow(() -> FetchException.retrying(
                        FailureReason.SOURCE_EMPTY,
                        "no artifact available for " + upstream.getKind() + " source '"
                                + upstream.key().name() + "'"));
    }

    private static Optional<HelmRepository> repository(HelmChart source, SourceLookup lookup) {
        return lookup.source(source.sourceKey())
                .filter(HelmRepository.class::isInstance)
                .map(HelmRepository.class::cast);
    }
}
