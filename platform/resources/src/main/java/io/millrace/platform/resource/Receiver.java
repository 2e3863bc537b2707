package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Condition;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.millrace.platform.text.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Flux's Receiver: a webhook that asks resources to reconcile. */
@Group("notification.toolkit.fluxcd.io")
@Version("v1")
@AlsoServed({"v1beta2", "v1beta1"})
public final class Receiver extends ReconciledResource<Receiver.Spec, Receiver.Status> implements Managed {
    private static final long serialVersionUID = 1L;

    /** The fields that Millrace implements, and in {@code others} the rest. */
    @PreserveUnknownFields
    public record Spec(
            @Required String type,
            @Required List<Target> resources,
            List<String> events,
            @Nullable String resourceFilter,
            @Nullable LocalRef secretRef,
            @Pattern(Durations.PATTERN) @Nullable String interval,
            @Nullable Boolean suspend,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> others) {
        public Spec {
            resources = Specs.orEmpty(resources);
            events = Specs.orEmpty(events);
            others = Specs.orEmpty(others);
        }
    }

    /** Selects resources. The name may be {@code *}, with {@code matchLabels}. */
    public record Target(
            @Nullable String apiVersion,
            @Required String kind,
            @Required String name,
            @Nullable String namespace,
            @Nullable Map<String, String> matchLabels,
            @Nullable String filter) {}

    /** Flux's status of a Receiver. */
    public record Status(
            @Nullable Long observedGeneration,
            List<Condition> conditions,
            @Nullable String lastHandledReconcileAt,
            @Nullable String webhookPath)
            implements Managed.Status {
        public Status {
            conditions = Specs.orEmpty(conditions);
        }
    }

    /** Empty until the Receiver has a token. */
    public String webhookPath() {
        return Optional.ofNullable(getStatus()).map(Status::webhookPath).orElse("");
    }

    @Override
    public Duration interval() {
        return Specs.interval(Specs.or(getSpec().interval(), "10m"));
    }

    @Override
    public Duration timeout() {
        return Durations.NEVER;
    }

    @Override
    public boolean suspended() {
        return Boolean.TRUE.equals(getSpec().suspend());
    }

    @Override
    public String statusManager() {
        return "notification-controller";
    }

    @Override
    public Optional<String> unsupported() {
        Spec wanted = getSpec();
        List<String> paths = new ArrayList<>(Specs.asked("spec", wanted.others()));
        if (!wanted.type().matches("generic|generic-hmac|github|gitlab|bitbucket|harbor|dockerhub|quay|acr|nexus")) {
            paths.add("spec.type: " + wanted.type());
        }
        return Specs.refuse(paths);
    }
}
