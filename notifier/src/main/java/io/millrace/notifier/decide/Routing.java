package io.millrace.notifier.decide;

import com.google.re2j.Matcher;
import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.millrace.events.Subject;
import io.millrace.platform.resource.Alert;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * Which Alerts hear of an event, by Flux's rules.
 *
 * @param trustNamespace the only namespace whose Alerts hear of cluster-scoped subjects
 * @param crossNamespace whether an Alert may name a subject in another namespace
 */
public record Routing(Duration maxAge, String trustNamespace, boolean crossNamespace) {
    static final List<String> DROPPED_KEYS = List.of("token", "digest", "checksum");
    private static final String BUNDLE = "Bundle";
    private static final Pattern REPEAT = Pattern.compile("(\\)?)\\{(?:[0-9]+,)?([0-9]{1,9}),?}");
    private static final int MAX_REPEATS = 10_000;

    public boolean isExpired(Instant time, Instant now) {
        return time.isBefore(now.minus(maxAge));
    }

    boolean matches(Alert alert, Event event, Notice notice, Instant now) {
        return !isExpired(event.time(), now)
                && covers(alert, event)
                && (notice.isError() || !Notice.ERROR.equals(alert.getSpec().eventSeverity()))
                // A broken Alert takes the event all the same, so that its delivery is abandoned in the open.
                && (problem(alert).isPresent() || admits(alert.getSpec(), notice.message()));
    }

    /** Whether the Alert is about this subject, and was there when the event happened. */
    boolean covers(Alert alert, Event event) {
        return !alert.suspended()
                && !event.time().isBefore(Instant.parse(alert.getMetadata().getCreationTimestamp()))
                && alert.getSpec().eventSources().stream()
                        .anyMatch(source -> selects(source, alert, event.subject())
                                && denial(source, alert).isEmpty());
    }

    /** Why some of an Alert's sources are ignored; empty when none is. */
    public Optional<String> denial(Alert alert) {
        return alert.getSpec().eventSources().stream()
                .flatMap(source -> denial(source, alert).stream())
                .findFirst();
    }

    /** Why nothing can be sent for an Alert; empty when it is sound. */
    public static Optional<String> problem(Alert alert) {
        try {
            Stream.concat(alert.getSpec().inclusionList().stream(), alert.getSpec().exclusionList().stream())
                    .forEach(Routing::check);
            return alert.unsupported();
        } catch (PatternSyntaxException e) {
            return Optional.of("its inclusion or exclusion list is not valid: " + e.getMessage());
        }
    }

    static boolean excludes(Alert alert, Notice notice) {
        return problem(alert).isEmpty() && anyFinds(alert.getSpec().exclusionList(), notice.message());
    }

    /** The notice with the metadata that it has for one Alert. */
    static Notice addressed(Notice notice, Event event, Alert alert) {
        Map<String, String> metadata = new TreeMap<>(event.subject().getEventMetadata());
        metadata.keySet().removeAll(DROPPED_KEYS);
        metadata.putAll(alert.getSpec().eventMetadata());
        Optional.ofNullable(alert.getSpec().summary())
                .filter(summary -> !summary.isEmpty())
                .ifPresent(summary -> metadata.put("summary", summary));
        // An annotation must not be able to pass a failure off as routine.
        metadata.remove(Notice.COMMIT_STATUS);
        metadata.putAll(notice.metadata());
        return new Notice(notice.severity(), notice.reason(), notice.message(), metadata);
    }

    private Optional<String> denial(Alert.EventSource source, Alert alert) {
        String own = alert.getMetadata().getNamespace();
        if (source.kind().equals(BUNDLE)) {
            return own.equals(trustNamespace)
                    ? Optional.empty()
                    : Optional.of("only an Alert in the namespace " + trustNamespace + " may name a Bundle");
        }
        String namespace = namespaceOf(source, alert);
        return crossNamespace || namespace.equals(own)
                ? Optional.empty()
                : Optional.of("it cannot hear of " + new SubjectKey(source.kind(), namespace, source.name())
                        + ": cross-namespace references have been blocked");
    }

    /** RE2/J expands nested repeats in full, so a short pattern could fill the heap. */
    private static void check(String pattern) {
        double groups = 1;
        double longest = 1;
        Matcher repeat = REPEAT.matcher(pattern);
        while (repeat.find()) {
            int count = Math.max(1, Integer.parseInt(repeat.group(2)));
            if (repeat.group(1).isEmpty()) {
                longest = Math.max(longest, count);
            } else {
                groups *= count;
            }
        }
        if (groups * longest > MAX_REPEATS) {
            throw new PatternSyntaxException("its repeats multiply to more than " + MAX_REPEATS, pattern);
        }
        Pattern.compile(pattern);
    }

    private static boolean selects(Alert.EventSource source, Alert alert, Subject subject) {
        return source.kind().equals(subject.getKind())
                && namespaceOf(source, alert).equals(subject.getNamespace())
                && (source.name().equals("*") || source.name().equals(subject.getName()))
                && subject.getLabels()
                        .entrySet()
                        .containsAll(source.matchLabels().entrySet());
    }

    private static String namespaceOf(Alert.EventSource source, Alert alert) {
        if (source.kind().equals(BUNDLE)) {
            return "";
        }
        return source.namespace() == null || source.namespace().isEmpty()
                ? alert.getMetadata().getNamespace()
                : source.namespace();
    }

    private static boolean admits(Alert.Spec spec, String message) {
        return (spec.inclusionList().isEmpty() || anyFinds(spec.inclusionList(), message))
                && !anyFinds(spec.exclusionList(), message);
    }

    private static boolean anyFinds(List<String> patterns, String message) {
        return patterns.stream()
                .anyMatch(pattern -> Pattern.compile(pattern).matcher(message).find());
    }
}
