package io.millrace.platform.resource;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Selects objects as kustomize does: the names are regular expressions, and an absent part matches all. */
@PreserveUnknownFields
public record ObjectSelector(
        @Nullable String group,
        @Nullable String version,
        @Nullable String kind,
        @Nullable String name,
        @Nullable String namespace,
        @Nullable String labelSelector,
        @Nullable String annotationSelector,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
        implements KeepsUnknownFields {

    /**
     * The selector as a test.
     *
     * @throws IllegalArgumentException if a part of it cannot be read
     */
    public Predicate<JsonNode> compile() {
        Predicate<JsonNode> labels = LabelQuery.parse(Specs.or(labelSelector, ""));
        Predicate<JsonNode> annotations = LabelQuery.parse(Specs.or(annotationSelector, ""));
        Predicate<ObjectId> named = part(group, ObjectId::group)
                .and(part(version, ObjectId::version))
                .and(part(kind, ObjectId::kind))
                .and(part(name, ObjectId::name))
                .and(part(namespace, ObjectId::namespace));
        return object -> named.test(ObjectId.of(object))
                && labels.test(object.at("/metadata/labels"))
                && annotations.test(object.at("/metadata/annotations"));
    }

    private static Predicate<ObjectId> part(@Nullable String expression, Function<ObjectId, String> value) {
        try {
            Pattern pattern = Pattern.compile(Specs.or(expression, ".*"));
            return id -> pattern.matches(value.apply(id));
        } catch (PatternSyntaxException e) {
            throw new IllegalArgumentException(e.getMessage());
        }
    }
}
