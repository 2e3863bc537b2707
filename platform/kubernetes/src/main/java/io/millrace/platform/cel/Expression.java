package io.millrace.platform.cel;

import dev.cel.common.CelOptions;
import dev.cel.common.CelValidationException;
import dev.cel.common.values.NullValue;
import dev.cel.extensions.CelExtensions;
import dev.cel.extensions.CelOptionalLibrary;
import dev.cel.parser.CelParser;
import dev.cel.parser.CelParserFactory;
import dev.cel.parser.CelStandardMacro;
import dev.cel.runtime.CelEvaluationException;
import dev.cel.runtime.CelRuntime;
import dev.cel.runtime.CelRuntimeFactory;
import io.millrace.platform.text.Texts;
import java.util.LinkedHashMap;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** A CEL expression over JSON values, with the libraries that Flux offers: optionals, strings, sets and encoders. */
public final class Expression {
    private static final int MAX_LENGTH = 20_000;
    private static final int MAX_ITERATIONS = 100_000;
    private static final CelOptions OPTIONS = CelOptions.current()
            .enableHeterogeneousNumericComparisons(true)
            .maxExpressionCodePointSize(MAX_LENGTH)
            .comprehensionMaxIterations(MAX_ITERATIONS)
            .build();
    private static final CelParser PARSER = CelParserFactory.standardCelParserBuilder()
            .setOptions(OPTIONS)
            .setStandardMacros(CelStandardMacro.STANDARD_MACROS)
            .addLibraries(CelOptionalLibrary.INSTANCE)
            .build();
    private static final CelRuntime RUNTIME = CelRuntimeFactory.plannerRuntimeBuilder()
            .setOptions(OPTIONS)
            .addLibraries(
                    CelOptionalLibrary.INSTANCE,
                    CelExtensions.strings(),
                    CelExtensions.sets(OPTIONS),
                    CelExtensions.encoders(OPTIONS))
            .build();

    /** An expression does not parse, or has no value of the wanted type for its input. */
    public static final class Failure extends Exception {
        private static final long serialVersionUID = 1L;

        Failure(String verb, String text, String cause) {
            super("failed to " + verb + " the CEL expression '" + Texts.cap(text, 500) + "': "
                    + cause.lines().findFirst().orElse(""));
        }
    }

    private final String text;
    private final CelRuntime.Program program;

    public Expression(String text) throws Failure {
        this.text = text;
        try {
            this.program = RUNTIME.createProgram(PARSER.parse(text).getAst());
        } catch (CelValidationException | CelEvaluationException e) {
            throw new Failure("parse", text, Texts.describe(e));
        }
    }

    /** Each member of {@code variables} is a variable. */
    public boolean test(JsonNode variables) throws Failure {
        return evaluate(variables, Boolean.class, "a boolean");
    }

    public String text(JsonNode variables) throws Failure {
        return evaluate(variables, String.class, "a string");
    }

    private <T> T evaluate(JsonNode variables, Class<T> type, String wanted) throws Failure {
        Object value;
        try {
            value = program.eval(members(variables));
        } catch (CelEvaluationException | RuntimeException e) {
            throw new Failure("evaluate", text, String.valueOf(e.getMessage()));
        }
        if (!type.isInstance(value)) {
            throw new Failure("evaluate", text, "its value is not " + wanted + ", or it names a field that is absent");
        }
        return type.cast(value);
    }

    private static Map<String, Object> members(JsonNode object) {
        Map<String, Object> members = new LinkedHashMap<>();
        object.properties().forEach(member -> members.put(member.getKey(), value(member.getValue())));
        return members;
    }

    private static Object value(JsonNode node) {
        return switch (node.getNodeType()) {
            case OBJECT -> members(node);
            case ARRAY -> node.valueStream().map(Expression::value).toList();
            case NUMBER ->
                node.isIntegralNumber() && node.canConvertToLong() ? (Object) node.asLong() : (Object) node.asDouble();
            case BOOLEAN -> node.asBoolean();
            case STRING -> node.asString();
            default -> NullValue.NULL_VALUE;
        };
    }
}
