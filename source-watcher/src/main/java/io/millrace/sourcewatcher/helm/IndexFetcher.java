package io.millrace.sourcewatcher.helm;

import io.millrace.platform.resource.HelmRepository;
import io.millrace.sourcewatcher.decide.ArtifactDetails;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.decide.FetchResult;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.fetch.FetchException;
import io.millrace.sourcewatcher.fetch.Fetcher;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import io.millrace.sourcewatcher.store.Blob;
import java.io.IOException;
import java.util.Optional;

/** Stores a HelmRepository's index, once it is known to be one. */
public final class IndexFetcher implements Fetcher<HelmRepository> {
    private final ChartIndexCache indexes;

    public IndexFetcher(ChartIndexCache indexes) {
        this.indexes = indexes;
    }

    @Override
    public FetchResult fetch(HelmRepository source, FetchAttempt attempt) throws IOException, InterruptedException {
        if (source.inRegistry()) {
            if (!source.getSpec().url().startsWith("oci://")) {
                throw FetchException.stalling(
                        FailureReason.URL, "the URL of a repository of the type oci must start with oci://");
            }
            return new FetchResult.Static("Helm repository is Ready");
        }
        RepositoryClient client = new RepositoryClient(source.getSpec(), attempt);
        attempt.stage(FailureReason.INDEX_FETCH, "failed to fetch Helm repository index");
        Blob file = client.index();
        String revision = file.digest("sha256");
        Optional<FetchResult.Stored> kept = attempt.kept(revision);
        if (kept.isPresent()) {
            return kept.get();
        }
        attempt.stage(FailureReason.INDEX_CONTENT, "failed to load Helm repository from index YAML");
        indexes.read(revision, () -> file, attempt.deadline());
        return new FetchResult.Stored(
                revision,
                attempt.store(revision.replace("sha256:", "index-") + ".yaml", file),
                ArtifactDetails.saying("stored artifact: revision '" + revision + "'"));
    }

    @Override
    public String origin(HelmRepository source, SourceLookup lookup) {
        return source.getSpec().url();
    }
}
