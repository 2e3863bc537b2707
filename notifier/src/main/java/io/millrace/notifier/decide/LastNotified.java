package io.millrace.notifier.decide;

import com.fasterxml.jackson.annotation.JsonProperty;
import io.millrace.events.Outcome;
import io.millrace.events.RunFinished;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What was last said of a subject. It is a stored format: fields may be added, and none may change its meaning.
 *
 * @param fingerprint identifies the state that was last announced
 * @param alerts the UIDs of the Alerts that heard of it
 * @param rank the place of that state among the runs of the unit with this {@code uid}
 * @param changedBy the last run that changed something
 * @param removed when the subject was deleted
 */
public record LastNotified(
        @JsonProperty("standing") String fingerprint,
        List<String> alerts,
        @Nullable String uid,
        long rank,
        @Nullable String changedBy,
        @Nullable Instant removed) {
    public static final LastNotified NOTHING = new LastNotified("", List.of(), null, 0, null, null);

    private static final Pattern RUN = Pattern.compile("[^.]+\\.([0-9]{1,15})\\..+");

    /** A verdict that trails a deletion would open an incident that nothing ends, so the deletion outranks it. */
    static LastNotified removedBy(Event event) {
        return new LastNotified("", List.of(), event.subject().getUid(), Long.MAX_VALUE, null, event.time());
    }

    /** Runs and verdicts are on two topics, so the word on a run can come after that on a later one. */
    boolean outdates(Event event) {
        return event.subject().getUid().equals(uid)
                && rankOf(event).filter(other -> other < rank).isPresent();
    }

    /** Who already knows what this event says. */
    LastNotified about(Event event) {
        if (EventCategory.of(event) == EventCategory.WARNING) {
            return this;
        }
        String next = Notices.fingerprint(event).orElse("");
        String subject = event.subject().getUid();
        return new LastNotified(
                next,
                !next.isEmpty() && next.equals(fingerprint) ? alerts : List.of(),
                subject,
                rankOf(event).orElse(subject.equals(uid) ? rank : 0),
                event.payload() instanceof RunFinished run && run.getOutcome() == Outcome.APPLIED
                        ? run.getRunId()
                        : changedBy,
                null);
    }

    LastNotified and(Subscription subscription) {
        return alerts.contains(subscription.uid())
                ? this
                : new LastNotified(
                        fingerprint,
                        Stream.concat(alerts.stream(), Stream.of(subscription.uid()))
                                .toList(),
                        uid,
                        rank,
                        changedBy,
                        removed);
    }

    /** A run's own failure outranks any verdict on it. */
    private static Optional<Long> rankOf(Event event) {
        Matcher id = RUN.matcher(event.id());
        return event.topic() != Topic.REVISIONS && Notices.fingerprint(event).isPresent() && id.matches()
                ? Optional.of(2 * Long.parseLong(id.group(1)) + (event.topic() == Topic.APPLIES ? 1 : 0))
                : Optional.empty();
    }
}
