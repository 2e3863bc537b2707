package io.millrace.platform.yaml;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * Writes YAML exactly as Flux and kustomize do. Variables are put into that text, so its quoting decides their types,
 * and no Java emitter makes the same choices.
 */
public final class YamlWriter {
    private static final int WIDTH = 80;
    private static final int LONGEST_SIMPLE_KEY = 128;

    private final StringBuilder out = new StringBuilder();
    private final Predicate<String> asBlock;
    private int column;

    private YamlWriter(Predicate<String> asBlock) {
        this.asBlock = asBlock;
    }

    public static String write(JsonNode document) {
        return write(document, text -> true);
    }

    /** Text of several lines that fails {@code asBlock} goes in double quotes. */
    public static String write(JsonNode document, Predicate<String> asBlock) {
        YamlWriter writer = new YamlWriter(asBlock);
        writer.node(document, 0);
        writer.lineAt(0);
        return writer.out.toString();
    }

    /** Writes from the present column. Further lines start at {@code indent}. */
    private void node(JsonNode node, int indent) {
        if (node.isObject() && !node.isEmpty()) {
            Set<String> names = new TreeSet<>(KeyOrder::compare);
            names.addAll(node.propertyNames());
            names.forEach(name -> member(name, node.path(name), indent));
        } else if (node.isArray() && !node.isEmpty()) {
            for (JsonNode element : node) {
                lineAt(indent);
                put("- ");
                node(element, indent + 2);
            }
        } else if (node.isString()) {
            text(node.asString(), indent, false);
        } else {
            put(node.isFloatingPointNumber() ? Styles.decimal(node.asDouble()) : node.toString());
        }
    }

    private void member(String name, JsonNode value, int indent) {
        lineAt(indent);
        if (name.getBytes(UTF_8).length > LONGEST_SIMPLE_KEY || name.contains("\n")) {
            put("? ");
            text(name, indent + 2, false);
            lineAt(indent);
            put(": ");
            node(value, indent + 2);
        } else {
            text(name, indent, true);
            put(":");
            if (value.isEmpty()) {
                put(" ");
            } else {
                newLine();
            }
            node(value, value.isArray() ? indent : indent + 2);
        }
    }

    private void text(String text, int indent, boolean key) {
        switch (Styles.of(text)) {
            case PLAIN -> folded(text, "", indent, key);
            case SINGLE -> folded(text, "'", indent, key);
            case DOUBLE -> folded(text, "\"", indent, key);
            case LITERAL -> {
                if (asBlock.test(text)) {
                    literal(text, indent);
                } else {
                    folded(text, "\"", indent, key);
                }
            }
        }
    }

    /** Past the width, a lone space becomes a line break. */
    private void folded(String text, String quote, int indent, boolean key) {
        boolean escapes = quote.equals("\"");
        put(quote);
        for (int at = 0; at < text.length(); at = text.offsetByCodePoints(at, 1)) {
            int character = text.codePointAt(at);
            boolean spaceFollows = text.startsWith(" ", at + 1);
            if (character == ' '
                    && !key
                    && column > WIDTH
                    && at > 0
                    && at < text.length() - 1
                    && text.charAt(at - 1) != ' '
                    && (escapes || !spaceFollows)) {
                newLine();
                lineAt(indent);
                put(spaceFollows ? "\\" : "");
            } else if (escapes) {
                put(Styles.escaped(character));
            } else {
                put(character == '\'' && !quote.isEmpty() ? "''" : Character.toString(character));
            }
        }
        put(quote);
    }

    private void literal(String text, int indent) {
        put("|" + (text.startsWith(" ") || text.startsWith("\n") ? "2" : "")
                + (!text.endsWith("\n") ? "-" : text.equals("\n") || text.endsWith("\n\n") ? "+" : ""));
        newLine();
        text.lines().forEach(line -> {
            out.append(line.isEmpty() ? "" : " ".repeat(indent)).append(line);
            newLine();
        });
    }

    /** Goes to a column, on a new line unless only indentation and dashes precede it. */
    private void lineAt(int indent) {
        if (column > indent) {
            newLine();
        }
        put(" ".repeat(indent - column));
    }

    private void newLine() {
        out.append('\n');
        column = 0;
    }

    private void put(String text) {
        out.append(text);
        column += text.codePointCount(0, text.length());
    }
}
