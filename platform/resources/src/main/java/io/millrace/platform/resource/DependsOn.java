package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Required;
import io.millrace.schemas.SubjectKey;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** An entry of {@code spec.dependsOn}: a unit of the same kind. */
@PreserveUnknownFields
public record DependsOn(
        @Required String name,
        @Nullable String namespace,
        @Nullable String readyExpr,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
        implements KeepsUnknownFields {
    Dependency of(SubjectKey unit) {
        return new Dependency(
                "", new SubjectKey(unit.kind(), Specs.or(namespace, unit.namespace()), name), Specs.or(readyExpr, ""));
    }
}
