package io.millrace.audit.history;

import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Each subject's events, in order. Every question is asked through this, of an index or of a full replay. */
public interface Timelines extends AutoCloseable {
    /**
     * The part of history that a scan is about. Both times count as inside.
     *
     * @param terms a hint: if there are any, only events from a subject's first that has a {@link Terms term} with such a start matter
     */
    record Scope(Predicate<SubjectKey> subjects, List<String> terms, Instant from, Instant until) {
        public static Scope of(Predicate<SubjectKey> subjects, Instant from, Instant until) {
            return new Scope(subjects, List.of(), from, until);
        }

        /** Folds an event that is not too late, and shows it to the visitor unless it is too early or a repeat. False if the visitor is done. */
        public boolean offer(Event event, SubjectFold fold, Visitor visitor) {
            return event.time().isAfter(until)
                    || !fold.accept(event)
                    || event.time().isBefore(from)
                    || visitor.visit(event, fold);
        }
    }

    /** Sees one subject's events in order, and the subjects in no order. */
    interface Visitor {
        /** {@code fold} has taken the event. Returns false if no more of this subject is needed. */
        boolean visit(Event event, SubjectFold fold);
    }

    /** When history begins and ends, which is null if it is empty, and what it lacks. */
    record Extent(@Nullable Instant first, @Nullable Instant last, String cluster, List<String> omissions) {}

    /** Returns each subject as the scan has left it. */
    List<SubjectFold> scan(Scope scope, Visitor visitor) throws IOException;

    /** As of the last scan. */
    Extent extent() throws IOException;

    default Fleet at(Predicate<SubjectKey> subjects, Instant time) throws IOException {
        return new Fleet(scan(Scope.of(subjects, Instant.MAX, time), (event, fold) -> true));
    }

    @Override
    void close() throws IOException;
}
