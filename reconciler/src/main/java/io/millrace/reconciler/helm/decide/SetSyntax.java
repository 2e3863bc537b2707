package io.millrace.reconciler.helm.decide;

import io.millrace.platform.text.Json;
import java.math.BigInteger;
import java.util.Locale;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Puts one value at a path, as {@code helm --set} does. No error quotes the value, which may be secret. */
public final class SetSyntax {
    private static final int MAX_INDEX = 65_536;
    private static final int MAX_DEPTH = 30;

    private final String text;
    private final boolean typed;
    private int at;
    private int padding;

    private SetSyntax(String text, boolean typed) {
        this.text = text;
        this.typed = typed;
    }

    /**
     * As in Flux, a value in quotes is text.
     *
     * @throws IllegalArgumentException if the path or the value cannot be read, or does not fit what is there
     */
    public static void set(ObjectNode values, String path, String value, boolean literal) {
        boolean quoted = !literal && value.matches("(?s)'.*'|\".*\"");
        String spelled = literal
                ? value.replaceAll("[\\\\,{]", "\\\\$0")
                : quoted ? value.replaceAll("^['\"]+|['\"]+\\z", "") : value;
        SetSyntax syntax = new SetSyntax(path + "=" + spelled, !literal && !quoted);
        while (syntax.at < syntax.text.length()) {
            syntax.member(values, 0);
        }
    }

    private void member(ObjectNode parent, int depth) {
        String name = until(".[=,");
        require(!name.isEmpty() && depth <= MAX_DEPTH, "a key is empty, or nests too deep");
        parent.set(name, rest(parent.path(name), depth));
    }

    /** What follows a key or an index, put into what is there. */
    private JsonNode rest(JsonNode old, int depth) {
        boolean absent = old.isMissingNode() || old.isNull();
        if (take('.')) {
            require(absent || old.isObject(), "the path leads through a value that is not a mapping");
            ObjectNode mapping = absent ? Json.object() : (ObjectNode) old;
            member(mapping, depth + 1);
            return mapping;
        }
        if (take('[')) {
            String digits = until("]");
            require(
                    take(']')
                            && digits.matches("[0-9]{1,5}")
                            && Integer.parseInt(digits) <= MAX_INDEX
                            && depth <= MAX_DEPTH,
                    "an index is not a number up to " + MAX_INDEX);
            require(absent || old.isArray(), "the path has an index of a value that is not a list");
            ArrayNode list = absent ? Json.object().arrayNode() : (ArrayNode) old;
            int index = Integer.parseInt(digits);
            while (list.size() <= index) {
                require(
                        ++padding <= 2 * MAX_INDEX,
                        "its indexes make more than the limit of " + 2 * MAX_INDEX + " list items");
                list.addNull();
            }
            list.set(index, rest(list.path(index), depth + 1));
            return list;
        }
        require(take('='), "a comma starts another key, which has no value; escape the comma, or set literal");
        JsonNode value = take('{') ? list() : scalar(until(","));
        take(',');
        return value;
    }

    private JsonNode list() {
        ArrayNode list = Json.object().arrayNode();
        do {
            list.add(scalar(until(",}")));
        } while (take(','));
        require(take('}'), "a list lacks its closing brace");
        return list;
    }

    private JsonNode scalar(String word) {
        if (typed && word.matches("(?i)true|false|null")) {
            return Json.parse(word.toLowerCase(Locale.ROOT));
        }
        boolean whole = typed
                && word.matches("0|[1-9][0-9]{0,18}|[-+][0-9]{1,19}")
                && new BigInteger(word).bitLength() < Long.SIZE;
        return whole ? Json.tree(Long.parseLong(word)) : Json.tree(word);
    }

    private String until(String ends) {
        StringBuilder read = new StringBuilder();
        while (at < text.length() && ends.indexOf(text.charAt(at)) < 0) {
            if (!take('\\') || at < text.length()) {
                read.append(text.charAt(at++));
            }
        }
        return read.toString();
    }

    private boolean take(char wanted) {
        boolean found = at < text.length() && text.charAt(at) == wanted;
        at += found ? 1 : 0;
        return found;
    }

    private static void require(boolean holds, String problem) {
        if (!holds) {
            throw new IllegalArgumentException(problem);
        }
    }
}
