package io.millrace.audit.history;

import io.millrace.audit.EventFilter;
import io.millrace.audit.Summaries;
import io.millrace.events.ChangeDecided;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A hold, an approval, an override or a rollback, or the end of one.
 *
 * @param decision such as {@code approved} or {@code rolled back}
 * @param verified whether the API server vouched for the person's name
 * @param comment the person's own reason
 * @param summary the decision, the person and the comment, in a few words
 */
public record Decided(
        Instant time,
        String subject,
        String decision,
        String reason,
        String change,
        @Nullable String revision,
        List<String> gates,
        @Nullable String person,
        boolean verified,
        @Nullable String comment,
        String message,
        String summary) {
    /** All that the filter covers, oldest first. */
    public static List<Decided> in(Timelines timelines, EventFilter filter) throws IOException {
        List<Decided> all = new ArrayList<>();
        timelines.scan(
                new Timelines.Scope(filter::covers, List.of(Terms.DECISION), filter.since(), filter.until()),
                (event, fold) -> {
                    if (event.payload() instanceof ChangeDecided decided) {
                        all.add(of(event, decided));
                    }
                    return true;
                });
        all.sort(Comparator.comparing(Decided::time).thenComparing(Decided::subject));
        return all;
    }

    static Decided of(Event event, ChangeDecided decided) {
        return new Decided(
                event.time(),
                event.key().toString(),
                Summaries.word(decided.getDecision()),
                decided.getReason(),
                decided.getChange(),
                decided.getRevision(),
                List.copyOf(decided.getGates()),
                decided.getPerson(),
                decided.getVerified(),
                decided.getComment(),
                decided.getMessage(),
                Summaries.headline(decided));
    }
}
