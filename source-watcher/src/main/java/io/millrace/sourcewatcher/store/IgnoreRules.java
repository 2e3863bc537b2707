package io.millrace.sourcewatcher.store;

import io.millrace.platform.text.Texts;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CancellationException;
import java.util.stream.Stream;
import org.eclipse.jgit.ignore.FastIgnoreRule;

/** Which files stay out of an artifact, by Flux's rules. */
public final class IgnoreRules {
    public static final String FILE_NAME = ".sourceignore";

    public static final int MAX_BYTES = 1 << 20;

    private static final String ALWAYS = ".git/ .gitignore .gitmodules .gitattributes";
    private static final String BY_DEFAULT =
            "*.jpg *.jpeg *.gif *.png *.wmv *.flv *.tar.gz *.zip .github/ .circleci/ .travis.yml .gitlab-ci.yml appveyor.yml .drone.yml cloudbuild.yaml codeship-services.yml codeship-steps.yml **/.goreleaser.yml **/.sops.yaml **/.flux.yaml";

    /** JGit matches by backtracking, so each wildcard multiplies the time by the length of the name. */
    private static final int MAX_WILDCARDS = 4;

    /** No file system has a longer name, but an archive or a bucket may. */
    private static final int MAX_NAME_LENGTH = 255;

    /** Only a path that holds {@code literal} can match, and to look for that costs far less than a match. */
    private record IgnorePattern(String folder, FastIgnoreRule pattern, long wildcards, String literal) {}

    private final List<IgnorePattern> rules = new ArrayList<>();

    /** These patterns, from the root, and no others. */
    public IgnoreRules(String patterns) {
        add("", patterns);
    }

    /**
     * Collects the rules for Git and OCI. One pattern of the user's switches off all the defaults.
     *
     * @param files the text of each {@code .sourceignore} by its folder: empty for the root, else ending in a slash
     * @param fromSpec the text of {@code spec.ignore}, which has the last word
     */
    public static IgnoreRules withDefaults(Map<String, String> files, String fromSpec) {
        IgnoreRules all = new IgnoreRules(ALWAYS.replace(' ', '\n'));
        int fixed = all.rules.size();
        new TreeMap<>(files).forEach(all::add);
        all.add("", fromSpec);
        if (all.rules.size() == fixed) {
            all.add("", BY_DEFAULT.replace(' ', '\n'));
        }
        return all;
    }

    /** The last rule that matches the file or a folder above it decides, so a file can be let out of an ignored folder. */
    public boolean excludes(String path, boolean isFolder) {
        requireUninterrupted();
        boolean overlong = path.length() > MAX_NAME_LENGTH
                && Stream.of(path.split("/", -1)).anyMatch(name -> name.length() > MAX_NAME_LENGTH);
        for (int i = rules.size() - 1; i >= 0; i--) {
            IgnorePattern rule = rules.get(i);
            if (!path.contains(rule.literal())) {
                continue;
            }
            requireUninterrupted();
            if (!(overlong && rule.wildcards() > 2)
                    && path.startsWith(rule.folder())
                    && rule.pattern().isMatch(path.substring(rule.folder().length()), isFolder)) {
                return rule.pattern().getResult();
            }
        }
        return false;
    }

    private static void requireUninterrupted() {
        if (Thread.currentThread().isInterrupted()) {
            throw new CancellationException("the fetch was cut short");
        }
    }

    private void add(String folder, String text) {
        text.lines()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .forEach(line ->
                        rules.add(new IgnorePattern(folder, new FastIgnoreRule(line), wildcards(line), literal(line))));
    }

    /** The longest run of a pattern's characters that stand for themselves; empty where that is hard to tell. */
    private static String literal(String pattern) {
        return pattern.contains("[") || pattern.contains("\\")
                ? ""
                : Stream.of(pattern.split("[^\\w.-]+", -1))
                        .max(Comparator.comparingInt(String::length))
                        .orElse("");
    }

    /** The most that one segment of a pattern has. */
    private static long wildcards(String pattern) {
        long most = Stream.of(pattern.split("/", -1))
                .mapToLong(segment ->
                        segment.chars().filter(letter -> letter == '*').count())
                .max()
                .orElse(0);
        if (most > MAX_WILDCARDS) {
            throw new IllegalArgumentException("the pattern '" + Texts.cap(pattern, 100)
                    + "' has more than the limit of " + MAX_WILDCARDS + " wildcards in one name");
        }
        return most;
    }
}
