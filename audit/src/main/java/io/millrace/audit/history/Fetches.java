package io.millrace.audit.history;

import io.millrace.events.Cause;
import io.millrace.events.Commit;
import io.millrace.events.CommitRef;
import io.millrace.events.RevisionChanged;
import io.millrace.schemas.Causes;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The revisions that some sources have fetched, for the changes whose events name no commit. */
final class Fetches {
    private final Map<String, List<RevisionChanged>> bySource = new HashMap<>();

    Fetches(Timelines timelines, Set<String> sources, Instant until) throws IOException {
        if (sources.isEmpty()) {
            return;
        }
        timelines.scan(
                Timelines.Scope.of(key -> sources.contains(key.toString()), Instant.MIN, until), (event, fold) -> {
                    if (event.payload() instanceof RevisionChanged changed) {

                        bySource.computeIfAbsent(fold.subject(), unused -> new ArrayList<>())
                                .add(RevisionChanged.newBuilder(changed)
                                        .setCommits(changed.getCommits().stream()
                                                .map(Fetches::withoutPaths)
                                                .toList())
                                        .build());
                    }
                    return true;
                });
    }

    /** Its paths are most of a commit's size, and no answer shows them. */
    static Commit withoutPaths(Commit commit) {
        return Commit.newBuilder(commit).setPaths(null).build();
    }

    static boolean areNeededFor(Rollout rollout) {
        return rollout.cause.getCommits().isEmpty() && rollout.mayHoldMore();
    }

    /** The commits that took the unit from its revision before to this one, newest first. For its first, the newest alone. */
    List<Commit> commits(Rollout rollout) {
        List<Commit> commits = new ArrayList<>();
        List<RevisionChanged> known = bySource.getOrDefault(rollout.source, List.of());
        String wanted = rollout.revision;
        for (int i = known.size() - 1; i >= 0 && wanted != null && !wanted.equals(rollout.previous); i--) {
            if (known.get(i).getRevision().equals(wanted)) {
                commits.addAll(known.get(i).getCommits());
                wanted = known.get(i).getPreviousRevision();
                if (rollout.previous == null) {
                    return commits.stream().limit(1).toList();
                }
            }
        }
        return commits;
    }

    /** The cause, with the commits that an inferred one may stand for. */
    Cause causeOf(Rollout rollout) {
        List<CommitRef> commits = rollout.inferred && rollout.previous != null
                ? commits(rollout).stream().map(Causes::refTo).toList()
                : List.of();
        return commits.isEmpty()
                ? rollout.cause
                : new Cause(rollout.cause.getId(), rollout.cause.getTime(), commits, false, List.of(), List.of());
    }
}
