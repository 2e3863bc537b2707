package io.millrace.reconciler.helm;

import io.millrace.platform.cluster.ObjectReader;
import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.FeatureGate;
import io.millrace.platform.resource.HelmAction;
import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.yaml.YamlReader;
import io.millrace.platform.yaml.YamlWriter;
import io.millrace.reconciler.cause.ReadSet;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.helm.decide.Arguments;
import io.millrace.reconciler.helm.decide.DesiredRelease;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.reconciler.render.Output;
import io.millrace.reconciler.render.Provenance;
import io.millrace.reconciler.tool.Tool;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Renders a release with {@code helm template}, and so with no cluster.
 *
 * @param flags tell helm what the cluster serves
 * @param known holds the ConfigMaps and Secrets of the values, and says which kinds are namespaced
 */
public record ReleaseTemplate(Tool helm, Tool kustomize, Path scratch, List<String> flags, ObjectReader known) {
    private static final Duration RENDER_TIME = Duration.ofMinutes(5);

    /** {@code crds} are those of the chart's {@code crds} folders. */
    public record Rendered(List<ObjectNode> objects, List<ObjectNode> crds, List<ObjectNode> hooks, String chart) {}

    /** The templates and the default values of a chart and its subcharts. */
    public static String text(Path chart) throws RunFailure, IOException {
        return String.join("\n", new Chart(chart).texts().values());
    }

    /** Why an object that has left its release stays in the cluster. */
    public static Optional<String> objection(JsonNode object) {
        return Optional.of(Manifests.KEPT).filter(unused -> Manifests.isKept(object));
    }

    /** {@code revision} is that of the chart's artifact. */
    public Rendered of(HelmRelease unit, Path artifact, String revision, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        Chart chart = new Chart(artifact);
        Values values = new Values(unit, known, new Provenance(known), new ReadSet(), Mask.ofKnownSecrets());
        DesiredRelease desired = new DesiredRelease(
                        unit.getSpec(), chart.name(), chart.version(), "", values.tree(), "")
                .from(unit.sourceKey().kind(), revision, !unit.runsWith(FeatureGate.NO_DIGEST_TRACKING));
        Path folder = Files.createTempDirectory(scratch, "");
        try {
            Files.writeString(folder.resolve(Arguments.VALUES), YamlWriter.write(desired.values()));
            chart.pack(folder.resolve(Arguments.CHART), desired.chartVersion());
            boolean unchecked = HelmAction.on(unit.getSpec().install().disableSchemaValidation())
                    || HelmAction.on(unit.getSpec().upgrade().disableSchemaValidation())
                    || (!helm.confined() && chart.openSchema().isPresent());
            List<ObjectNode> all = ChartRenderer.postRender(
                    unit,
                    Manifests.once(
                            template(unit, folder, "--skip-schema-validation=" + unchecked, mask),
                            unit.targetNamespace()),
                    (objects, pass) -> HelmProcess.kustomize(kustomize, folder, objects, pass, mask));
            return new Rendered(
                    Manifests.applied(all, unit.releaseName(), unit.targetNamespace(), known, mask),
                    crds(unit, chart, folder, mask),
                    all.stream().filter(Manifests::isHook).toList(),
                    chart.name());
        } finally {
            Folders.delete(folder);
        }
    }

    private List<ObjectNode> crds(HelmRelease unit, Chart chart, Path folder, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        List<ObjectNode> crds = new ArrayList<>();
        if (chart.packCrds(folder.resolve(Arguments.CHART))) {
            for (ObjectNode object : template(unit, folder, "--skip-schema-validation --include-crds", mask)) {
                if (ObjectId.of(object).isCrd()) {
                    unit.ownerLabels().forEach(Manifests.mapping(object, "labels")::put);
                    object.withObjectProperty("metadata").remove("namespace");
                    Output.forApplying(object, mask);
                    crds.add(object);
                }
            }
        }
        return crds;
    }

    private List<ObjectNode> template(HelmRelease unit, Path folder, String switches, Mask mask)
            throws RunFailure, IOException, InterruptedException {
        List<String> words = new ArrayList<>(
                List.of("template", "--namespace=" + unit.targetNamespace(), "--values=" + Arguments.VALUES));
        words.addAll(List.of(switches.split(" ")));
        words.addAll(flags);
        words.addAll(List.of("--", unit.releaseName(), Arguments.CHART));
        Tool.Result result = helm.run(words, folder, RENDER_TIME, YamlReader.MAX_BYTES);
        if (result.exitCode() != 0) {
            throw RunFailure.build(HelmProcess.said(result.error().replaceAll("Use --debug.*", ""), mask));
        }
        return Manifests.parse(result.output(), mask);
    }
}
