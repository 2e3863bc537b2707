package io.millrace.sourcewatcher.generator;

import static java.util.stream.Collectors.joining;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.io.IOException;
import java.util.stream.Stream;

/** The two kinds of pattern in a copy, as regular expressions over paths with no slash at either end. */
final class Glob {
    private Glob() {}

    static boolean isOne(String path) {
        return path.chars().anyMatch(letter -> "*?[]".indexOf(letter) >= 0);
    }

    /** The folders before the first wildcard. */
    static String root(String pattern) {
        return Stream.of(pattern.split("/", -1)).takeWhile(name -> !isOne(name)).collect(joining("/"));
    }

    /** With {@code deep}, {@code **} stands for any number of folders, and braces hold alternatives. Otherwise no wildcard matches a slash. */
    static Pattern compile(String pattern, boolean deep) throws IOException {
        StringBuilder regex = new StringBuilder("(?s)");
        int braces = 0;
        for (int at = 0; at < pattern.length(); at++) {
            char letter = pattern.charAt(at);
            boolean startsName = at == 0 || pattern.charAt(at - 1) == '/';
            if (deep && startsName && pattern.startsWith("**/", at)) {
                regex.append("(?:.*/)?");
                at += 2;
            } else if (deep && pattern.substring(at).equals(at == 0 ? "**" : "/**")) {
                regex.append(at == 0 ? ".*" : "(?:/.*)?");
                break;
            } else if (letter == '*' || letter == '?') {
                regex.append(letter == '*' ? "[^/]*" : "[^/]");
            } else if (letter == '[') {
                int end = pattern.indexOf(']', at + 2);
                if (end < 0) {
                    throw invalid(pattern);
                }
                regex.append('[')
                        .append(pattern.substring(at + 1, end)
                                .replaceFirst(deep ? "^[!^]" : "^\\^", "^/")
                                .replace("[", "\\["))
                        .append(']');
                at = end;
            } else if (deep && (letter == '{' || (braces > 0 && (letter == ',' || letter == '}')))) {
                braces += letter == '{' ? 1 : letter == '}' ? -1 : 0;
                regex.append(letter == '{' ? "(?:" : letter == ',' ? "|" : ")");
            } else {
                at += letter == '\\' && at + 1 < pattern.length() ? 1 : 0;
                regex.append(Pattern.quote(pattern.substring(at, at + 1)));
            }
        }
        try {
            return Pattern.compile(regex.toString());
        } catch (PatternSyntaxException e) {
            throw invalid(pattern);
        }
    }

    private static IOException invalid(String pattern) {
        return new IOException("'" + pattern + "' is not a valid pattern");
    }
}
