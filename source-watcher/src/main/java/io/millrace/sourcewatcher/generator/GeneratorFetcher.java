package io.millrace.sourcewatcher.generator;

import static java.util.Objects.requireNonNull;

import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.ExternalArtifact;
import io.millrace.platform.resource.MadeFrom;
import io.millrace.platform.resource.Source;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.SubjectKey;
import io.millrace.sourcewatcher.decide.ArtifactDetails;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.decide.FetchResult;
import io.millrace.sourcewatcher.fetch.FetchAttempt;
import io.millrace.sourcewatcher.fetch.FetchException;
import io.millrace.sourcewatcher.fetch.Fetcher;
import io.millrace.sourcewatcher.fetch.SourceLookup;
import io.millrace.sourcewatcher.schema.ValuesSchemas;
import io.millrace.sourcewatcher.store.ArtifactStore;
import io.millrace.sourcewatcher.store.FileTree;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Makes all of a generator's artifacts from one state of its sources. One that cannot be made stays as it was, and holds up no other. */
public record GeneratorFetcher(ExternalArtifacts resources, ArtifactStore store, boolean sameNamespaceOnly)
        implements Fetcher<ArtifactGenerator> {
    private static final String LATEST = "latest@";

    @Override
    public FetchResult fetch(ArtifactGenerator generator, FetchAttempt attempt)
            throws IOException, InterruptedException {
        Pass pass = new Pass(generator, attempt);
        List<ArtifactGenerator.Generated> inventory = new ArrayList<>();
        List<String> failures = new ArrayList<>();
        List<String> taken = new ArrayList<>();
        for (Outputs.Wanted wanted : pass.wanted()) {
            String name = wanted.output().name();
            attempt.stage(FailureReason.GENERATOR_WRITE, name + " reconcile failed");
            Optional<ExternalArtifact> found = resources.get(generator.key().namespace(), name);
            if (found.filter(other -> !other.generator().equals(Optional.of(generator.key()))
                            && other.artifact().isPresent())
                    .isPresent()) {
                taken.add(found.get().key() + " is made by "
                        + found.get().generator().map(SubjectKey::toString).orElse("another controller"));
                continue;
            }
            FetchResult.Stored stored;
            try {
                stored = pass.make(wanted.output(), found.flatMap(ExternalArtifact::artifact));
            } catch (IOException e) {
                attempt.deadline().check();
                failures.add(name + " build failed: " + Texts.describe(e));
                continue;
            }
            resources.announce(
                    resources.apply(generator, name, wanted.labels()),
                    stored,
                    pass.eventBehind(wanted.output(), found.flatMap(ExternalArtifact::artifact)));
            inventory.add(new ArtifactGenerator.Generated(
                    name,
                    generator.key().namespace(),
                    stored.archive().digest(),
                    fileName(stored.archive().path())));
        }
        if (!taken.isEmpty()) {
            failures.addAll(taken);
            throw FetchException.retrying(FailureReason.GENERATOR_WRITE, String.join("; ", failures));
        }
        if (!failures.isEmpty()) {
            throw FetchException.stalling(FailureReason.GENERATOR_BUILD, String.join("; ", failures));
        }
        Set<String> names =
                inventory.stream().map(ArtifactGenerator.Generated::name).collect(Collectors.toSet());
        for (ExternalArtifact resource : resources.madeBy(generator.key())) {
            if (!names.contains(resource.key().name())) {
                resources.delete(resource);
            }
        }
        return new FetchResult.Static(
                ArtifactDetails.saying("reconciliation succeeded, generated " + inventory.size() + " artifact(s)")
                        .field("inventory", inventory)
                        .field("observedSourcesDigest", generator.digestOf(List.copyOf(pass.artifacts.values())))
                        .lacking(pass.incomplete));
    }

    /** Makes lost artifacts again, where the sources still give the same files. */
    @Override
    public void whileSuspended(ArtifactGenerator generator, FetchAttempt attempt)
            throws IOException, InterruptedException {
        if (!hasLostAnything(generator)) {
            return;
        }
        Pass pass = new Pass(generator, attempt);
        for (Outputs.Wanted wanted : pass.wanted()) {
            ExternalArtifact resource = resources
                    .get(generator.key().namespace(), wanted.output().name())
                    .filter(found -> found.generator().equals(Optional.of(generator.key())))
                    .orElse(null);
            if (resource != null && resource.artifact().isPresent()) {
                Artifact old = resource.artifact().get();
                Assembly assembly = pass.assemble(wanted.output());
                if (isSame(assembly, assembly.digest(), old)) {
                    FetchResult.Stored again = pass.make(wanted.output(), Optional.of(old));
                    resources.announce(
                            resource,
                            new FetchResult.Stored(old.revision(), again.archive(), again.details()),
                            Optional.empty());
                }
            }
        }
    }

    @Override
    public boolean hasLostAnything(ArtifactGenerator generator) throws IOException {
        for (ArtifactGenerator.Generated made : generator.inventory()) {
            Artifact artifact = resources
                    .get(generator.key().namespace(), made.name())
                    .flatMap(ExternalArtifact::artifact)
                    .orElse(null);
            if (artifact == null
                    || store.find(artifact, false)
                            .filter(held -> held.url().equals(artifact.url()))
                            .isEmpty()) {
                return true;
            }
        }
        return false;
    }

    @Override
    public void remove(ArtifactGenerator generator) throws IOException, InterruptedException {
        for (ExternalArtifact resource : resources.madeBy(generator.key())) {
            resources.delete(resource);
        }
    }

    @Override
    public String origin(ArtifactGenerator generator, SourceLookup lookup) {
        return "generating";
    }

    private static String fileName(String path) {
        return path.substring(path.lastIndexOf('/') + 1);
    }

    private static String nameFor(String digest) {
        return digest.substring(digest.indexOf(':') + 1) + ".tar.gz";
    }

    /** Flux and Millrace both name an archive after its files. */
    private static boolean isSame(Assembly assembly, String digest, Artifact old) {
        return List.of(nameFor(digest), assembly.fluxName()).contains(fileName(old.path()));
    }

    /** The sources as they stand at one moment. */
    private final class Pass {
        private final ArtifactGenerator generator;
        private final FetchAttempt attempt;
        private final Map<String, Artifact> artifacts = new LinkedHashMap<>();
        private final Map<String, FileTree> files = new HashMap<>();
        private Optional<String> incomplete = Optional.empty();

        Pass(ArtifactGenerator generator, FetchAttempt attempt) throws IOException {
            this.generator = generator;
            this.attempt = attempt;
            Outputs.validate(generator.getSpec());
            for (ArtifactGenerator.Input input : generator.getSpec().sources()) {
                SubjectKey key = generator.keyOf(input);
                if (sameNamespaceOnly && !key.namespace().equals(generator.key().namespace())) {
                    throw FetchException.stalling(
                            FailureReason.ACCESS, "cross-namespace reference to source " + key + " is not allowed");
                }
                Source source = attempt.lookup()
                        .anySource(key)
                        .orElseThrow(() -> FetchException.retrying(
                                FailureReason.GENERATOR_SOURCE, "get sources failed: " + key + " not found"));
                artifacts.put(
                        input.alias(),
                        source.artifact()
                                .orElseThrow(() -> FetchException.retrying(
                                        FailureReason.GENERATOR_SOURCE,
                                        "get sources failed: source '" + key + "' is not ready")));
            }
            attempt.stage(FailureReason.GENERATOR_SOURCE, "fetch sources failed");
            for (Map.Entry<String, Artifact> source : artifacts.entrySet()) {
                files.put(source.getKey(), attempt.unpack(attempt.artifactOf(source.getValue()), Artifact.MAX_BYTES));
            }
        }

        List<Outputs.Wanted> wanted() throws FetchException {
            return Outputs.of(generator.getSpec(), files);
        }

        Assembly assemble(ArtifactGenerator.Output output) throws IOException {
            return new Assembly(output, files, archive -> attempt.unpack(archive, Artifact.MAX_BYTES));
        }

        FetchResult.Stored make(ArtifactGenerator.Output output, Optional<Artifact> old) throws IOException {
            Assembly assembly = assemble(output);
            String digest = assembly.digest();
            Optional<Artifact> same = old.filter(artifact -> isSame(assembly, digest, artifact));
            SubjectKey key = new SubjectKey("ExternalArtifact", generator.key().namespace(), output.name());
            Optional<FetchResult.ArtifactFile> held =
                    same.filter(artifact -> !artifact.metadata().containsKey(ArtifactDetails.INCOMPLETE))
                                    .isPresent()
                            ? store.find(same.get(), true)
                            : Optional.empty();
            ValuesSchemas schemas = new ValuesSchemas(attempt);
            if (held.isEmpty()) {
                schemas.embedIn(assembly.files());
                incomplete = incomplete.or(schemas::failure);
            }
            FetchResult.ArtifactFile archive =
                    held.isPresent() ? held.get() : store.put(key, nameFor(digest), assembly.files());
            // A revision is a part of a chart's version, so the same files keep the one that Flux gave them.
            String revision = artifactOf(output.revision())
                    .or(() -> same.filter(artifact -> artifact.revision().startsWith(LATEST)))
                    .map(Artifact::revision)
                    .orElse(LATEST + digest);
            Map<String, String> metadata = new HashMap<>(Map.of(MadeFrom.KEY, Json.write(madeFrom(assembly))));
            artifactOf(output.originRevision())
                    .ifPresent(source -> metadata.put(
                            Artifact.ORIGIN_REVISION, source.origin().isEmpty() ? source.revision() : source.origin()));
            return new FetchResult.Stored(
                    revision,
                    archive,
                    ArtifactDetails.saying("Artifact is ready")
                            .annotated(metadata)
                            .lacking(schemas.failure()));
        }

        /** The RevisionChanged of the first source that has moved on since the former artifact. */
        Optional<String> eventBehind(ArtifactGenerator.Output output, Optional<Artifact> old) {
            List<String> before = old.flatMap(MadeFrom::of).stream()
                    .flatMap(made -> made.parts().stream())
                    .map(MadeFrom.Part::revision)
                    .toList();
            return output.copy().stream()
                    .flatMap(copy -> artifactOf(copy.from()).stream())
                    .filter(source -> !before.contains(source.revision()))
                    .findFirst()
                    .map(source -> source.metadata().get(Artifact.EVENT_ID));
        }

        private MadeFrom madeFrom(Assembly assembly) {
            return new MadeFrom(
                    generator.generation(),
                    generator.getSpec().sources().stream()
                            .filter(input -> !assembly.movesOf(input.alias()).isEmpty())
                            .map(input -> new MadeFrom.Part(
                                    input.kind(),
                                    generator.keyOf(input).namespace(),
                                    input.name(),
                                    requireNonNull(artifacts.get(input.alias())).revision(),
                                    assembly.movesOf(input.alias())))
                            .toList());
        }

        private Optional<Artifact> artifactOf(@Nullable String reference) {
            return Optional.ofNullable(reference).map(Outputs::alias).map(artifacts::get);
        }
    }
}
