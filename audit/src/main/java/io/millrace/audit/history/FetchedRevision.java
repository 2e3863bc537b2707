package io.millrace.audit.history;

import io.millrace.events.Commit;
import io.millrace.events.RevisionChanged;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A revision that a source fetched. {@code commits} are those since the one before, newest first. */
record FetchedRevision(
        String source,
        String revision,
        @Nullable String origin,
        @Nullable String previous,
        Instant seen,
        List<Commit> commits) {
    static FetchedRevision of(Event event, RevisionChanged changed) {
        return new FetchedRevision(
                event.key().toString(),
                changed.getRevision(),
                changed.getOriginRevision(),
                changed.getPreviousRevision(),
                changed.getSeenAt(),
                changed.getCommits());
    }

    Optional<Commit> newest() {
        return commits.stream().findFirst();
    }

    @Nullable
    Instant committed() {
        return newest().map(Commit::getTime).orElse(null);
    }
}
