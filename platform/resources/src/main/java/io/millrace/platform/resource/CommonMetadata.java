package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Labels and annotations for every object of a unit. */
@PreserveUnknownFields
public record CommonMetadata(
        Map<String, String> labels,
        Map<String, String> annotations,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
        implements KeepsUnknownFields {
    public CommonMetadata {
        labels = Specs.orEmpty(labels);
        annotations = Specs.orEmpty(annotations);
    }
}
