package io.millrace.platform.resource;

import io.millrace.platform.text.Durations;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Reads the fields of a spec, where most may be absent. */
final class Specs {
    private Specs() {}

    static <T> List<T> orEmpty(@Nullable List<T> list) {
        return list == null ? List.of() : list;
    }

    static <V> Map<String, V> orEmpty(@Nullable Map<String, V> map) {
        return map == null ? Map.of() : map;
    }

    static String or(@Nullable String text, String fallback) {
        return text == null || text.isEmpty() ? fallback : text;
    }

    static Optional<Duration> duration(@Nullable String text) {
        return Optional.ofNullable(text).flatMap(Durations::parse);
    }

    /** As in Flux, an interval of zero switches the timer off. */
    static Duration interval(@Nullable String text) {
        return duration(text).filter(interval -> !interval.isZero()).orElse(Durations.NEVER);
    }

    /** The paths of those fields that ask for something. Flux's CRDs fill in defaults such as {@code force: false}. */
    static List<String> asked(String prefix, Map<String, Object> fields) {
        return fields.entrySet().stream()
                .filter(field -> !isBlank(field.getValue()))
                .map(field -> prefix + "." + field.getKey())
                .sorted()
                .toList();
    }

    /** The complaint about fields that are not implemented; empty when there are none. */
    static Optional<String> refuse(List<String> paths) {
        return paths.isEmpty()
                ? Optional.empty()
                : Optional.of("Millrace does not implement " + String.join(", ", paths));
    }

    private static boolean isBlank(@Nullable Object value) {
        return value == null || List.of(false, "", List.of(), Map.of()).contains(value);
    }
}
