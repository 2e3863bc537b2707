package io.millrace.sourcewatcher.git;

import io.millrace.events.Commit;
import io.millrace.platform.text.Texts;
import io.millrace.sourcewatcher.decide.FetchResult;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.eclipse.jgit.errors.MissingObjectException;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.PersonIdent;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.revwalk.FooterLine;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevSort;
import org.eclipse.jgit.revwalk.RevWalk;
import org.eclipse.jgit.treewalk.TreeWalk;
import org.eclipse.jgit.treewalk.filter.TreeFilter;
import org.jspecify.annotations.Nullable;

/** Lists the commits that a new revision brings, each with the files that it changed. */
final class CommitLog {
    static final int MAX_COMMITS = 100;

    private static final int NAME_BYTES = 100;
    private static final int SUBJECT_BYTES = 200;
    private static final int MAX_TRAILERS = 10;
    private static final int ALL_PATHS_BYTES = 100_000;

    private final Repository repository;
    private final Predicate<RevCommit> verified;
    private int room = ALL_PATHS_BYTES;

    CommitLog(Repository repository, Predicate<RevCommit> verified) {
        this.repository = repository;
        this.verified = verified;
    }

    /** {@code deep} says whether the commits before the tip could be fetched. */
    FetchResult.Commits between(Optional<ObjectId> previous, ObjectId tip, boolean deep) throws IOException {
        try (RevWalk walk = new RevWalk(repository)) {
            RevCommit newest = walk.parseCommit(tip);
            if (previous.isEmpty()) {
                return new FetchResult.Commits(List.of(describe(newest, null)), !deep, List.of());
            }
            walk.markStart(newest);
            // The previous commit is missing after a force-push or a long gap, if the cache is new.
            boolean known = repository.getObjectDatabase().has(previous.get());
            if (known) {
                walk.markUninteresting(walk.parseCommit(previous.get()));
            }
            walk.sort(RevSort.TOPO_KEEP_BRANCH_TOGETHER);
            List<Commit> commits = new ArrayList<>();
            boolean follows = tip.equals(previous.get());
            for (RevCommit commit : walk) {
                if (commits.size() == MAX_COMMITS) {
                    return new FetchResult.Commits(commits, true, List.of());
                }
                follows |= Stream.of(commit.getParents()).anyMatch(previous.get()::equals);
                commits.add(describe(commit, paths(commit, walk)));
            }
            List<String> removed = known && deep && !follows ? removed(previous.get(), tip) : List.of();
            // A branch that was set back brings no commit, and its tip still says where it now stands.
            return new FetchResult.Commits(
                    commits.isEmpty() ? List.of(describe(newest, List.of())) : commits,
                    !known || !deep || removed.size() == MAX_COMMITS,
                    removed);
        }
    }

    private List<String> removed(ObjectId previous, ObjectId tip) throws IOException {
        try (RevWalk walk = new RevWalk(repository)) {
            walk.markStart(walk.parseCommit(previous));
            walk.markUninteresting(walk.parseCommit(tip));
            return StreamSupport.stream(walk.spliterator(), false)
                    .limit(MAX_COMMITS)
                    .map(RevCommit::name)
                    .toList();
        }
    }

    /** Of a merge, those that differ from each parent. Null if there are too many, or the parent was not fetched. */
    private @Nullable List<String> paths(RevCommit commit, RevWalk walk) throws IOException {
        int parents = commit.getParentCount();
        if (parents == 0) {
            return null;
        }
        try (TreeWalk trees = new TreeWalk(repository, walk.getObjectReader())) {
            for (RevCommit parent : commit.getParents()) {
                trees.addTree(walk.parseCommit(parent).getTree());
            }
            trees.addTree(commit.getTree());
            trees.setRecursive(true);
            trees.setFilter(TreeFilter.ANY_DIFF);
            List<String> paths = new ArrayList<>();
            int bytes = 0;
            while (trees.next()) {
                if (IntStream.range(0, parents).noneMatch(parent -> trees.idEqual(parent, parents))) {
                    bytes += trees.getPathLength() + 2;
                    if (bytes > room / 2) {
                        return null;
                    }
                    paths.add(trees.getPathString());
                }
            }
            room -= bytes;
            return paths;
        } catch (MissingObjectException e) {
            return null;
        }
    }

    private Commit describe(RevCommit commit, @Nullable List<String> paths) {
        Optional<PersonIdent> author = Optional.ofNullable(commit.getAuthorIdent());
        Optional<PersonIdent> committer = Optional.ofNullable(commit.getCommitterIdent());
        return Commit.newBuilder()
                .setId(commit.name())
                .setAuthor(part(author, PersonIdent::getName))
                .setAuthorEmail(part(author, PersonIdent::getEmailAddress))
                .setCommitter(part(committer, PersonIdent::getName))
                .setCommitterEmail(part(committer, PersonIdent::getEmailAddress))
                .setTime(Instant.ofEpochSecond(commit.getCommitTime()))
                .setSubject(
                        Texts.cap(commit.getFullMessage().lines().findFirst().orElse(""), SUBJECT_BYTES))
                .setVerified(verified.test(commit))
                .setTrailers(commit.getFooterLines().stream()
                        .limit(MAX_TRAILERS)
                        .map(CommitLog::trailer)
                        .toList())
                .setPaths(paths)
                .build();
    }

    private static String trailer(FooterLine line) {
        return Texts.cap(line.getKey() + ": " + line.getValue().strip(), SUBJECT_BYTES);
    }

    private static String part(Optional<PersonIdent> person, Function<PersonIdent, String> part) {
        return Texts.cap(person.map(part).orElse(""), NAME_BYTES);
    }
}
