package io.millrace.platform.log;

import io.millrace.schemas.LogSettings;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.streams.StreamsConfig;

/** The properties of the consumers that run for as long as a service does. The user's own are laid over them. */
final class ConsumerDefaults {
    private ConsumerDefaults() {}

    /** {@code gathering} is how long {@link FetchThrottle} lets a trickle of records gather. */
    static Map<String, Object> of(LogSettings settings, Duration gathering) {
        int request = EventLog.millis(settings, "request.timeout.ms", 30_000);
        return Map.of(
                // A dead member's subjects move after eight seconds.
                "session.timeout.ms",
                8_000,
                "heartbeat.interval.ms",
                1_000,
                // A record ends the wait at once. Only a partition that is gained meanwhile waits it out.
                "fetch.max.wait.ms",
                Math.min(1_000, request / 2),
                // The heartbeat thread wakes this often, even with nothing to retry.
                "retry.backoff.ms",
                500,
                "interceptor.classes",
                FetchThrottle.class.getName(),
                FetchThrottle.PAUSE_MS,
                gathering.toMillis());
    }

    /** For Kafka Streams, whose other clients must not get them. There a prefix would outrank the user's plain name. */
    static Map<String, Object> ofMainConsumer(LogSettings settings, Duration gathering) {
        Map<String, Object> prefixed = new HashMap<>();
        of(settings, gathering).forEach((name, value) -> {
            if (!settings.kafka().containsKey(name)
                    && !settings.kafka().containsKey(StreamsConfig.consumerPrefix(name))) {
                prefixed.put(StreamsConfig.mainConsumerPrefix(name), value);
            }
        });
        return prefixed;
    }
}
