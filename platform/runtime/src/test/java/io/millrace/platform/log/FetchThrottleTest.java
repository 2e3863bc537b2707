package io.millrace.platform.log;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FetchThrottleTest {
    @Test
    void onlyALongTrickleIsDelayed() {
        FetchThrottle throttle = new FetchThrottle();
        throttle.configure(Map.of(FetchThrottle.PAUSE_MS, 50));
        long pause = Duration.ofMillis(50).toNanos();
        long now = System.nanoTime();

        for (int fetch = 0; fetch < FetchThrottle.FREE_FETCHES; fetch++) {
            assertThat(throttle.pause(1, now)).isZero();
        }

        assertThat(throttle.pause(1, now)).isEqualTo(pause);
        assertThat(throttle.pause(1, now)).isEqualTo(pause);
        assertThat(throttle.pause(500, now)).isZero();
        assertThat(throttle.pause(1, now + 2 * pause)).isZero();
    }
}
