package io.millrace.platform.rules;

import static java.util.Objects.requireNonNullElse;

import io.millrace.platform.cel.Expression;
import io.millrace.platform.resource.HealthExpressions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Texts;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** A unit's CEL expressions, which come before the built-in rules for the kinds that they name. */
public final class CustomRules {
    private record Test(Expression expression, Health health) {}

    private record Rule(String group, String kind, List<Test> tests) {}

    private final List<Rule> rules = new ArrayList<>();

    public CustomRules(List<HealthExpressions> entries) throws Expression.Failure {
        for (HealthExpressions entry : entries) {
            List<Test> tests = new ArrayList<>();
            add(tests, entry.inProgress(), Health.inProgress("The inProgress expression holds"));
            add(tests, entry.failed(), Health.failed("The failed expression holds"));
            tests.add(new Test(new Expression(entry.current()), Health.current("The current expression holds")));
            rules.add(new Rule(
                    ObjectId.of(entry.apiVersion(), "", "", "").group(), requireNonNullElse(entry.kind(), ""), tests));
        }
        rules.sort(Comparator.comparing(rule -> rule.kind().isEmpty()));
    }

    /** Throws if an expression does not parse. */
    public static void check(List<HealthExpressions> entries) throws Expression.Failure {
        CustomRules unused = new CustomRules(entries);
    }

    public Health judge(JsonNode object, Instant now) {
        ObjectId id = ObjectId.of(object);
        return rules.stream()
                .filter(rule -> rule.group().equals(id.group())
                        && (rule.kind().isEmpty() || rule.kind().equals(id.kind())))
                .findFirst()
                .map(rule -> HealthRules.unobserved(new LenientObject(object)).orElseGet(() -> evaluate(rule, object)))
                .orElseGet(() -> HealthRules.of(object, now));
    }

    private static Health evaluate(Rule rule, JsonNode object) {
        try {
            for (Test test : rule.tests()) {
                if (test.expression().test(object)) {
                    return test.health();
                }
            }
            return Health.inProgress("The current expression does not hold yet");
        } catch (Expression.Failure e) {
            // The cause can quote the value that it failed on.
            return new Health(
                    Health.Status.UNKNOWN,
                    ObjectId.of(object).is("", "Secret") ? "failed to evaluate a CEL expression" : Texts.describe(e));
        }
    }

    private static void add(List<Test> tests, @Nullable String text, Health health) throws Expression.Failure {
        if (text != null && !text.isEmpty()) {
            tests.add(new Test(new Expression(text), health));
        }
    }
}
