package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Default;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.ShortNames;
import io.fabric8.kubernetes.model.annotation.Version;
import io.millrace.platform.text.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Flux's GitRepository. */
@Group("source.toolkit.fluxcd.io")
@Version("v1")
@ShortNames("gitrepo")
@AdditionalPrinterColumn(name = "URL", jsonPath = ".spec.url")
@AdditionalPrinterColumn(
        name = "Age",
        jsonPath = ".metadata.creationTimestamp",
        type = AdditionalPrinterColumn.Type.DATE)
@AdditionalPrinterColumn(name = "Ready", jsonPath = Conditions.READY_COLUMN)
@AdditionalPrinterColumn(name = "Status", jsonPath = Conditions.STATUS_COLUMN)
public final class GitRepository extends CustomResource<GitRepository.Spec, GitRepository.Status>
        implements Namespaced, Source {
    private static final long serialVersionUID = 1L;

    /** The fields that Millrace implements, and in {@code others} the rest. */
    @PreserveUnknownFields
    public record Spec(
            @Required @Pattern("^(http|https|ssh)://.*$") String url,
            @Required @Pattern(Durations.PATTERN) String interval,
            @Pattern(Durations.PATTERN) @Nullable String timeout,
            @Nullable Ref ref,
            @Nullable LocalRef secretRef,
            @Nullable String ignore,
            @Nullable String provider,
            @Nullable Boolean suspend,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> others) {
        public Spec {
            others = Specs.orEmpty(others);
        }
    }

    /** What to follow. */
    @PreserveUnknownFields
    public record Ref(
            @Nullable String branch,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> others) {
        public Ref {
            others = Specs.orEmpty(others);
        }
    }

    /** Flux's status of a source. */
    public record Status(
            @Nullable Long observedGeneration,
            List<Condition> conditions,
            @Nullable String lastHandledReconcileAt,
            @Nullable Artifact artifact)
            implements Managed.Status {
        public Status {
            conditions = Specs.orEmpty(conditions);
        }
    }

    @Override
    @Required
    public Spec getSpec() {
        return super.getSpec();
    }

    @Override
    @Default(Conditions.UNOBSERVED_STATUS)
    public @Nullable Status getStatus() {
        return super.getStatus();
    }

    public String branch() {
        Ref ref = getSpec().ref();
        return Specs.or(ref == null ? null : ref.branch(), "master");
    }

    @Override
    public Optional<Artifact> artifact() {
        return Optional.ofNullable(getStatus()).map(Status::artifact);
    }

    @Override
    public Duration interval() {
        return Specs.interval(getSpec().interval());
    }

    @Override
    public Duration timeout() {
        return Specs.duration(getSpec().timeout()).orElse(Duration.ofSeconds(60));
    }

    @Override
    public boolean suspended() {
        return Boolean.TRUE.equals(getSpec().suspend());
    }

    @Override
    public Optional<String> unsupported() {
        Spec wanted = getSpec();
        List<String> paths = new ArrayList<>(Specs.asked("spec", wanted.others()));
        if (wanted.ref() != null) {
            paths.addAll(Specs.asked("spec.ref", wanted.ref().others()));
        }
        if (!Specs.or(wanted.provider(), "generic").equals("generic")) {
            paths.add("spec.provider: " + wanted.provider());
        }
        if (wanted.url().startsWith("ssh:")) {
            paths.add("SSH in spec.url");
        }
        return Specs.refuse(paths);
    }

    @Override
    public String statusManager() {
        return "source-controller";
    }
}
