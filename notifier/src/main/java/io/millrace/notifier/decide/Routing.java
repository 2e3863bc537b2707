package io.millrace.notifier.decide;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import io.millrace.events.Subject;
import io.millrace.platform.resource.Alert;
import io.millrace.schemas.Event;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Which Alerts hear of an event, by Flux's rules. */
public final class Routing {
    private static final List<String> DROPPED_KEYS = List.of("token", "digest", "checksum");

    private final Duration maxAge;

    public Routing(Duration maxAge) {
        this.maxAge = maxAge;
    }

    public boolean isExpired(Instant time, Instant now) {
        return time.isBefore(now.minus(maxAge));
    }

    public List<Alert> audience(Event event, Notice notice, List<Alert> alerts, Instant now) {
        if (isExpired(event.time(), now)) {
            return List.of();
        }
        return alerts.stream()
                .filter(alert -> !alert.suspended()
                        && !event.time()
                                .isBefore(Instant.parse(alert.getMetadata().getCreationTimestamp())))
                .filter(alert -> !Notice.ERROR.equals(alert.getSpec().eventSeverity())
                        || notice.severity().equals(Notice.ERROR))
                .filter(alert -> alert.getSpec().eventSources().stream()
                        .anyMatch(source -> selects(source, alert, event.subject())))
                // A broken Alert takes the event all the same, so that its delivery is abandoned in the open.
                .filter(alert -> problem(alert).isPresent() || admits(alert.getSpec(), notice.message()))
                .toList();
    }

    /** Why nothing can be sent for an Alert; empty when it is sound. */
    public static Optional<String> problem(Alert alert) {
        try {
            Stream.concat(alert.getSpec().inclusionList().stream(), alert.getSpec().exclusionList().stream())
                    .forEach(Pattern::compile);
            return alert.unsupported();
        } catch (PatternSyntaxException e) {
            return Optional.of("its inclusion or exclusion list is not valid: " + e.getMessage());
        }
    }

    /** The notice with the metadata that it has for one Alert. */
    public static Notice addressed(Notice notice, Event event, Alert alert) {
        Map<String, String> metadata = new TreeMap<>(event.subject().getEventMetadata());
        metadata.keySet().removeAll(DROPPED_KEYS);
        metadata.putAll(alert.getSpec().eventMetadata());
        Optional.ofNullable(alert.getSpec().summary())
                .filter(summary -> !summary.isEmpty())
                .ifPresent(summary -> metadata.put("summary", summary));
        metadata.putAll(notice.metadata());
        return new Notice(notice.severity(), notice.reason(), notice.message(), metadata);
    }

    private static boolean selects(Alert.EventSource source, Alert alert, Subject subject) {
        String namespace = source.namespace() == null || source.namespace().isEmpty()
                ? alert.getMetadata().getNamespace()
                : source.namespace();
        return source.kind().equals(subject.getKind())
                && namespace.equals(subject.getNamespace())
                && (source.name().equals("*") || source.name().equals(subject.getName()))
                && subject.getLabels()
                        .entrySet()
                        .containsAll(source.matchLabels().entrySet());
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
