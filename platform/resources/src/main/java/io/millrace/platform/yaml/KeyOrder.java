package io.millrace.platform.yaml;

import java.math.BigInteger;
import java.util.Arrays;

/** The order of keys in YAML that Go wrote: signs before digits before letters, and numbers by their value. */
final class KeyOrder {
    private KeyOrder() {}

    static int compare(String a, String b) {
        int at = Arrays.mismatch(a.toCharArray(), b.toCharArray());
        if (at < 0 || at == a.length() || at == b.length()) {
            return a.length() - b.length();
        }
        boolean letter = Character.isLetter(a.charAt(at));
        if (letter != Character.isLetter(b.charAt(at))) {
            return letter ? 1 : -1;
        }
        int start = at;
        while (start > 0 && isDigit(a, start - 1)) {
            start--;
        }
        // Zeros count for nothing only at the front of a number.
        String front = a.substring(start, at).matches("0*") ? "0" : "1";
        String first = digits(a, at);
        String second = digits(b, at);
        int order = new BigInteger(front + first).compareTo(new BigInteger(front + second));
        return order != 0
                ? order
                : first.length() != second.length() ? first.length() - second.length() : a.charAt(at) - b.charAt(at);
    }

    private static String digits(String text, int from) {
        int end = from;
        while (isDigit(text, end)) {
            end++;
        }
        return text.substring(from, end);
    }

    private static boolean isDigit(String text, int at) {
        return at < text.length() && text.charAt(at) >= '0' && text.charAt(at) <= '9';
    }
}
