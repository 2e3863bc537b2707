package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.AdditionalPrinterColumn;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.millrace.platform.text.Durations;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Flux's Bucket: the objects in an S3-compatible store. */
@Group(Source.GROUP)
@Version("v1")
@AlsoServed({"v1beta2", "v1beta1"})
@AdditionalPrinterColumn(name = "Endpoint", jsonPath = ".spec.endpoint")
public final class Bucket extends ReconciledResource<Bucket.Spec, Bucket.Status> implements Polled {
    private static final long serialVersionUID = 1L;

    /** The fields that Millrace implements, and in {@code others} the rest. */
    @PreserveUnknownFields
    public record Spec(
            @Required String bucketName,
            @Required String endpoint,
            @Required @Pattern(Durations.PATTERN) String interval,
            @Pattern(Durations.PATTERN) @Nullable String timeout,
            @Nullable String prefix,
            @Nullable String region,
            @Nullable String provider,
            @Nullable String ignore,
            @Nullable Boolean insecure,
            @Nullable LocalRef secretRef,
            @Nullable LocalRef certSecretRef,
            @Nullable LocalRef proxySecretRef,
            @Nullable Boolean suspend,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> others)
            implements Polled.Spec {
        public Spec {
            others = Specs.orEmpty(others);
        }
    }

    /** Flux's status of this kind. */
    public record Status(
            @Nullable Long observedGeneration,
            List<Condition> conditions,
            @Nullable String lastHandledReconcileAt,
            @Nullable Artifact artifact,
            @Nullable String url,
            @Nullable String observedIgnore)
            implements Polled.Status {
        public Status {
            conditions = Specs.orEmpty(conditions);
        }
    }

    @Override
    public Optional<String> unsupported() {
        Spec wanted = getSpec();
        List<String> paths = new ArrayList<>(Specs.asked("spec", wanted.others()));
        paths.addAll(Providers.unsupported(
                wanted.provider(), "aws".equals(wanted.provider()) && wanted.secretRef() != null));
        return Specs.refuse(paths);
    }
}
