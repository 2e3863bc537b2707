package io.millrace.platform.resource;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.millrace.platform.text.Durations;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The fields of a HelmRelease that Millrace implements, and in {@code others} the rest. */
@PreserveUnknownFields
public record HelmSpec(
        HelmParts.@Nullable ChartTemplate chart,
        Kustomization.@Nullable Reference chartRef,
        @Required @Pattern(Durations.PATTERN) String interval,
        @Pattern(Durations.PATTERN) @Nullable String timeout,
        @Nullable Boolean suspend,
        @Nullable String releaseName,
        @Nullable String targetNamespace,
        @Nullable String storageNamespace,
        List<DependsOn> dependsOn,
        @Nullable Integer maxHistory,
        @Nullable String serviceAccountName,
        @Nullable KubeConfig kubeConfig,
        @Nullable Boolean persistentClient,
        HelmParts.@Nullable DriftDetection driftDetection,
        HelmAction.Install install,
        HelmAction.Upgrade upgrade,
        HelmAction.Test test,
        HelmAction.Rollback rollback,
        HelmAction.Uninstall uninstall,
        List<HelmParts.ValuesFrom> valuesFrom,
        @Nullable JsonNode values,
        @Nullable CommonMetadata commonMetadata,
        List<HelmParts.PostRenderer> postRenderers,
        @Pattern("^(nohooks|combined|separate)$") @Nullable String postRenderStrategy,
        HelmParts.@Nullable WaitStrategy waitStrategy,
        List<HealthExpressions> healthCheckExprs,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
        implements KeepsUnknownFields {
    public HelmSpec {
        dependsOn = Specs.orEmpty(dependsOn);
        install = requireNonNullElse(install, HelmAction.Install.UNSET);
        upgrade = requireNonNullElse(upgrade, HelmAction.Upgrade.UNSET);
        test = requireNonNullElse(test, HelmAction.Test.UNSET);
        rollback = requireNonNullElse(rollback, HelmAction.Rollback.UNSET);
        uninstall = requireNonNullElse(uninstall, HelmAction.Uninstall.UNSET);
        valuesFrom = Specs.orEmpty(valuesFrom);
        postRenderers = Specs.orEmpty(postRenderers);
        healthCheckExprs = Specs.orEmpty(healthCheckExprs);
    }

    public List<HelmParts.Kustomize> kustomizations() {
        return postRenderers.stream()
                .map(HelmParts.PostRenderer::kustomize)
                .flatMap(Stream::ofNullable)
                .toList();
    }

    public boolean waitsAsHelm3() {
        return waitStrategy != null && waitStrategy.name().equals("legacy");
    }

    /** The paths of the fields that ask for what is not implemented. */
    List<String> unsupported() {
        List<IgnoreRule> ignored = driftDetection == null ? List.of() : driftDetection.ignore();
        List<String> paths = new ArrayList<>();
        Stream.of(
                        KeepsUnknownFields.asked("spec", this),
                        KeepsUnknownFields.asked("spec.chart", chart),
                        KeepsUnknownFields.asked("spec.chart.spec", chart == null ? null : chart.spec()),
                        KeepsUnknownFields.asked("spec.chart.metadata", chart == null ? null : chart.metadata()),
                        KeepsUnknownFields.asked("spec.dependsOn", dependsOn),
                        KubeConfig.asked(kubeConfig),
                        KeepsUnknownFields.asked("spec.driftDetection", driftDetection),
                        KeepsUnknownFields.asked("spec.driftDetection.ignore", ignored),
                        KeepsUnknownFields.asked("spec.install", install),
                        KeepsUnknownFields.asked("spec.install.strategy", install.strategy()),
                        KeepsUnknownFields.asked("spec.install.remediation", install.remediation()),
                        KeepsUnknownFields.asked("spec.upgrade", upgrade),
                        KeepsUnknownFields.asked("spec.upgrade.strategy", upgrade.strategy()),
                        KeepsUnknownFields.asked("spec.upgrade.remediation", upgrade.remediation()),
                        KeepsUnknownFields.asked("spec.test", test),
                        KeepsUnknownFields.asked("spec.rollback", rollback),
                        KeepsUnknownFields.asked("spec.uninstall", uninstall),
                        KeepsUnknownFields.asked("spec.valuesFrom", valuesFrom),
                        KeepsUnknownFields.asked("spec.commonMetadata", commonMetadata),
                        KeepsUnknownFields.asked("spec.postRenderers", postRenderers),
                        KeepsUnknownFields.asked("spec.postRenderers[].kustomize", kustomizations()),
                        KeepsUnknownFields.asked("spec.waitStrategy", waitStrategy),
                        KeepsUnknownFields.asked("spec.healthCheckExprs", healthCheckExprs))
                .forEach(paths::addAll);
        ignored.forEach(
                rule -> paths.addAll(KeepsUnknownFields.asked("spec.driftDetection.ignore[].target", rule.target())));
        for (HelmParts.Kustomize pass : kustomizations()) {
            paths.addAll(KeepsUnknownFields.asked("spec.postRenderers[].kustomize.patches", pass.patches()));
            paths.addAll(KeepsUnknownFields.asked("spec.postRenderers[].kustomize.images", pass.images()));
            pass.patches()
                    .forEach(patch -> paths.addAll(KeepsUnknownFields.asked(
                            "spec.postRenderers[].kustomize.patches[].target", patch.target())));
        }
        if (install.remediation() != null
                && "rollback".equals(install.remediation().strategy())) {
            paths.add("spec.install.remediation.strategy");
        }
        if (chartRef != null && !chartRef.kind().matches("HelmChart|OCIRepository|ExternalArtifact")) {
            paths.add("spec.chartRef.kind: " + chartRef.kind());
        }
        if ((chart == null) == (chartRef == null)) {
            paths.add("a release with " + (chart == null ? "neither spec.chart nor" : "both spec.chart and")
                    + " spec.chartRef");
        }
        return paths;
    }
}
