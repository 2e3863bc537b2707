package io.millrace.notifier.decide;

import io.millrace.platform.resource.Alert;
import io.millrace.schemas.Event;
import java.util.List;
import java.util.stream.Stream;

/**
 * The state of a subject that was last announced, and the UIDs of the Alerts that heard of it. It is a stored format:
 * fields may be added, and none may change its meaning.
 */
public record Told(String standing, List<String> alerts) {
    public static final Told NOTHING = new Told("", List.of());

    /** Who already knows what this event says. */
    public Told about(Event event) {
        String next = Notices.standing(event).orElse("");
        return !next.isEmpty() && next.equals(standing) ? this : new Told(next, List.of());
    }

    public boolean has(Alert alert) {
        return alerts.contains(alert.getMetadata().getUid());
    }

    public Told and(List<Alert> audience) {
        return new Told(
                standing,
                Stream.concat(
                                alerts.stream(),
                                audience.stream()
                                        .map(alert -> alert.getMetadata().getUid()))
                        .toList());
    }
}
