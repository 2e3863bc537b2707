package io.millrace.sourcewatcher.git;

import io.millrace.events.Commit;
import io.millrace.platform.text.Texts;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.PersonIdent;
import org.eclipse.jgit.lib.Repository;
import org.eclipse.jgit.revwalk.RevCommit;
import org.eclipse.jgit.revwalk.RevSort;
import org.eclipse.jgit.revwalk.RevWalk;

/** The commits that a new revision brings, newest first and bounded. */
record CommitLog(List<Commit> commits, boolean truncated) {
    static final int MAX_COMMITS = 20;

    private static final int AUTHOR_BYTES = 100;
    private static final int SUBJECT_BYTES = 200;

    static CommitLog between(Repository repository, Optional<ObjectId> previous, ObjectId tip) throws IOException {
        try (RevWalk walk = new RevWalk(repository)) {
            RevCommit newest = walk.parseCommit(tip);
            CommitLog tipAlone = new CommitLog(List.of(describe(newest)), false);
            if (previous.isEmpty()) {
                return tipAlone;
            }
            walk.markStart(newest);
            // The previous commit is missing after a force-push or a long gap, if the cache is new.
            boolean reached = repository.getObjectDatabase().has(previous.get());
            if (reached) {
                walk.markUninteresting(walk.parseCommit(previous.get()));
            }
            walk.sort(RevSort.TOPO_KEEP_BRANCH_TOGETHER);
            List<Commit> commits = new ArrayList<>();
            for (RevCommit commit : walk) {
                if (commits.size() == MAX_COMMITS) {
                    return new CommitLog(commits, true);
                }
                commits.add(describe(commit));
            }
            // A branch that was set back brings no commit, and its tip still says where it now stands.
            return commits.isEmpty() ? tipAlone : new CommitLog(commits, !reached);
        }
    }

    private static Commit describe(RevCommit commit) {
        PersonIdent author = commit.getAuthorIdent();
        String subject = commit.getFullMessage().lines().findFirst().orElse("");
        return new Commit(
                commit.name(),
                Texts.cap(author == null ? "" : author.getName(), AUTHOR_BYTES),
                Instant.ofEpochSecond(commit.getCommitTime()),
                Texts.cap(subject, SUBJECT_BYTES));
    }
}
