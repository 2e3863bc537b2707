package io.millrace.reconciler.cause;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Commit;
import io.millrace.platform.resource.ArtifactGenerator;
import io.millrace.platform.resource.Change;
import io.millrace.platform.text.Digests;
import io.millrace.schemas.Causes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** The commits that have touched a unit's files since it could last be rendered. */
final class FileChanges {
    /** By commit, newest first, the paths that it touched. One that does not list its paths has none. */
    private final Map<Change.Commit, List<String>> touching = new LinkedHashMap<>();

    private final List<Change.Commit> all = new ArrayList<>();

    /** The revisions that no list of commits accounts for. */
    private final List<String> unexplained = new ArrayList<>();

    private final Set<String> removed = new HashSet<>();
    private final FileSet files;

    FileChanges(FileSet files) {
        this.files = files;
    }

    void add(Origin origin, CommitRange range) {
        for (Commit commit : range.commits()) {
            Change.Commit named = Change.Commit.of(Causes.refTo(commit));
            List<String> paths = origin.translate(requireNonNullElse(commit.getPaths(), List.of())).stream()
                    .filter(files::isTouchedBy)
                    .toList();
            all.add(named);
            if (commit.getPaths() == null || !paths.isEmpty()) {
                touching.putIfAbsent(named, paths);
            }
        }
        removed.addAll(range.removed());
        if (!range.whole()) {
            addUnexplained(origin);
        }
    }

    void addUnexplained(Origin origin) {
        unexplained.add(
                origin.source() instanceof ArtifactGenerator
                        ? origin.revision() + " of " + origin.name()
                        : Causes.revision(origin.name(), origin.revision()));
    }

    /** An earlier change, less the commits that have since left the branch. */
    Change leftOf(Change earlier) {
        return earlier.only(earlier.commits().stream()
                .filter(commit -> !removed.contains(commit.id()))
                .toList());
    }

    /** Changes with each further commit or revision that may have touched the files; empty while none has. */
    String mark() {
        return touching.keySet().stream()
                .map(Change.Commit::id)
                .findFirst()
                .or(() -> unexplained.stream().findFirst())
                .map(Digests::brief)
                .orElse("");
    }

    /** A failure that names a file is laid to the commits that touched that file. */
    Change change(Optional<String> failure) {
        List<Change.Commit> accused = failure.map(this::accusedBy).orElse(List.of());
        List<Change.Commit> commits = accused.isEmpty() ? List.copyOf(touching.keySet()) : accused;
        Change found = Change.by(commits, !unexplained.isEmpty());
        return commits.isEmpty() ? unexplained.stream().map(Change::other).reduce(found, Change::and) : found;
    }

    /** A commit that also removed a file may only have renamed it, so that file's commits count too. */
    private List<Change.Commit> accusedBy(String message) {
        Set<String> formerNames = new HashSet<>();
        List<Change.Commit> accused = new ArrayList<>();
        touching.forEach((commit, paths) -> {
            if (paths.isEmpty()
                    || paths.stream().anyMatch(path -> formerNames.contains(path) || files.isAccused(path, message))) {
                accused.add(commit);
                paths.stream().filter(path -> !files.has(path)).forEach(formerNames::add);
            }
        });
        return accused;
    }

    /** Every commit, for a render that may read any file. */
    Change anyCommit() {
        return Change.by(all, !unexplained.isEmpty());
    }

    /** Those of the commits that touched such a path, or whose paths are not known. */
    List<Change.Commit> among(List<Change.Commit> commits, Predicate<String> concerned) {
        return commits.stream()
                .filter(commit -> {
                    List<String> paths = touching.getOrDefault(commit, List.of());
                    return paths.isEmpty() || paths.stream().anyMatch(concerned);
                })
                .toList();
    }
}
