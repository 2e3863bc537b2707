package io.millrace.reconciler.cause;

import io.millrace.events.Commit;
import io.millrace.events.RevisionChanged;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The commits that took a source from one revision to another, newest first.
 *
 * @param removed the hashes of the commits that left the branch on the way
 * @param reached whether the revisions that are known lead all the way back
 * @param whole whether those commits are all that sets the two apart
 */
public record CommitRange(List<Commit> commits, Set<String> removed, boolean reached, boolean whole) {
    /** {@code revisions} are the source's, oldest first. */
    static CommitRange in(List<RevisionChanged> revisions, String from, String to) {
        List<Commit> commits = new ArrayList<>();
        Set<String> removed = new HashSet<>();
        Set<String> brought = new HashSet<>();
        boolean whole = true;
        String wanted = to;
        for (int i = revisions.size() - 1; i >= 0 && !wanted.equals(from); i--) {
            RevisionChanged step = revisions.get(i);
            if (step.getRevision().equals(wanted) && step.getPreviousRevision() != null) {
                for (Commit commit : step.getCommits()) {
                    brought.add(commit.getId());
                    if (!removed.contains(commit.getId())) {
                        commits.add(commit);
                    }
                }
                removed.addAll(step.getRemoved());
                whole &= !step.getTruncated()
                        && step.getRewritten() != step.getRemoved().isEmpty();
                wanted = step.getPreviousRevision();
            }
        }
        // To take back a commit that came before the first revision is a change that no commit stands for.
        whole &= brought.containsAll(removed);
        commits.stream().map(Commit::getId).forEach(removed::remove);
        return new CommitRange(commits, removed, wanted.equals(from), whole && wanted.equals(from));
    }
}
