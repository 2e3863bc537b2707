package io.millrace.cli.create;

import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Builds a spec from flags. A flag that was not given leaves no field. */
final class SpecBuilder {
    private static final Pattern REFERENCE =
            Pattern.compile("(?:([A-Za-z]+)/)?([a-z0-9][a-z0-9.-]*?)(?:\\.([a-z0-9-]+))?");

    private final ObjectNode spec = Json.object();

    /** {@code path} has dots between its names. */
    SpecBuilder set(String path, @Nullable Object value) {
        if (value != null && !List.of(false, "", List.of()).contains(value)) {
            always(path, value instanceof Duration duration ? Durations.format(duration) : value);
        }
        return this;
    }

    SpecBuilder always(String path, Object value) {
        int dot = path.lastIndexOf('.');
        (dot < 0 ? spec : spec.withObject("/" + path.substring(0, dot).replace('.', '/')))
                .set(path.substring(dot + 1), Json.tree(value));
        return this;
    }

    ObjectNode spec() {
        return spec;
    }

    /** Reads {@code [Kind/]name[.namespace]}. With {@code optionalKind}, the first kind is the default. */
    static ObjectNode reference(String flag, String text, boolean optionalKind, String... kinds) {
        Matcher match = REFERENCE.matcher(text);
        Optional<String> kind = !match.matches()
                ? Optional.empty()
                : Stream.of(kinds)
                        .filter(known -> match.group(1) == null ? optionalKind : known.equalsIgnoreCase(match.group(1)))
                        .findFirst();
        ObjectNode reference = Json.object()
                .put(
                        "kind",
                        kind.orElseThrow(() ->
                                new Refusal(flag + " '" + text + "' must be " + (optionalKind ? "[Kind/]" : "Kind/")
                                        + "name[.namespace], where Kind is one of " + String.join(", ", kinds))));
        reference.put("name", match.group(2));
        return match.group(3) == null ? reference : reference.put("namespace", match.group(3));
    }

    static List<Map<String, String>> dependencies(List<String> given) {
        return given.stream()
                .map(text -> {
                    String[] parts = matching(
                                    "--depends-on", text, "([a-z0-9-]+/)?[a-z0-9.-]+", "name or namespace/name")
                            .split("/", -1);
                    return parts.length == 1
                            ? Map.of("name", parts[0])
                            : Map.of("namespace", parts[0], "name", parts[1]);
                })
                .toList();
    }

    static String matching(String flag, String text, String pattern, String form) {
        if (!text.isEmpty() && !text.matches(pattern)) {
            throw new Refusal(flag + " '" + text.replaceFirst("://[^/]*@", "://***@") + "' must be " + form);
        }
        return text;
    }
}
