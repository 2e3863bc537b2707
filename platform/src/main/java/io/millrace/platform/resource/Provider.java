package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import io.millrace.platform.text.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Flux's Provider: where notifications go. */
@Group("notification.toolkit.fluxcd.io")
@Version("v1beta3")
public final class Provider extends CustomResource<Provider.Spec, Void> implements Namespaced {
    private static final long serialVersionUID = 1L;

    /**
     * The fields that Millrace implements, and in {@code others} the rest. As in Flux, {@code channel},
     * {@code username} and {@code interval} mean nothing to a generic Provider.
     */
    @PreserveUnknownFields
    public record Spec(
            @Required String type,
            @Nullable String address,
            @Nullable LocalRef secretRef,

            @io.fabric8.generator.annotation.Pattern(Durations.PATTERN) @Nullable
            String timeout,

            @Nullable Boolean suspend,
            @Nullable String channel,
            @Nullable String username,
            @Nullable String interval,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> others) {
        public Spec {
            others = Specs.orEmpty(others);
        }
    }

    @Override
    @Required
    public Spec getSpec() {
        return super.getSpec();
    }

    public Duration timeout() {
        return Specs.duration(getSpec().timeout())
                .filter(timeout -> !timeout.isZero())
                .orElse(Duration.ofSeconds(15));
    }

    public boolean suspended() {
        return Boolean.TRUE.equals(getSpec().suspend());
    }

    /** Names what the spec asks for and Millrace does not implement. */
    public Optional<String> unsupported() {
        List<String> paths = new ArrayList<>(Specs.asked("spec", getSpec().others()));
        if (!getSpec().type().equals("generic")) {
            paths.add("spec.type: " + getSpec().type());
        }
        return Specs.refuse(paths);
    }
}
