package io.millrace.reconciler.cause;

import static java.util.stream.Collectors.joining;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Digests;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** The files of an artifact that a render reads, or looks for. Paths are relative to the artifact's root. */
public final class FileSet {
    private static final Pattern PROSE =
            Pattern.compile("(?s)(?!.*(templates|files)/)(.*/)?(README|CHANGELOG|LICENSE)(\\.md)?");

    private static final Pattern MANIFEST = Pattern.compile("(?s)(?!(.*/)?\\.).*(\\.ya?ml|Kustomization)");

    private final NavigableSet<String> files = new TreeSet<>();
    private final Set<String> trees = new HashSet<>();
    private final Set<String> missing = new HashSet<>();
    private final Set<String> scanned = new HashSet<>();
    private final Set<String> unscanned = new HashSet<>();
    private final Map<String, List<ObjectId>> manifests = new HashMap<>();
    private final Map<String, List<String>> generated = new HashMap<>();
    private boolean withoutProse;
    private boolean open;
    private boolean remote;
    private String digest = "";

    /** The files that the render is known to have read. */
    public Set<String> files() {
        return Set.copyOf(files);
    }

    public void addFile(String path) {
        files.add(path);
    }

    /** A file, or a folder with all that is in it. */
    public void addTree(String path) {
        trees.add(normal(path));
    }

    /** A file or a folder that the render needs, and that is not there. */
    public void addMissing(String path) {
        missing.add(normal(path));
    }

    /** A folder whose manifests count, whatever their names. */
    public void addScanned(String folder) {
        scanned.add(normal(folder));
    }

    /** A folder within a scanned one, whose own kustomization file says what counts. */
    public void addUnscanned(String folder) {
        unscanned.add(normal(folder));
    }

    /** The render cannot read a README or the like. */
    public void ignoreProse() {
        withoutProse = true;
    }

    /** Whether a file in a chart is only there for people. */
    public static boolean isProse(String path) {
        return PROSE.matcher(path).matches();
    }

    /** The file concerns only the objects that stand in it. */
    public void describes(String path, ObjectId object) {
        manifests.computeIfAbsent(path, unused -> new ArrayList<>()).add(object);
    }

    /** The file concerns only the ConfigMap or the Secret that is generated under this name, and what refers to that. */
    public void generates(String path, String name) {
        generated.computeIfAbsent(path, unused -> new ArrayList<>()).add(name);
    }

    /** The render may read any other file too. */
    public void open() {
        open = true;
    }

    /** The render also reads a remote base. */
    public void remote() {
        remote = true;
    }

    /** Takes the digest of the files, given that of each. */
    public void seal(UnaryOperator<String> digestOf) {
        digest = isKnown()
                ? Digests.brief(files.stream()
                        .map(path -> path + " " + digestOf.apply(path))
                        .collect(joining("\n")))
                : "";
    }

    /** Takes a digest that stands for all of the files. */
    public void sealAs(String whole) {
        digest = Digests.brief(whole);
    }

    /** False if the render ended before it came to any file. */
    boolean isKnown() {
        return Stream.of(files, trees, missing, scanned).anyMatch(paths -> !paths.isEmpty());
    }

    boolean has(String path) {
        return files.contains(path);
    }

    boolean isOpen() {
        return open;
    }

    boolean isRemote() {
        return remote;
    }

    /** Empty if it was not taken. */
    String digest() {
        return digest;
    }

    /** Whether a commit that changes this path can change the render. A submodule's path stands for all its files. */
    boolean isTouchedBy(String path) {
        return files.contains(path)
                || String.valueOf(files.ceiling(path + "/")).startsWith(path + "/")
                || (isWithin(path, trees) && !(withoutProse && isProse(path)))
                || isWithin(path, missing)
                || ("/" + path).endsWith("/.sourceignore")
                // A manifest that is there has been read, so this one was deleted. Hidden ones are mostly ignored.
                || (isWithin(path, scanned)
                        && !isWithin(path, unscanned)
                        && MANIFEST.matcher(path).matches());
    }

    /** Whether a failure with this message points at the path. */
    boolean isAccused(String path, String message) {
        return isWithin(path, missing)
                || (files.contains(path)
                        && Pattern.compile("(?<![\\w./-])(\\./)?" + Pattern.quote(path) + "(?![\\w/-])")
                                .matcher(message)
                                .find());
    }

    /** The paths that can have changed one object of the render. */
    Predicate<String> concerning(JsonNode rendered) {
        ObjectId id = ObjectId.of(rendered);
        // kustomize may have given the object a namespace, and its name a prefix or a suffix.
        ToIntFunction<ObjectId> likeness = written -> !written.kind().equals(id.kind())
                        || !id.name().contains(written.name())
                ? 0
                : !written.name().equals(id.name()) ? 1 : written.namespace().equals(id.namespace()) ? 3 : 2;
        int best = Math.max(
                1,
                manifests.values().stream()
                        .flatMap(List::stream)
                        .mapToInt(likeness)
                        .max()
                        .orElse(0));
        String text = rendered.toString();
        return path -> generated.containsKey(path)
                ? generated.get(path).stream().anyMatch(text::contains)
                : manifests.containsKey(path)
                        ? manifests.get(path).stream().anyMatch(written -> likeness.applyAsInt(written) == best)
                        : files.contains(path);
    }

    private static boolean isWithin(String path, Set<String> places) {
        for (int end = path.length(); end > 0; end = path.lastIndexOf('/', end - 1)) {
            if (places.contains(path.substring(0, end))) {
                return true;
            }
        }
        return places.contains("");
    }

    /** With no dots and no slash at either end. The root is empty. */
    static String normal(String path) {
        Deque<String> names = new ArrayDeque<>();
        for (String name : path.split("/", -1)) {
            if (name.equals("..")) {
                names.pollLast();
            } else if (!name.isEmpty() && !name.equals(".")) {
                names.add(name);
            }
        }
        return String.join("/", names);
    }
}
