package io.millrace.cli.create;

import io.millrace.cli.resources.Console;
import io.millrace.cli.resources.Kind;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.yaml.YamlDocument;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** {@code millrace create helmrelease}. */
@Command(
        name = "helmrelease",
        aliases = "hr",
        description = "Create or update a HelmRelease.",
        sortOptions = false,
        footer =
                "%nExample: millrace create helmrelease web --source HelmRepository/charts --chart web --chart-version '1.x' --values values.yaml")
final class CreateHelmRelease implements Callable<Integer> {
    @Option(
            names = "--source",
            paramLabel = "KIND/NAME[.NAMESPACE]",
            description = "The HelmRepository, GitRepository or Bucket that holds the chart.")
    private String source = "";

    @Option(names = "--chart", paramLabel = "NAME|PATH", description = "The chart in that source.")
    private String chart = "";

    @Option(names = "--chart-version", paramLabel = "RANGE", description = "Its version.")
    private String version = "";

    @Option(names = "--chart-interval", paramLabel = "DURATION", description = "How often a new version is looked for.")
    private @Nullable Duration chartInterval;

    @Option(
            names = "--reconcile-strategy",
            paramLabel = "ChartVersion|Revision",
            description = "What makes a new chart (default: ChartVersion).")
    private String strategy = "ChartVersion";

    @Option(
            names = "--chart-ref",
            paramLabel = "KIND/NAME[.NAMESPACE]",
            description = "An OCIRepository, HelmChart or ExternalArtifact, in the place of --source and --chart.")
    private String chartRef = "";

    @Option(names = "--release-name", paramLabel = "NAME", description = "Helm's name for the release.")
    private String releaseName = "";

    @Option(
            names = "--storage-namespace",
            paramLabel = "NAMESPACE",
            description = "Where Helm keeps the release (default: the target namespace).")
    private String storageNamespace = "";

    @Option(names = "--create-target-namespace", description = "Create the target namespace if need be.")
    private boolean createNamespace;

    @Option(
            names = "--crds",
            paramLabel = "Skip|Create|CreateReplace",
            description = "What an upgrade does with the chart's CRDs.")
    private String crds = "";

    @Option(names = "--values", split = ",", paramLabel = "FILE", description = "Files of values. A later one wins.")
    private List<String> valuesFiles = new ArrayList<>();

    @Option(
            names = "--values-from",
            split = ",",
            paramLabel = "KIND/NAME",
            description = "Secrets or ConfigMaps with a values.yaml.")
    private List<String> valuesFrom = new ArrayList<>();

    @Mixin
    private UnitOptions unit = new UnitOptions();

    @Mixin
    private CreateOptions options = new CreateOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (chartRef.isEmpty() ? source.isEmpty() || chart.isEmpty() : !(source + chart).isEmpty()) {
            throw new Refusal("give --source and --chart, or else --chart-ref");
        }
        SpecBuilder fields = unit.fields()
                .set("releaseName", releaseName)
                .set("storageNamespace", storageNamespace.isEmpty() ? unit.targetNamespace : storageNamespace)
                .set("install.createNamespace", createNamespace)
                .set("install.crds", crds.isEmpty() ? "" : "Create")
                .set(
                        "upgrade.crds",
                        SpecBuilder.matching(
                                "--crds", crds, "Skip|Create|CreateReplace", "Skip, Create or CreateReplace"))
                .set(
                        "valuesFrom",
                        valuesFrom.stream()
                                .map(text -> SpecBuilder.reference(
                                                "--values-from", text + ".x", false, "Secret", "ConfigMap")
                                        .without("namespace"))
                                .toList());
        if (chartRef.isEmpty()) {
            fields.set("chart.spec.chart", chart)
                    .set("chart.spec.version", version)
                    .set("chart.spec.interval", chartInterval)
                    .set(
                            "chart.spec.reconcileStrategy",
                            SpecBuilder.matching(
                                    "--reconcile-strategy",
                                    strategy,
                                    "ChartVersion|Revision",
                                    "ChartVersion or Revision"))
                    .set(
                            "chart.spec.sourceRef",
                            SpecBuilder.reference(
                                    "--source", source, false, "HelmRepository", "GitRepository", "Bucket"));
        } else {
            fields.set(
                    "chartRef",
                    SpecBuilder.reference(
                            "--chart-ref", chartRef, false, "OCIRepository", "HelmChart", "ExternalArtifact"));
        }
        for (String file : valuesFiles) {
            for (YamlDocument document : Console.documents(file)) {
                if (!document.content().isObject()) {
                    throw new Refusal(file + ": line " + document.line() + ": values must be a mapping");
                }
                merge(fields.spec().withObjectProperty("values"), document.content());
            }
        }
        return options.create(Kind.HELM_RELEASE, fields);
    }

    private static void merge(ObjectNode values, JsonNode later) {
        later.properties().forEach(field -> {
            if (field.getValue().isObject() && values.get(field.getKey()) instanceof ObjectNode inner) {
                merge(inner, field.getValue());
            } else {
                values.set(field.getKey(), field.getValue());
            }
        });
    }
}
