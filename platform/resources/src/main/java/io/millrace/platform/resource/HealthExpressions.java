package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Required;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** CEL expressions that judge the objects of one kind, or with no kind, of one API group. */
@PreserveUnknownFields
public record HealthExpressions(
        @Required String apiVersion,
        @Nullable String kind,
        @Required String current,
        @Nullable String inProgress,
        @Nullable String failed,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
        implements KeepsUnknownFields {}
