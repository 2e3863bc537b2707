package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Fields, as JSON pointers, that are left as they are once an object exists. */
@PreserveUnknownFields
public record IgnoreRule(
        @Required List<String> paths,
        @Nullable ObjectSelector target,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
        implements KeepsUnknownFields {
    public IgnoreRule {
        paths = Specs.orEmpty(paths);
    }
}
