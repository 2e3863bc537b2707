package io.millrace.audit;

import static java.util.stream.Collectors.joining;

import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * The part of history that a query is about. Both times count as inside.
 *
 * @param subjects each is {@code Kind/namespace/name} or a bare name, where {@code *} stands for any text; none means all
 */
public record EventFilter(List<String> subjects, List<String> namespaces, Instant since, Instant until) {
    public static final EventFilter ALL = new EventFilter(List.of(), List.of(), Instant.MIN, Instant.MAX);

    public boolean covers(Event event) {
        return covers(event.time()) && covers(event.key());
    }

    public boolean covers(Instant time) {
        return !time.isBefore(since) && !time.isAfter(until);
    }

    public boolean covers(SubjectKey key) {
        return (namespaces.isEmpty() || namespaces.contains(key.namespace()))
                && (subjects.isEmpty()
                        || subjects.stream()
                                .anyMatch(pattern -> matches(
                                        pattern.toLowerCase(Locale.ROOT),
                                        (pattern.contains("/") ? key.toString() : key.name())
                                                .toLowerCase(Locale.ROOT))));
    }

    /** The same subjects, from the beginning up to a time. */
    public EventFilter upTo(Instant time) {
        return new EventFilter(subjects, namespaces, Instant.MIN, time.isBefore(until) ? time : until);
    }

    @Override
    public String toString() {
        return Stream.of(
                        subjects.stream().map(subject -> "--subject " + subject),
                        namespaces.stream().map(namespace -> "--namespace " + namespace),
                        Stream.of(since).filter(Instant.MIN::isBefore).map(time -> "--since " + time),
                        Stream.of(until).filter(Instant.MAX::isAfter).map(time -> "--until " + time))
                .flatMap(flags -> flags)
                .collect(joining(" "));
    }

    private static boolean matches(String pattern, String text) {
        String[] parts = pattern.split("\\*", -1);
        int at = parts[0].length();
        for (int i = 1; i < parts.length - 1 && at >= 0; i++) {
            int found = text.indexOf(parts[i], at);
            at = found < 0 ? -1 : found + parts[i].length();
        }
        String last = parts[parts.length - 1];
        return parts.length == 1
                ? text.equals(pattern)
                : at >= 0 && text.startsWith(parts[0]) && text.endsWith(last) && text.length() - last.length() >= at;
    }
}
