package io.millrace.platform.log;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.schemas.LogSettings;
import java.util.Map;
import org.apache.kafka.streams.StreamsConfig;
import org.junit.jupiter.api.Test;

class ConsumerDefaultsTest {
    @Test
    void theUsersPropertiesOutrankTheDefaultsInKafkaStreams() {
        Map<String, Object> consumer =
                mainConsumer(Map.of("session.timeout.ms", "20000", "consumer.retry.backoff.ms", "7"));

        assertThat(consumer)
                .containsEntry("session.timeout.ms", "20000")
                .containsEntry("retry.backoff.ms", "7")
                .containsEntry(FetchThrottle.PAUSE_MS, FetchThrottle.BRIEF.toMillis());
    }

    @Test
    void anEmptyFetchIsAnsweredBeforeItsRequestTimesOut() {
        assertThat(mainConsumer(Map.of("request.timeout.ms", "1000"))).containsEntry("fetch.max.wait.ms", 500);
    }

    private static Map<String, Object> mainConsumer(Map<String, String> given) {
        LogSettings settings = new LogSettings("test", given, Map.of(), "", "");
        return new StreamsConfig(settings.clientProperties(
                        ConsumerDefaults.ofMainConsumer(settings, FetchThrottle.BRIEF),
                        Map.of("application.id", "test", "bootstrap.servers", "127.0.0.1:1")))
                .getMainConsumerConfigs("test", "test", 0);
    }
}
