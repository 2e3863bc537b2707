package io.millrace.sourcewatcher.git;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.GitRepository;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.fetch.FetchException;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import io.millrace.sourcewatcher.store.Blob;
import io.millrace.sourcewatcher.store.FileTree;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The artifacts of other GitRepositories that are copied into a source's own. */
record Includes(List<GitRepository.Include> wanted, List<Artifact> artifacts) {
    /** What the included sources offer now. */
    static Includes current(GitRepository source, SourceLookup lookup) throws FetchException {
        requireNoCycle(source, lookup);
        List<Artifact> artifacts = new ArrayList<>();
        for (SubjectKey key : source.upstream()) {
            Artifact found = lookup.source(key)
                    .orElseThrow(() -> FetchException.retrying(
                            FailureReason.INCLUDE_MISSING,
                            "could not get resource for include '" + key.name() + "': not found"))
                    .artifact()
                    .orElseThrow(() -> FetchException.retrying(
                            FailureReason.INCLUDE_EMPTY, "no artifact available for include '" + key.name() + "'"));
            artifacts.add(found);
        }
        return new Includes(source.getSpec().include(), artifacts);
    }

    /** What the artifact in status was made of. */
    static Includes observed(GitRepository source) {
        return new Includes(
                source.getSpec().include(),
                Optional.ofNullable(source.getStatus())
                        .map(GitRepository.Status::includedArtifacts)
                        .orElse(List.of()));
    }

    List<String> digests() {
        return artifacts.stream().map(Artifact::digest).toList();
    }

    void copyInto(FileTree files, FetchAttempt attempt) throws IOException {
        for (int i = 0; i < wanted.size(); i++) {
            GitRepository.Include include = wanted.get(i);
            String name = include.repository().name();
            String from = requireNonNullElse(include.fromPath(), "");
            String to = Optional.ofNullable(include.toPath())
                    .filter(path -> !path.isEmpty())
                    .orElse(name);
            attempt.stage(
                    FailureReason.INCLUDE_COPY,
                    "failed to copy '" + name + "' include from '" + from + "' to '" + to + "'");
            FileTree included = attempt.unpack(attempt.artifactOf(artifacts.get(i)), Artifact.MAX_BYTES);
            Optional<Blob> file = included.file(from);
            if (file.isPresent()) {
                files.put(to, file.get());
            } else {
                files.putAll(
                        to, included.folder(from).orElseThrow(() -> new IOException("its artifact has no such path")));
            }
        }
    }

    /** Each turn of a cycle would make a larger artifact, and so call for the next turn. */
    private static void requireNoCycle(GitRepository source, SourceLookup lookup) throws FetchException {
        Set<SubjectKey> seen = new HashSet<>();
        Deque<SubjectKey> open = new ArrayDeque<>(source.upstream());
        for (SubjectKey key = open.poll(); key != null; key = open.poll()) {
            if (key.equals(source.key())) {
                throw FetchException.retrying(FailureReason.INCLUDE_COPY, "spec.include leads back to " + key);
            }
            if (seen.add(key)) {
                lookup.source(key).ifPresent(other -> open.addAll(other.upstream()));
            }
        }
    }
}
