package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.millrace.platform.text.Durations;
import io.millrace.schemas.SubjectKey;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Flux's HelmChart. Its artifact is a packaged chart, whose version is the revision. */
@Group(Source.GROUP)
@Version("v1")
@AlsoServed({"v1beta2", "v1beta1"})
@ShortNames("hc")
@AdditionalPrinterColumn(name = "Chart", jsonPath = ".spec.chart")
@AdditionalPrinterColumn(name = "Version", jsonPath = ".spec.version")
@AdditionalPrinterColumn(name = "Source Kind", jsonPath = ".spec.sourceRef.kind")
@AdditionalPrinterColumn(name = "Source Name", jsonPath = ".spec.sourceRef.name")
public final class HelmChart extends ReconciledResource<HelmChart.Spec, HelmChart.Status> implements Polled {
    private static final long serialVersionUID = 1L;

    /** The fields that Millrace implements, and in {@code others} the rest. */
    @PreserveUnknownFields
    public record Spec(
            @Required String chart,
            @Default("\"*\"") @Nullable String version,
            @Required SourceRef sourceRef,
            @Required @Pattern(Durations.PATTERN) String interval,

            @Default("ChartVersion") @Pattern("^(ChartVersion|Revision)$") @Nullable
            String reconcileStrategy,

            List<String> valuesFiles,
            @Nullable Boolean ignoreMissingValuesFiles,
            @Nullable ArtifactVerification verify,
            @Nullable Boolean suspend,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> others)
            implements Polled.Spec {
        public Spec {
            valuesFiles = Specs.orEmpty(valuesFiles);
            others = Specs.orEmpty(others);
        }
    }

    /** Names a source in the chart's own namespace. */
    public record SourceRef(
            @Nullable String apiVersion,

            @Required @Pattern("^(HelmRepository|GitRepository|Bucket)$")
            String kind,

            @Required String name) {}

    /** Flux's status of this kind. */
    public record Status(
            @Nullable Long observedGeneration,
            List<Condition> conditions,
            @Nullable String lastHandledReconcileAt,
            @Nullable Artifact artifact,
            @Nullable String url,
            @Nullable String observedChartName,
            @Nullable String observedSourceArtifactRevision,
            @Nullable List<String> observedValuesFiles)
            implements Polled.Status {
        public Status {
            conditions = Specs.orEmpty(conditions);
        }
    }

    public SubjectKey sourceKey() {
        return new SubjectKey(
                getSpec().sourceRef().kind(),
                key().namespace(),
                getSpec().sourceRef().name());
    }

    @Override
    public List<SubjectKey> upstream() {
        return List.of(sourceKey());
    }

    @Override
    public Optional<String> unsupported() {
        Spec wanted = getSpec();
        List<String> paths = new ArrayList<>(Specs.asked("spec", wanted.others()));
        if (wanted.verify() != null) {
            paths.addAll(wanted.verify().unsupported());
        }
        return Specs.refuse(paths);
    }
}
