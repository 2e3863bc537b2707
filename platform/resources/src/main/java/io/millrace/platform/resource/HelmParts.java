package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.millrace.platform.text.Durations;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The parts of a HelmRelease's spec that say what is released. */
public final class HelmParts {
    private HelmParts() {}

    /** The HelmChart to keep. */
    @PreserveUnknownFields
    public record ChartTemplate(
            @Nullable CommonMetadata metadata,
            @Required ChartSpec spec,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {}

    /** That HelmChart's spec. Its source may be in another namespace, and the HelmChart is then made there. */
    @PreserveUnknownFields
    public record ChartSpec(
            @Required String chart,
            @Nullable String version,
            @Required Kustomization.Reference sourceRef,
            @Pattern(Durations.PATTERN) @Nullable String interval,
            @Pattern("^(ChartVersion|Revision)$") @Nullable String reconcileStrategy,
            @Nullable List<String> valuesFiles,
            @Nullable String valuesFile,
            @Nullable Boolean ignoreMissingValuesFiles,
            @Nullable ArtifactVerification verify,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {}

    /** A key of a ConfigMap or a Secret that holds values, or with {@code targetPath} one value. */
    @PreserveUnknownFields
    public record ValuesFrom(
            @Required @Pattern("^(Secret|ConfigMap)$") String kind,
            @Required String name,
            @Nullable String valuesKey,
            @Nullable String targetPath,
            @Nullable Boolean optional,
            @Nullable Boolean literal,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {
        public String key() {
            return Specs.or(valuesKey, "values.yaml");
        }

        public String path() {
            return Specs.or(targetPath, "");
        }
    }

    /** One pass over what the chart renders. */
    @PreserveUnknownFields
    public record PostRenderer(
            @Nullable Kustomize kustomize,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others) implements KeepsUnknownFields {}

    /** The fields of a kustomization that such a pass may use. */
    @PreserveUnknownFields
    public record Kustomize(
            List<Patch> patches,
            List<Image> images,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others) implements KeepsUnknownFields {
        public Kustomize {
            patches = Specs.orEmpty(patches);
            images = Specs.orEmpty(images);
        }
    }

    /** Whether drift from the release's manifests is corrected, reported or ignored. */
    @PreserveUnknownFields
    public record DriftDetection(
            @Pattern("^(enabled|warn|disabled)$") @Nullable String mode,
            List<IgnoreRule> ignore,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {
        public DriftDetection {
            ignore = Specs.orEmpty(ignore);
        }
    }

    /** With {@code legacy}, custom resources are not waited for. */
    @PreserveUnknownFields
    public record WaitStrategy(
            @Required @Pattern("^(poller|legacy)$") String name,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {}
}
