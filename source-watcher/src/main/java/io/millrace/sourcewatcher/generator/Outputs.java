package io.millrace.sourcewatcher.generator;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.sourcewatcher.decide.FailureReason;
import io.millrace.sourcewatcher.fetch.FetchException;
import io.millrace.sourcewatcher.store.FileTree;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** Checks a generator's spec, and lists the artifacts that it asks for. */
public final class Outputs {
    private static final int MAX_ARTIFACTS = 2_000;
    private static final Pattern CAPTURE = Pattern.compile("\\{([A-Za-z_]\\w*)\\}");
    private static final Pattern NAME =
            Pattern.compile("[a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*");
    private static final Pattern LABEL = Pattern.compile("[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?");

    /** One artifact, with the captures of {@code pathPattern} filled in, and as its labels. */
    public record Wanted(ArtifactGenerator.Output output, Map<String, String> labels) {}

    private Outputs() {}

    /** Refuses a spec that cannot work, whatever its sources hold. */
    public static void validate(ArtifactGenerator.Spec spec) throws FetchException {
        Set<String> aliases = new HashSet<>();
        for (ArtifactGenerator.Input source : spec.sources()) {
            require(aliases.add(source.alias()), "duplicate source alias '" + source.alias() + "' found");
        }
        Set<String> names = new HashSet<>();
        for (ArtifactGenerator.Output output : spec.artifacts()) {
            require(names.add(output.name()), "duplicate artifact name '" + output.name() + "' found");
            List<String> named = new ArrayList<>(Stream.of(output.revision(), output.originRevision())
                    .filter(given -> given != null && !given.isEmpty())
                    .toList());
            for (ArtifactGenerator.Copy copy : output.copy()) {
                require(
                        String.valueOf(copy.from()).matches("(?s)@[^/]+/.*")
                                && String.valueOf(copy.to()).startsWith("@artifact/"),
                        "artifact " + output.name() + ": a copy goes from @alias/PATTERN to @artifact/PATH");
                named.add(copy.from());
            }
            for (String reference : named) {
                require(
                        aliases.contains(alias(reference)),
                        "artifact " + output.name() + ": source alias '" + alias(reference) + "' not found");
            }
        }
        String pattern = requireNonNullElse(spec.pathPattern(), "");
        require(
                pattern.isEmpty() || (pattern.contains("/") && aliases.contains(alias(pattern))),
                "pathPattern '" + pattern + "' must start with the @alias/ of a source");
    }

    /** The alias in {@code @alias} or {@code @alias/PATH}. */
    static String alias(String reference) {
        return reference.replaceFirst("^@", "").replaceFirst("(?s)/.*", "");
    }

    /** The artifacts of a valid spec. {@code sources} holds the files of each alias. */
    public static List<Wanted> of(ArtifactGenerator.Spec spec, Map<String, FileTree> sources) throws FetchException {
        String pattern = requireNonNullElse(spec.pathPattern(), "");
        List<Wanted> wanted = pattern.isEmpty()
                ? spec.artifacts().stream()
                        .map(output -> new Wanted(output, Map.of()))
                        .toList()
                : matching(spec, pattern, requireNonNull(sources.get(alias(pattern))));
        for (Wanted each : wanted) {
            String name = String.valueOf(each.output().name());
            require(
                    name.length() <= 253 && NAME.matches(name),
                    "artifact name '" + name + "' is not a valid Kubernetes object name");
        }
        return wanted;
    }

    private static List<Wanted> matching(ArtifactGenerator.Spec spec, String pattern, FileTree files)
            throws FetchException {
        String about = "pathPattern '" + pattern + "': ";
        String path = pattern.substring(pattern.indexOf('/') + 1);
        List<String> captures = new ArrayList<>();
        for (Matcher capture = CAPTURE.matcher(path); capture.find(); ) {
            require(
                    !captures.contains(capture.group(1)) && LABEL.matches(capture.group(1)),
                    about + "'" + capture.group(1) + "' is repeated, or is not a valid label key");
            captures.add(capture.group(1));
        }
        require(
                !CAPTURE.matcher(path).replaceAll("").matches("(?s).*[{}].*"),
                about + "a capture is a name in braces, such as {app}");
        Pattern folders = Pattern.compile(
                Stream.of(CAPTURE.split(path + "/", -1)).map(Pattern::quote).collect(joining("([^/]+)")));
        List<Wanted> wanted = new ArrayList<>();
        Map<String, String> folderOf = new HashMap<>();
        for (String folder : files.paths()) {
            Matcher match = folders.matcher(folder);
            if (!match.matches()) {
                continue;
            }
            Map<String, String> found = new HashMap<>();
            Map<String, String> labels = new HashMap<>();
            for (int at = 0; at < captures.size(); at++) {
                String value = match.group(at + 1);
                require(LABEL.matches(value), about + "'" + value + "' is not a valid label value");
                found.put(captures.get(at), value);
                labels.put(captures.get(at), value.toLowerCase(Locale.ROOT));
            }
            for (ArtifactGenerator.Output output : spec.artifacts()) {
                String name = fill(output.name(), labels);
                String other = folderOf.putIfAbsent(name, folder);
                require(
                        other == null,
                        about + "the folders '" + other + "' and '" + folder + "' both give the artifact name '" + name
                                + "'");
                List<ArtifactGenerator.Copy> copies = new ArrayList<>();
                for (ArtifactGenerator.Copy copy : output.copy()) {
                    copies.add(new ArtifactGenerator.Copy(
                            fill(copy.from(), found), fill(copy.to(), found), copy.exclude(), copy.strategy(), null));
                }
                wanted.add(new Wanted(
                        new ArtifactGenerator.Output(name, output.revision(), output.originRevision(), copies, null),
                        labels));
                require(
                        wanted.size() <= MAX_ARTIFACTS,
                        about + "it gives more than the limit of " + MAX_ARTIFACTS + " artifacts");
            }
        }
        return wanted;
    }

    private static String fill(String template, Map<String, String> captures) throws FetchException {
        String text = template;
        for (Map.Entry<String, String> capture : captures.entrySet()) {
            text = text.replace("{" + capture.getKey() + "}", capture.getValue());
        }
        require(!text.matches("(?s).*[{}].*"), "'" + template + "' has a capture that pathPattern does not define");
        return text;
    }

    private static void require(boolean holds, String otherwise) throws FetchException {
        if (!holds) {
            throw FetchException.stalling(FailureReason.GENERATOR_SPEC, otherwise);
        }
    }
}
