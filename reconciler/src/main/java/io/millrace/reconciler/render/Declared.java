package io.millrace.reconciler.render;

import io.millrace.platform.files.Folders;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.yaml.YamlReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The objects that a folder and its bases spell out. It needs no build, so it reads charts and broken files too.
 *
 * @param names each as {@code Kind/name}, where a name may hold a template's actions
 * @param namespace the one that the folder's kustomization file sets
 */
public record Declared(Set<String> names, Optional<String> namespace) {
    public static final Declared NOTHING = new Declared(Set.of(), Optional.empty());

    private static final int MAX_FILE_BYTES = 1 << 20;
    private static final String ACTION = "\\{\\{[^}\\n]*+}}";
    private static final String RELEASE_NAME = "\\{\\{-? *\\$?\\.Release\\.Name *(\\| *quote *)?-?}}";
    private static final Pattern DOCUMENT = Pattern.compile("(?m)^---");
    private static final Pattern KIND = Pattern.compile("(?m)(?:^|[{,] *)kind: *[\"']?(\\w+)");
    private static final Pattern NAME = Pattern.compile(
            "(?m)(?:^ {1,4}|metadata: *\\{ *)name: *[\"']?((?:[\\w.:-]++|" + ACTION + "){1,20}+)[\"']? *(?:$|[,}])");
    private static final Pattern NAMESPACE = Pattern.compile("(?m)^namespace: *[\"']?([a-z0-9-]+)");
    private static final Pattern BASE = Pattern.compile("(?<![\\w./-])\\.\\./[\\w./-]*");

    public static Declared in(Path artifact, String folder) throws IOException {
        Path start = artifact.resolve(folder.replaceFirst("^/+", "").replace('\0', '?'))
                .normalize();
        Set<String> names = new HashSet<>();
        Optional<String> namespace = Optional.empty();
        Set<Path> seen = new HashSet<>();
        Deque<Path> open = new ArrayDeque<>(List.of(start));
        for (Path at = open.poll(); at != null; at = open.poll()) {
            if (!at.startsWith(artifact) || !seen.add(at)) {
                continue;
            }
            if (Files.isDirectory(at)) {
                open.addAll(Folders.list(at));
            } else if (at.toString().matches(".*\\.ya?ml")
                    && Files.isRegularFile(at)
                    && Files.size(at) <= MAX_FILE_BYTES) {
                String text = YamlReader.decode(Files.readAllBytes(at));
                if (at.toString().matches(".*/kustomization\\.ya?ml")) {
                    BASE.matcher(text)
                            .results()
                            .map(MatchResult::group)
                            .map(at::resolveSibling)
                            .map(Path::normalize)
                            .forEach(open::add);
                    namespace = start.equals(at.getParent()) ? first(NAMESPACE, text) : namespace;
                } else {
                    DOCUMENT.splitAsStream(text)
                            .forEach(document -> first(KIND, document)
                                    .flatMap(kind -> first(NAME, document).map(name -> kind + "/" + name))
                                    .ifPresent(names::add));
                }
            }
        }
        return new Declared(names, namespace);
    }

    public boolean spells(ObjectId id) {
        return names.contains(id.kind() + "/" + id.name());
    }

    /** Whether a template that has made none of the release's objects yet could give the object's name, which holds the release's. */
    public boolean mayTemplate(ObjectId id, String release, List<ObjectId> made) {
        return id.name().contains(release)
                && names.stream()
                        .filter(name -> name.startsWith(id.kind() + "/") && name.contains("{{"))
                        .map(name -> List.of(name.replaceAll(RELEASE_NAME, Matcher.quoteReplacement(release))
                                .split(ACTION, -1)))
                        .anyMatch(parts -> fits(id, parts) && made.stream().noneMatch(other -> fits(other, parts)));
    }

    private static boolean fits(ObjectId id, List<String> parts) {
        String name = id.kind() + "/" + id.name();
        return parts.size() == 1
                ? name.equals(parts.get(0))
                : name.startsWith(parts.get(0))
                        && name.endsWith(parts.get(parts.size() - 1))
                        && parts.stream().allMatch(name::contains);
    }

    private static Optional<String> first(Pattern pattern, String text) {
        return pattern.matcher(text).results().findFirst().map(found -> found.group(1));
    }
}
