package io.millrace.reconciler.cause;

import io.millrace.events.Commit;
import io.millrace.events.RevisionChanged;
import java.util.ArrayList;
import java.util.List;

/**
 * The commits that took a source from one revision to another, newest first.
 *
 * @param reached whether the revisions that are known lead all the way back
 * @param whole whether those commits are all that sets the two apart
 */
public record CommitRange(List<Commit> commits, boolean reached, boolean whole) {
    /** {@code revisions} are the source's, oldest first. */
    static CommitRange in(List<RevisionChanged> revisions, String from, String to) {
        // A reset to a revision that came after the first takes back the commits in between.
        CommitRange direct = walk(revisions, from, to, true);
        return direct.reached() ? direct : walk(revisions, from, to, false);
    }

    private static CommitRange walk(List<RevisionChanged> revisions, String from, String to, boolean skipResets) {
        List<Commit> commits = new ArrayList<>();
        boolean whole = true;
        String wanted = to;
        for (int i = revisions.size() - 1; i >= 0 && !wanted.equals(from); i--) {
            RevisionChanged step = revisions.get(i);
            if (step.getRevision().equals(wanted)
                    && step.getPreviousRevision() != null
                    && !(skipResets
                            && step.getRewritten()
                            && revisions.subList(0, i).stream()
                                    .map(RevisionChanged::getRevision)
                                    .anyMatch(wanted::equals))) {
                commits.addAll(step.getCommits());
                whole &= !step.getTruncated() && !step.getRewritten();
                wanted = step.getPreviousRevision();
            }
        }
        return new CommitRange(commits, wanted.equals(from), whole && wanted.equals(from));
    }
}
