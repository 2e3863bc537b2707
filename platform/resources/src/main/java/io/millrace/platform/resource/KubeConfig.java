package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The way to another cluster. */
@PreserveUnknownFields
public record KubeConfig(
        @Nullable SecretKey secretRef,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others) implements KeepsUnknownFields {
    /** A key of a Secret in the unit's namespace. */
    public record SecretKey(@Required String name, @Nullable String key) {}

    /** What it asks for that is not implemented. With no Secret, it must not fall back on the home cluster. */
    static List<String> asked(@Nullable KubeConfig config) {
        List<String> asked = KeepsUnknownFields.asked("spec.kubeConfig", config);
        return config != null && config.secretRef() == null && asked.isEmpty()
                ? List.of("spec.kubeConfig without secretRef")
                : asked;
    }
}
