package io.millrace.platform.resource;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonAnyGetter;
import com.fasterxml.jackson.annotation.JsonAnySetter;
import io.fabric8.crd.generator.annotation.PreserveUnknownFields;
import io.fabric8.generator.annotation.Required;
import io.millrace.platform.text.Texts;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A Kubernetes label selector. An empty one matches all. */
@PreserveUnknownFields
public record LabelMatch(
        Map<String, String> matchLabels,
        List<Requirement> matchExpressions,
        @JsonAnySetter @JsonAnyGetter @Nullable Map<String, Object> others)
        implements KeepsUnknownFields {
    public static final LabelMatch ALL = new LabelMatch(Map.of(), List.of(), null);

    /** One test of a label. */
    public record Requirement(
            @Required String key, @Required String operator, List<String> values) {
        public Requirement {
            values = Specs.orEmpty(values);
        }
    }

    public LabelMatch {
        matchLabels = Specs.orEmpty(matchLabels);
        matchExpressions = Specs.orEmpty(matchExpressions);
    }

    /**
     * The selector as the API server takes it.
     *
     * @throws IllegalArgumentException if a part of it is not valid
     */
    public String query() {
        return Stream.concat(
                        new TreeMap<>(matchLabels)
                                .entrySet().stream().map(label -> key(label.getKey()) + "=" + value(label.getValue())),
                        matchExpressions.stream().map(LabelMatch::term))
                .collect(joining(","));
    }

    private static String term(Requirement test) {
        String values = test.values().stream().map(LabelMatch::value).sorted().collect(joining(",", "(", ")"));
        String term = switch (test.operator()) {
            case "In" -> key(test.key()) + " in " + values;
            case "NotIn" -> key(test.key()) + " notin " + values;
            case "Exists" -> key(test.key());
            case "DoesNotExist" -> "!" + key(test.key());
            default ->
                throw new IllegalArgumentException(
                        "'" + test.operator() + "' is not In, NotIn, Exists or DoesNotExist");
        };
        if (test.operator().endsWith("In") == test.values().isEmpty()) {
            throw new IllegalArgumentException(
                    test.operator() + (test.values().isEmpty() ? " needs values" : " takes no values"));
        }
        return term;
    }

    private static String key(String text) {
        return checked(text, "([a-z0-9.-]{1,253}/)?[\\w.-]{1,63}", "key");
    }

    private static String value(String text) {
        return checked(text, "[\\w.-]{0,63}", "value");
    }

    private static String checked(String text, String form, String what) {
        if (!text.matches(form)) {
            throw new IllegalArgumentException("'" + Texts.cap(text, 100) + "' is not a label's " + what);
        }
        return text;
    }
}
