package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import io.fabric8.kubernetes.api.model.Namespaced;
import io.fabric8.kubernetes.client.CustomResource;
import io.fabric8.kubernetes.model.annotation.Group;
import io.fabric8.kubernetes.model.annotation.Version;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Flux's Alert: which events go to a Provider. */
@Group("notification.toolkit.fluxcd.io")
@Version("v1beta3")
public final class Alert extends CustomResource<Alert.Spec, Void> implements Namespaced {
    private static final long serialVersionUID = 1L;

    /** The fields that Millrace implements, and in {@code others} the rest. */
    @PreserveUnknownFields
    public record Spec(
            @Required LocalRef providerRef,
            @Required List<EventSource> eventSources,
            @Pattern("^(info|error)$") @Nullable String eventSeverity,
            List<String> inclusionList,
            List<String> exclusionList,
            Map<String, String> eventMetadata,
            @Nullable String summary,
            @Nullable Boolean suspend,
            @JsonAnySetter @JsonAnyGetter Map<String, Object> others) {
        public Spec {
            eventSources = Specs.orEmpty(eventSources);
            inclusionList = Specs.orEmpty(inclusionList);
            exclusionList = Specs.orEmpty(exclusionList);
            eventMetadata = Specs.orEmpty(eventMetadata);
            others = Specs.orEmpty(others);
        }
    }

    /** Selects subjects. The name may be {@code *}. */
    public record EventSource(
            @Nullable String apiVersion,
            @Required String kind,
            @Required String name,
            @Nullable String namespace,
            Map<String, String> matchLabels) {
        public EventSource {
            matchLabels = Specs.orEmpty(matchLabels);
        }
    }

    @Override
    @Required
    public Spec getSpec() {
        return super.getSpec();
    }

    public boolean suspended() {
        return Boolean.TRUE.equals(getSpec().suspend());
    }

    /** Names what the spec asks for and Millrace does not implement. */
    public Optional<String> unsupported() {
        return Specs.refuse(Specs.asked("spec", getSpec().others()));
    }
}
