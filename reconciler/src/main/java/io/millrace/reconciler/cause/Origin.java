package io.millrace.reconciler.cause;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.HelmChart;
import io.millrace.platform.resource.MadeFrom;
import io.millrace.platform.resource.Source;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A source that a unit's files come from, at the revision that they were taken at.
 *
 * @param moves the parts of the source that are taken, and where each lies among the unit's files
 */
record Origin(Source source, String revision, List<MadeFrom.Move> moves) {
    /** All of the source, as it lies. */
    Origin(Source source, String revision) {
        this(source, revision, List.of(new MadeFrom.Move("", "")));
    }

    /** The unit's source with what it includes, or what its artifact was packaged or generated from. */
    static List<Origin> of(Source source, Artifact artifact, Peers peers) {
        if (source instanceof HelmChart chart && repositoryOf(chart, peers).isPresent()) {
            String seen = Optional.ofNullable(chart.getStatus())
                    .map(HelmChart.Status::observedSourceArtifactRevision)
                    .orElse("");
            return List.of(new Origin(
                    repositoryOf(chart, peers).get(), artifact.metadata().getOrDefault(Artifact.PACKAGED_AT, seen)));
        }
        Optional<ArtifactGenerator> generator = new Lineage(peers).generatorOf(source.key());
        Optional<MadeFrom> made = MadeFrom.of(artifact);
        if (generator.isPresent() && made.isPresent()) {
            return Stream.concat(
                            made.get().parts().stream()
                                    .flatMap(part -> peers.source(part.key()).stream()
                                            .map(other -> new Origin(other, part.revision(), part.moves()))),
                            Stream.of(new Origin(
                                    generator.get(), "generation " + made.get().generation())))
                    .toList();
        }
        List<Origin> origins = new ArrayList<>(List.of(new Origin(source, artifact.revision())));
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
                                List.of(new MadeFrom.Move(
                                        FileSet.normal(requireNonNullElse(include.fromPath(), "")),
                                        FileSet.normal(
                                                to.isEmpty()
                                                        ? include.repository().name()
                                                        : to))))));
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
        return moves.stream()
                .flatMap(move -> move.from().isEmpty() && move.to().isEmpty()
                        ? paths.stream()
                        : paths.stream()
                                .filter(path -> move.from().isEmpty() || (path + "/").startsWith(move.from() + "/"))
                                .map(path -> FileSet.normal(move.to() + "/"
                                        + path.substring(move.from().length()))))
                .toList();
    }
}
