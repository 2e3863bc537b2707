package io.millrace.platform.resource;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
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
        List<Predicate<JsonNode>> terms = terms(text, LabelQuery::test);
        return labels -> terms.stream().allMatch(test -> test.test(labels));
    }

    /** The same selector, as a resource holds it. */
    public static LabelMatch match(String text) {
        Map<String, String> labels = new TreeMap<>();
        List<LabelMatch.Requirement> others = new ArrayList<>();
        for (LabelMatch.Requirement term : terms(text, LabelQuery::requirement)) {
            if (term.operator().equals("In") && term.values().size() == 1 && !labels.containsKey(term.key())) {
                labels.put(term.key(), term.values().get(0));
            } else {
                others.add(term);
            }
        }
        others.sort(Comparator.comparing(LabelMatch.Requirement::key).thenComparing(LabelMatch.Requirement::operator));
        return new LabelMatch(labels, others, null);
    }

    private static <T> List<T> terms(String text, Function<Matcher, T> reader) {
        List<T> terms = new ArrayList<>();
        Matcher term = TERM.matcher(text);
        for (int at = 0; at < text.length() && !text.isBlank(); at = term.end()) {
            if (!term.region(at, text.length()).lookingAt()) {
                throw new IllegalArgumentException("'" + text + "' is not a label selector");
            }
            terms.add(reader.apply(term));
        }
        return terms;
    }

    private static LabelMatch.Requirement requirement(Matcher term) {
        String operator = operator(term);
        boolean not = term.group("not") != null;
        if (operator.isEmpty()) {
            return new LabelMatch.Requirement(term.group("key"), not ? "DoesNotExist" : "Exists", List.of());
        } else if (not || operator.matches("[<>]")) {
            throw new IllegalArgumentException(
                    "a resource's selector cannot say '" + term.group().strip() + "'");
        }
        return new LabelMatch.Requirement(
                term.group("key"), operator.matches("!=|notin") ? "NotIn" : "In", values(term));
    }

    private static String operator(Matcher term) {
        return requireNonNullElse(term.group("sign"), requireNonNullElse(term.group("word"), ""));
    }

    private static List<String> values(Matcher term) {
        return Stream.of(requireNonNullElse(term.group("value"), requireNonNullElse(term.group("values"), ""))
                        .split(",", -1))
                .map(String::strip)
                .toList();
    }

    private static Predicate<JsonNode> test(Matcher term) {
        String key = term.group("key");
        String operator = operator(term);
        List<String> values = values(term);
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
