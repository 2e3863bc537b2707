package io.millrace.notifier.http;

import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** An HTTP response. The names of its headers are in lower case. */
public record ProviderResponse(int status, Map<String, String> headers, String body, Instant time) {
    /** Besides these and 5xx, a status says that the request itself is wrong. */
    private static final Set<Integer> WORTH_RETRYING = Set.of(408, 425, 429);

    private static final Duration MAX_PAUSE = Duration.ofHours(1);

    public DeliveryResult answer() {
        String text = "HTTP " + status;
        if (status / 100 == 2) {
            return new DeliveryResult.Accepted(text);
        }
        return status >= 500 || WORTH_RETRYING.contains(status)
                ? later(text, Duration.ZERO)
                : new DeliveryResult.Permanent(DeliveryResult.Permanent.REFUSED, text);
    }

    /** An answer that waits as long as {@code Retry-After} says, or else {@code otherwise}. */
    public DeliveryResult later(String text, Duration otherwise) {
        return new DeliveryResult.Retryable(
                text, Durations.min(Durations.max(retryAfter().orElse(otherwise), Duration.ZERO), MAX_PAUSE));
    }

    /** The body; a missing node if it is not JSON. */
    public JsonNode json() {
        try {
            return Json.parse(body);
        } catch (JacksonException e) {
            return Json.object().missingNode();
        }
    }

    private Optional<Duration> retryAfter() {
        String value = headers.getOrDefault("retry-after", "").strip();
        try {
            return Durations.parse(value + "s")
                    .or(() -> Optional.of(Duration.between(
                            time,
                            ZonedDateTime.parse(value, DateTimeFormatter.RFC_1123_DATE_TIME)
                                    .toInstant())));
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }
}
