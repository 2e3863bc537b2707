package io.millrace.cli.plan;

import io.millrace.cli.chart.Charts;
import io.millrace.cli.local.LocalBuilder;
import io.millrace.cli.local.ReconcilerSettings;
import io.millrace.cli.resources.Console;
import io.millrace.platform.files.Folders;
import io.millrace.platform.service.Closer;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Memo;
import io.millrace.reconciler.OfflineRenders;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** {@code millrace plan}. */
@Command(
        name = "plan",
        sortOptions = false,
        description =
                "Show what merging the working tree would change. It exits with 1 for a change, and with 2 for an error.",
        exitCodeOnExecutionException = 2,
        footer = "%nExample: millrace plan --base origin/main --path clusters/prod -o markdown")
public final class PlanCommand implements Callable<Integer> {
    private enum Format {
        TEXT,
        MARKDOWN,
        JSON
    }

    @Option(names = "--base", required = true, paramLabel = "REF", description = "The commit that the cluster runs.")
    private String base = "";

    @Option(names = "--path", required = true, paramLabel = "DIR", description = "The cluster's folder.")
    private Path path = Path.of("");

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FORMAT",
            description = "text, markdown or json (default: text).")
    private Format format = Format.TEXT;

    @Option(
            names = "--source",
            paramLabel = "[NAMESPACE/]NAME",
            split = ",",
            description = "A source that is this checkout (default: flux-system/flux-system).")
    private List<String> sources = new ArrayList<>();

    @Option(names = "--no-strict-substitute", description = "Let a variable be unset, as Flux does by default.")
    private boolean lenient;

    @Option(names = "--remote-bases", description = "Fetch the URLs that kustomizations name.")
    private boolean remoteBases;

    @Option(
            names = "--kube-version",
            paramLabel = "VERSION",
            description = "The Kubernetes version that charts see (default: helm's own).")
    private String kubeVersion = "";

    @Option(
            names = "--api-versions",
            paramLabel = "GROUP/VERSION",
            split = ",",
            description = "More APIs that charts see.")
    private List<String> apiVersions = new ArrayList<>();

    @Override
    public Integer call() throws InterruptedException {
        try (Closer closer = new Closer()) {
            Report report = plan(closer, new ReconcilerSettings(Map.of()), List.of());
            Console.print(
                    switch (format) {
                        case TEXT -> Lines.text(report);
                        case MARKDOWN -> Markdown.of(report);
                        case JSON -> ReportJson.of(report);
                    });
            return report.exitCode();
        } catch (IOException | Refusal e) {
            Console.say("✗ " + Texts.describe(e));
            return 2;
        }
    }

    /** {@code running} are the Kustomizations in the cluster, one of which may be the root. */
    private Report plan(Closer closer, ReconcilerSettings settings, List<JsonNode> running)
            throws IOException, InterruptedException {
        Checkout tree = Checkout.around(Path.of("").toAbsolutePath());
        if (!Files.isDirectory(path) || !path.toRealPath().startsWith(tree.root())) {
            throw new Refusal("--path " + path + " is not a folder in this checkout");
        }
        Path scratch = Files.createTempDirectory("millrace-plan-").toRealPath();
        closer.own(() -> Folders.delete(scratch));
        Checkout old = tree.at(base, scratch);
        List<String> helmFlags = Stream.concat(
                        Stream.of(kubeVersion)
                                .filter(version -> !version.isEmpty())
                                .map(version -> "--kube-version=" + version),
                        apiVersions.stream().map(version -> "--api-versions=" + version))
                .toList();
        Recipes.Tools tools = new Recipes.Tools(
                closer.own(new OfflineRenders(
                        LocalBuilder::program,
                        new OfflineRenders.Settings(!lenient && settings.strict(), remoteBases, helmFlags))),
                closer.own(new Charts(Optional.empty())),
                closer.own(new LocalBuilder(Optional.empty(), false, false)),
                new Placeholders(),
                new Memo<>(),
                settings.defaults());
        Roots roots = new Roots(
                tree.root().relativize(path.toRealPath()).toString(),
                sources.isEmpty() ? List.of("flux-system/flux-system") : sources,
                closer.own(new RenderPool()));
        return new Planning(tools, roots, closer).between(old, tree.after(old), running);
    }
}
