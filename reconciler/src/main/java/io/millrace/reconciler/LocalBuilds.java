package io.millrace.reconciler;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.files.Folders;
import io.millrace.platform.files.SearchPath;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.service.Closer;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Durations;
import io.millrace.reconciler.artifact.ArtifactCache;
import io.millrace.reconciler.artifact.Artifacts;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.kustomization.Preview;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.remote.RemoteBases;
import io.millrace.reconciler.render.KustomizeRenderer;
import io.millrace.reconciler.render.Renderer;
import io.millrace.reconciler.tool.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/** The command line's way into the reconciler: it builds and compares Kustomizations with the code of a run, and writes nothing. */
public final class LocalBuilds implements AutoCloseable {
    /** Finds a program on this machine, or installs it. */
    public interface Programs {
        Path find(String name) throws IOException, InterruptedException;
    }

    /** Says which of the files under a folder an artifact would not hold. */
    public interface Exclusions {
        Predicate<Path> under(Path root, Kustomization unit) throws IOException;
    }

    private final Closer closer = new Closer();
    private final Path scratch;
    private final ArtifactCache artifacts;
    private final Optional<RemoteBases> remoteBases;
    private final Programs programs;
    private final Exclusions exclusions;
    private final Optional<ObjectReader> cluster;
    private final boolean strict;

    /** With no {@code cluster}, only a spec's own variables count. */
    public LocalBuilds(
            Programs programs,
            Exclusions exclusions,
            Optional<ObjectReader> cluster,
            boolean strict,
            boolean allowRemoteBases)
            throws IOException {
        this.programs = programs;
        this.exclusions = exclusions;
        this.cluster = cluster;
        this.strict = strict;
        this.scratch = Files.createTempDirectory("millrace-build-").toRealPath();
        closer.own(() -> Folders.delete(scratch));
        this.artifacts = new ArtifactCache(scratch.resolve("artifacts"));
        this.remoteBases = allowRemoteBases
                ? Optional.of(closer.own(new RemoteBases(
                        SearchPath.locate("git", requireNonNullElse(System.getenv("PATH"), "")),
                        scratch,
                        Durations.NEVER)))
                : Optional.empty();
    }

    /** What the unit builds from the files under {@code root}, as YAML with nothing decrypted. */
    public String print(Kustomization unit, Path root) throws IOException, InterruptedException {
        Mask mask = Mask.ofKnownSecrets();
        try {
            return renderer(Optional.empty()).print(unit, root, unit.path(), exclusions.under(root, unit), mask);
        } catch (RunFailure e) {
            throw refusal(unit, e, mask);
        }
    }

    /** What a run on these files would write. {@code api} is the unit's access. */
    public List<ObjectChanged> preview(Kustomization unit, Path root, ObjectApi api)
            throws IOException, InterruptedException {
        Mask mask = Mask.ofKnownSecrets();
        Optional<Tool> sops = unit.getSpec().decryption() == null ? Optional.empty() : tool("sops");
        try (Renderer.Build build = renderer(sops).prepare(unit, root, exclusions.under(root, unit), mask)) {
            return Preview.of(unit, build.run(), api, mask);
        } catch (RunFailure e) {
            throw refusal(unit, e, mask);
        }
    }

    /** The same for an artifact, which is downloaded once for all of its units. */
    public List<ObjectChanged> preview(Kustomization unit, Artifact artifact, ObjectApi api)
            throws IOException, InterruptedException {
        try (Artifacts.Lease lease = artifacts.lease(unit.sourceKey(), artifact)) {
            return preview(unit, lease.root(), api);
        }
    }

    private KustomizeRenderer renderer(Optional<Tool> sops) throws IOException, InterruptedException {
        return new KustomizeRenderer(tool("kustomize").orElseThrow(), sops, remoteBases, cluster, strict, scratch);
    }

    private Optional<Tool> tool(String name) throws IOException, InterruptedException {
        return Tool.find(programs.find(name).toString(), "");
    }

    private static Refusal refusal(Kustomization unit, RunFailure failure, Mask mask) {
        return new Refusal(unit.key() + ": " + failure.result(mask::hide).message());
    }

    @Override
    public void close() {
        closer.close();
    }
}
