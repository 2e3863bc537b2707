package io.millrace.reconciler.cause;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.Source;
import io.millrace.reconciler.peers.Peers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A source that a unit's files come from, at the revision that they were taken at.
 *
 * @param from the folder of the source that is taken
 * @param to where that lies among the unit's files
 */
record Origin(Source source, String revision, String from, String to) {
    /** The unit's source with what it includes, or the repository that its chart was packaged from. */
    static List<Origin> of(Source source, Artifact artifact, Peers peers) {
        if (source instanceof HelmChart chart && repositoryOf(chart, peers).isPresent()) {
            String seen = Optional.ofNullable(chart.getStatus())
                    .map(HelmChart.Status::observedSourceArtifactRevision)
                    .orElse("");
            return List.of(new Origin(
                    repositoryOf(chart, peers).get(),
                    artifact.metadata().getOrDefault(Artifact.PACKAGED_AT, seen),
                    "",
                    ""));
        }
        List<Origin> origins = new ArrayList<>(List.of(new Origin(source, artifact.revision(), "", "")));
        if (source instanceof GitRepository git) {
            List<Artifact> included = Optional.ofNullable(git.getStatus())
                    .map(GitRepository.Status::includedArtifacts)
                    .orElse(List.of());
            for (int i = 0; i < Math.min(included.size(), git.upstream().size()); i++) {
                GitRepository.Include include = git.getSpec().include().get(i);
                String revision = included.get(i).revision();
                String to = requireNonNullElse(include.toPath(), "");
                peers.source(git.upstream().get(i))
                        .ifPresent(other -> origins.add(new Origin(
                                other,
                                revision,
                                FileSet.normal(requireNonNullElse(include.fromPath(), "")),
                                FileSet.normal(
                                        to.isEmpty() ? include.repository().name() : to))));
            }
        }
        return origins;
    }

    static Optional<Source> repositoryOf(HelmChart chart, Peers peers) {
        return peers.source(chart.sourceKey()).filter(GitRepository.class::isInstance);
    }

    String name() {
        return source.key().toString();
    }

    boolean hasCommits() {
        return source instanceof GitRepository;
    }

    /** A commit's paths, as the unit knows them. */
    List<String> translate(List<String> paths) {
        return from.isEmpty() && to.isEmpty()
                ? paths
                : paths.stream()
                        .filter(path -> from.isEmpty() || (path + "/").startsWith(from + "/"))
                        .map(path -> FileSet.normal(to + "/" + path.substring(from.length())))
                        .toList();
    }
}
