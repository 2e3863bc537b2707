package io.millrace.reconciler;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.files.Folders;
import io.millrace.platform.files.SearchPath;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.service.Closer;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Durations;
import io.millrace.platform.work.Memo;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.ReleaseTemplate;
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
import tools.jackson.databind.node.ObjectNode;

/** Renders units with the code of a run, but with no cluster and no key. Several threads may use it at once. */
public final class OfflineRenders implements AutoCloseable {
    /**
     * How to render.
     *
     * @param strict whether a variable that is not set and has no default is an error
     * @param helmFlags tell helm what the cluster serves
     */
    public record Settings(boolean strict, boolean remoteBases, List<String> helmFlags) {}

    /** What a build reads. {@code files} is empty if it may read any, or some that are not in the artifact. */
    public record Inputs(String digest, Optional<List<String>> files) {}

    /** What a unit renders. Only a release has hooks, a chart's name, and CRDs that are apart from its objects. */
    public record Rendered(List<ObjectNode> objects, List<ObjectNode> crds, List<ObjectNode> hooks, String chart) {
        public static Rendered of(List<ObjectNode> objects) {
            return new Rendered(objects, List.of(), List.of(), "");
        }
    }

    private final Closer closer = new Closer();
    private final Memo<Tool> tools = new Memo<>();
    private final LocalBuilds.Programs programs;
    private final Settings settings;
    private final Path scratch;
    private final KustomizeRenderer renderer;

    public OfflineRenders(LocalBuilds.Programs programs, Settings settings) throws IOException, InterruptedException {
        this.programs = programs;
        this.settings = settings;
        Tool kustomize = tool("kustomize");
        this.scratch = Files.createTempDirectory("millrace-render-").toRealPath();
        closer.own(() -> Folders.delete(scratch));
        Optional<RemoteBases> remote = settings.remoteBases()
                ? Optional.of(closer.own(new RemoteBases(
                        SearchPath.locate("git", requireNonNullElse(System.getenv("PATH"), "")),
                        scratch,
                        Durations.NEVER)))
                : Optional.empty();
        this.renderer = new KustomizeRenderer(
                kustomize, Optional.empty(), remote, Optional.empty(), settings.strict(), scratch);
    }

    /** Finds the inputs, and runs no build. Only the spec's own variables count. */
    public Inputs inputs(Kustomization unit, Path root) throws IOException, InterruptedException {
        Mask mask = Mask.ofKnownSecrets();
        ReadSet reads = new ReadSet();
        try (Renderer.Build build = renderer.prepareWithoutKeys(unit, root, reads, mask)) {
            return new Inputs(
                    build.inputs(),
                    build.reads().map(unused -> List.copyOf(reads.files().files())));
        } catch (RunFailure e) {
            throw refusal(e, mask);
        }
    }

    public Rendered render(Kustomization unit, Path root) throws IOException, InterruptedException {
        Mask mask = Mask.ofKnownSecrets();
        try (Renderer.Build build = renderer.prepareWithoutKeys(unit, root, new ReadSet(), mask)) {
            return Rendered.of(build.run());
        } catch (RunFailure e) {
            throw refusal(e, mask);
        }
    }

    /** {@code known} holds the ConfigMaps and Secrets of the values, and says which kinds are namespaced. */
    public Rendered render(HelmRelease unit, Path chart, String revision, ObjectReader known)
            throws IOException, InterruptedException {
        Mask mask = Mask.ofKnownSecrets();
        try {
            ReleaseTemplate.Rendered rendered = new ReleaseTemplate(
                            tool("helm"), tool("kustomize"), scratch, settings.helmFlags(), known)
                    .of(unit, chart, revision, mask);
            return new Rendered(rendered.objects(), rendered.crds(), rendered.hooks(), rendered.chart());
        } catch (RunFailure e) {
            throw refusal(e, mask);
        }
    }

    /** The templates and the default values of a chart and its subcharts. */
    public static String textOf(Path chart) throws IOException {
        try {
            return ReleaseTemplate.text(chart);
        } catch (RunFailure e) {
            throw refusal(e, Mask.ofKnownSecrets());
        }
    }

    private Tool tool(String name) throws IOException, InterruptedException {
        return tools.get(
                name, () -> Tool.find(programs.find(name).toString(), "").orElseThrow());
    }

    private static Refusal refusal(RunFailure failure, Mask mask) {
        return new Refusal(failure.result(mask::hide).message());
    }

    @Override
    public void close() {
        closer.close();
    }
}
