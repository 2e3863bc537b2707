package io.millrace.platform.resource;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Reads a label selector such as {@code tier=web,env in (a,b),!canary}. */
public final class LabelQuery {
    private static final Pattern TERM = Pattern.compile(
            "\\s*(?<not>!)?\\s*(?<key>[\\w./-]+)\\s*(?:(?<sign>==?|!=|<|>)\\s*(?<value>[\\w.-]*)|(?<=\\s)(?<word>in|notin)\\s*\\((?<values>[\\w.,\\s-]*)\\))?\\s*(?:,(?!\\s*$)|$)");

    private LabelQuery() {}

    /** A test of a mapping of labels. */
    public static Predicate<JsonNode> parse(String text) {
        List<Predicate<JsonNode>> terms = new ArrayList<>();
        Matcher term = TERM.matcher(text);
        for (int at = 0; at < text.length() && !text.isBlank(); at = term.end()) {
            if (!term.region(at, text.length()).lookingAt()) {
                throw new IllegalArgumentException("'" + text + "' is not a label selector");
            }
            terms.add(test(term));
        }
        return labels -> terms.stream().allMatch(test -> test.test(labels));
    }

    private static Predicate<JsonNode> test(Matcher term) {
        String key = term.group("key");
        String operator = requireNonNullElse(term.group("sign"), requireNonNullElse(term.group("word"), ""));
        List<String> values = Stream.of(
                        requireNonNullElse(term.group("value"), requireNonNullElse(term.group("values"), ""))
                                .split(",", -1))
                .map(String::strip)
                .toList();
        Predicate<JsonNode> among =
                labels -> labels.has(key) && values.contains(labels.get(key).asString(""));
        Predicate<JsonNode> test = switch (operator) {
            case "" -> labels -> labels.has(key);
            case "!=", "notin" -> among.negate();
            case "<", ">" -> {
                long bound = Long.parseLong(values.get(0));
                yield labels -> labels.path(key).asString("").matches("-?[0-9]{1,18}")
                        && Long.compare(Long.parseLong(labels.path(key).asString("")), bound)
                                == (operator.equals("<") ? -1 : 1);
            }
            default -> among;
        };
        return term.group("not") == null ? test : test.negate();
    }
}
