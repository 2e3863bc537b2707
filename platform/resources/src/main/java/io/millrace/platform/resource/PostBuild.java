package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Pattern;
import io.fabric8.generator.annotation.Required;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The variables that are put into a build's output. */
@PreserveUnknownFields
public record PostBuild(
        Map<String, String> substitute,
        List<From> substituteFrom,
        @Pattern("^(WithVariables|Always)$") @Nullable String substituteStrategy,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
        implements KeepsUnknownFields {
    /** A ConfigMap or a Secret whose keys are variables. */
    @PreserveUnknownFields
    public record From(
            @Required @Pattern("^(Secret|ConfigMap)$") String kind,
            @Required String name,
            @Nullable Boolean optional,
            @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
            implements KeepsUnknownFields {}

    public PostBuild {
        substitute = Specs.orEmpty(substitute);
        substituteFrom = Specs.orEmpty(substituteFrom);
    }
}
