package io.millrace.platform.yaml;

import java.math.BigDecimal;
import java.util.HexFormat;
import java.util.Locale;
import java.util.regex.Pattern;

/** How Go's YAML library spells a scalar. */
final class Styles {
    private static final Pattern OTHER_TYPE = Pattern.compile(
            "[-+]?\\.(inf|Inf|INF)|\\.(nan|NaN|NAN)|[-+]?[0-9][0-9_]*(:[0-5]?[0-9]){1,50}(\\.[0-9_]*)?"
                    + "|[0-9]{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12][0-9]|3[01])([Tt][0-9]{1,2}(:[0-9]{1,2}){2}([.,][0-9]+)?(Z|[-+][0-9]{2}:[0-9]{2})| +[0-9]{1,2}(:[0-9]{1,2}){2}([.,][0-9]+)?)?");
    private static final Pattern NOT_PLAIN =
            Pattern.compile("^(---|\\.\\.\\.|[ #,\\[\\]{}&*!|>'\"%@`]|[-?]( |$))|:( |$)| #| $");
    private static final String ESCAPED = "\0\u0007\b\t\n\u000B\f\r\u001B\"\\\u0085\u2028\u2029";
    private static final String ESCAPES = "0abtnvfre\"\\NLP";

    enum Style {
        PLAIN,
        SINGLE,
        DOUBLE,
        LITERAL
    }

    private Styles() {}

    static Style of(String text) {
        if (!text.codePoints().allMatch(Styles::isPrintable)) {
            return Style.DOUBLE;
        }
        if (text.contains("\n")) {
            return text.endsWith(" ") || text.contains(" \n") ? Style.DOUBLE : Style.LITERAL;
        }
        if (!Scalars.resolve(text).isString()
                || text.equals("<<")
                || OTHER_TYPE.matcher(text).matches()) {
            return Style.DOUBLE;
        }
        return NOT_PLAIN.matcher(text).find() ? Style.SINGLE : Style.PLAIN;
    }

    static String escaped(int character) {
        int known = ESCAPED.indexOf(character);
        if (known >= 0) {
            return "\\" + ESCAPES.charAt(known);
        }
        if (isPrintable(character)) {
            return Character.toString(character);
        }
        String hex = HexFormat.of().withUpperCase().toHexDigits(character);
        return character <= 0xFF
                ? "\\x" + hex.substring(6)
                : character <= 0xFFFF ? "\\u" + hex.substring(4) : "\\U" + hex;
    }

    /** The shortest digits, with an exponent outside 0.0001 to a million. */
    static String decimal(double value) {
        BigDecimal digits = BigDecimal.valueOf(value).stripTrailingZeros();
        int exponent = digits.precision() - digits.scale() - 1;
        return exponent >= -4 && exponent < 6
                ? digits.toPlainString()
                : digits.movePointLeft(exponent).stripTrailingZeros().toPlainString()
                        + String.format(Locale.ROOT, "e%+03d", exponent);
    }

    private static boolean isPrintable(int character) {
        return character == '\n'
                || (character >= ' ' && character <= '~')
                || (character >= 0xA0 && character <= 0xD7FF && character != 0x2028 && character != 0x2029)
                || (character >= 0xE000 && character <= 0xFFFD && character != 0xFEFF);
    }
}
