package io.millrace.platform.yaml;

import java.math.BigInteger;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** The type of an unquoted scalar, by the YAML 1.1 rules that kubectl follows. */
final class Scalars {
    private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
    private static final Set<String> NULL = Set.of("", "~", "null", "Null", "NULL");
    private static final Set<String> TRUE =
            Set.of("y", "Y", "yes", "Yes", "YES", "true", "True", "TRUE", "on", "On", "ON");
    private static final Set<String> FALSE =
            Set.of("n", "N", "no", "No", "NO", "false", "False", "FALSE", "off", "Off", "OFF");
    private static final Pattern INTEGER =
            Pattern.compile("([-+]?)(?:0[xX]([0-9a-fA-F]+)|0[oO]?([0-7]+)|0[bB]([01]+)|(0|[1-9][0-9]*))");
    private static final int[] RADIX_BY_GROUP = {0, 0, 16, 8, 2, 10};
    private static final Pattern FLOAT = Pattern.compile("[-+]?(\\.[0-9]+|[0-9]+(\\.[0-9]*)?)([eE][-+]?[0-9]+)?");
    private static final int LONGEST_NUMBER = 400;

    private Scalars() {}

    static JsonNode resolve(String text) {
        if (NULL.contains(text)) {
            return NODES.nullNode();
        }
        if (TRUE.contains(text) || FALSE.contains(text)) {
            return NODES.booleanNode(TRUE.contains(text));
        }
        if (text.length() > LONGEST_NUMBER || "+-.0123456789".indexOf(text.charAt(0)) < 0) {
            return NODES.stringNode(text);
        }
        String digits = text.replace("_", "");
        return integer(digits).or(() -> decimal(digits)).orElseGet(() -> NODES.stringNode(text));
    }

    private static Optional<JsonNode> integer(String digits) {
        Matcher match = INTEGER.matcher(digits);
        if (!match.matches()) {
            return Optional.empty();
        }
        int group = 2;
        while (match.group(group) == null) {
            group++;
        }
        BigInteger value = new BigInteger(match.group(1) + match.group(group), RADIX_BY_GROUP[group]);
        return value.bitLength() <= (value.signum() < 0 ? 63 : 64) ? Optional.of(whole(value)) : Optional.empty();
    }

    private static Optional<JsonNode> decimal(String digits) {
        if (!FLOAT.matcher(digits).matches()) {
            return Optional.empty();
        }
        double value = Double.parseDouble(digits);
        if (Double.isInfinite(value)) {
            return Optional.empty();
        }
        // Go writes a whole float with no fraction, so 1.0 reaches the API server as 1.
        boolean whole = value == Math.rint(value) && Math.abs(value) < 1e18;
        return Optional.of(whole ? whole(BigInteger.valueOf((long) value)) : NODES.numberNode(value));
    }

    /** The node that a JSON parser makes of the same number, so that trees compare equal. */
    private static JsonNode whole(BigInteger value) {
        if (value.bitLength() < Integer.SIZE) {
            return NODES.numberNode(value.intValue());
        }
        return value.bitLength() < Long.SIZE ? NODES.numberNode(value.longValue()) : NODES.numberNode(value);
    }
}
