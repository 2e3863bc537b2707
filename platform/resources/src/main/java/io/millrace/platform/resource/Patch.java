package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Required;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A strategic merge patch or a JSON patch, as text. */
@PreserveUnknownFields
public record Patch(
        @Required String patch,
        @Nullable ObjectSelector target,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
        implements KeepsUnknownFields {}
