package io.millrace.sourcewatcher.semver;

import static java.util.Objects.requireNonNullElse;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** A version as Helm reads it: a leading {@code v}, leading zeros and missing parts are fine. */
public record SemanticVersion(BigInteger major, BigInteger minor, BigInteger patch, String prerelease)
        implements Comparable<SemanticVersion> {
    static final String SUFFIX = "(?:-([0-9A-Za-z.-]+))?(?:\\+([0-9A-Za-z.-]+))?";

    private static final int MAX_LENGTH = 256;
    private static final Pattern FORM = Pattern.compile("v?([0-9]+)(?:\\.([0-9]+))?(?:\\.([0-9]+))?" + SUFFIX);

    public static Optional<SemanticVersion> parse(String text) {
        Matcher match = FORM.matcher(text);
        if (text.length() > MAX_LENGTH
                || !match.matches()
                || parts(match.group(4)).stream().anyMatch(part -> part.matches("|0[0-9]+"))
                || parts(match.group(5)).contains("")) {
            return Optional.empty();
        }
        return Optional.of(new SemanticVersion(
                number(match.group(1)),
                number(match.group(2)),
                number(match.group(3)),
                requireNonNullElse(match.group(4), "")));
    }

    /** Flux takes a tag for a version only if it has two dots, which keeps out dates and tags such as {@code v1}. */
    public static Optional<SemanticVersion> ofTag(String tag) {
        return tag.indexOf('.') == tag.lastIndexOf('.') ? Optional.empty() : parse(tag);
    }

    @Override
    public int compareTo(SemanticVersion other) {
        int byNumbers = Comparator.comparing(SemanticVersion::major)
                .thenComparing(SemanticVersion::minor)
                .thenComparing(SemanticVersion::patch)
                .thenComparing(version -> version.prerelease.isEmpty())
                .compare(this, other);
        return byNumbers != 0
                ? byNumbers
                : Arrays.compare(
                        prerelease.split("\\.", -1), other.prerelease.split("\\.", -1), SemanticVersion::compareParts);
    }

    /** Without a leading {@code v} and without build metadata. */
    @Override
    public String toString() {
        return major + "." + minor + "." + patch + (prerelease.isEmpty() ? "" : "-" + prerelease);
    }

    private static int compareParts(String one, String other) {
        boolean numeric = one.matches("[0-9]+");
        if (numeric != other.matches("[0-9]+")) {
            return numeric ? -1 : 1;
        }
        return numeric ? number(one).compareTo(number(other)) : one.compareTo(other);
    }

    private static List<String> parts(@Nullable String dotted) {
        return dotted == null ? List.of() : List.of(dotted.split("\\.", -1));
    }

    private static BigInteger number(@Nullable String digits) {
        return digits == null ? BigInteger.ZERO : new BigInteger(digits);
    }
}
