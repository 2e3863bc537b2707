package io.millrace.sourcewatcher.semver;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A range such as {@code >=1.2 <2 || ^3}. It agrees with Helm's {@code semverCompare}, oddities included. */
public final class Range {
    private static final int MAX_LENGTH = 512;
    private static final String VERSION =
            "v?([0-9xX*]+)(?:\\.([0-9xX*]+))?(?:\\.([0-9xX*]+))?" + SemanticVersion.SUFFIX;
    private static final Pattern SPAN =
            Pattern.compile("\\s*(?<low>" + VERSION + ")\\s+-\\s+(?<high>" + VERSION + ")\\s*");
    private static final Pattern TERM =
            Pattern.compile("\\s*(!=|>=|=>|<=|=<|~>|[=<>~^]|)\\s*" + VERSION + "(?:\\s*,(?=\\s*\\S)|\\s+|$)");

    /** An operator and a version, of which {@code given} parts come before the first wildcard. */
    private record Term(String operator, SemanticVersion bound, int given) {
        boolean admits(SemanticVersion version) {
            int order = version.compareTo(bound);
            boolean major = version.major().equals(bound.major());
            boolean minor = major && version.minor().equals(bound.minor());
            boolean patch = minor && version.patch().equals(bound.patch());
            boolean covered = (given == 1 && major) || (given == 2 && minor);
            boolean nearby = order >= 0
                    && (given == 1
                            ? major
                            : minor || (given != 2 && bound.toString().matches("0\\.0\\.0(-.*)?")));
            return switch (operator) {
                case "", "=" -> given == 3 ? order == 0 : nearby;
                case "~", "~>" -> nearby;
                case "^" ->
                    order >= 0
                            && ((bound.major().signum() > 0 || given == 1)
                                    ? major
                                    : (bound.minor().signum() > 0 || given == 2) ? minor : patch);
                case "!=" -> covered ? given == 2 && !version.prerelease().equals(bound.prerelease()) : order != 0;
                case ">" -> order > 0 && !covered;
                case "<" -> order < 0;
                case ">=", "=>" -> order >= 0;
                default -> order <= 0 || covered || (given == 0 && minor);
            };
        }
    }

    private final List<List<Term>> alternatives = new ArrayList<>();

    /** Throws an IllegalArgumentException for text that is no range. */
    public Range(String text) {
        if (text.length() > MAX_LENGTH) {
            throw new IllegalArgumentException("the semver range is longer than " + MAX_LENGTH + " characters");
        }
        for (String alternative :
                SPAN.matcher(text).replaceAll(">= ${low}, <= ${high} ").split("\\|\\|", -1)) {
            alternatives.add(terms(alternative)
                    .orElseThrow(() -> new IllegalArgumentException("'" + text + "' is not a semver range")));
        }
    }

    /** A prerelease counts only for an alternative that names one. */
    public boolean admits(SemanticVersion version) {
        return alternatives.stream()
                .anyMatch(terms -> terms.stream().allMatch(term -> term.admits(version))
                        && (version.prerelease().isEmpty()
                                || terms.stream()
                                        .anyMatch(term ->
                                                !term.bound().prerelease().isEmpty())));
    }

    /** The highest tags in the range, sorted. There are several when they differ only in build metadata or spelling. */
    public List<String> highest(Collection<String> tags) {
        TreeMap<SemanticVersion, List<String>> byVersion = new TreeMap<>();
        tags.forEach(tag -> SemanticVersion.ofTag(tag)
                .filter(this::admits)
                .ifPresent(version -> byVersion
                        .computeIfAbsent(version, key -> new ArrayList<>())
                        .add(tag)));
        return byVersion.isEmpty()
                ? List.of()
                : byVersion.lastEntry().getValue().stream().sorted().toList();
    }

    private static Optional<List<Term>> terms(String text) {
        List<Term> terms = new ArrayList<>();
        Matcher match = TERM.matcher(text);
        int at = 0;
        do {
            if (!match.region(at, text.length()).lookingAt()) {
                return Optional.empty();
            }
            List<String> parts = Stream.of(match.group(2), match.group(3), match.group(4))
                    .takeWhile(part -> part != null && !part.matches("[xX*]"))
                    .toList();
            Optional<SemanticVersion> bound = SemanticVersion.parse((parts.isEmpty() ? "0" : String.join(".", parts))
                    + (match.group(5) == null ? "" : "-" + match.group(5)));
            if (bound.isEmpty()) {
                return Optional.empty();
            }
            terms.add(new Term(match.group(1), bound.get(), parts.size()));
            at = match.end();
        } while (at < text.length());
        return Optional.of(terms);
    }
}
