package io.millrace.reconciler.compare;

import io.millrace.platform.resource.ObjectId;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Flux drops the fields that a built-in kind does not have, so its users' manifests hold some. The API server names them. */
public final class UnknownFields {

    private static final Pattern COMPLAINT =
            Pattern.compile("(?m)(?:^\\s*|\\): )(\\.[^\\n]*): field not declared in schema$");
    private static final Pattern ELEMENT = Pattern.compile("\\[(?:([0-9]{1,9})|((?:\"[^\"]*+\"|[^]\"])++))]");
    private static final Pattern KEY = Pattern.compile("(\\w+)=(\"[^\"]*\"|[^,]*)");

    private UnknownFields() {}

    /** Removes the fields that an error names, and returns their paths. */
    public static List<String> remove(ObjectNode object, String error) {
        return ObjectId.of(object).isBuiltIn()
                ? COMPLAINT
                        .matcher(error)
                        .results()
                        .map(found -> found.group(1))
                        .filter(path -> removeAt(object, path))
                        .toList()
                : List.of();
    }

    /** A field's name may hold dots, so each name that fits is tried. */
    private static boolean removeAt(JsonNode node, String path) {
        if (node instanceof ObjectNode object && path.startsWith(".")) {
            return object.remove(path.substring(1)) != null
                    || List.copyOf(object.propertyNames()).stream()
                            .anyMatch(name -> path.startsWith(name, 1)
                                    && removeAt(object.path(name), path.substring(1 + name.length())));
        }
        Matcher element = ELEMENT.matcher(path);
        if (!node.isArray() || !element.lookingAt()) {
            return false;
        }
        Stream<JsonNode> candidates = element.group(1) != null
                ? Stream.of(node.path(Integer.parseInt(element.group(1))))
                // A key that the element lacks has its default.
                : node.valueStream()
                        .filter(entry -> KEY.matcher(element.group(2))
                                .results()
                                .allMatch(key -> !entry.has(key.group(1))
                                        || entry.path(key.group(1)).toString().equals(key.group(2))));
        return candidates.anyMatch(entry -> removeAt(entry, path.substring(element.end())));
    }
}
