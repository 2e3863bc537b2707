package io.millrace.platform.log;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class FetchThrottleTest {
    @Test
    void onlyALongTrickleIsDelayed() {
        FetchThrottle throttle = new FetchThrottle();
        long now = System.nanoTime();

        for (int fetch = 0; fetch < FetchThrottle.FREE_FETCHES; fetch++) {
            assertThat(throttle.pause(1, now)).isZero();
        }

        assertThat(throttle.pause(1, now)).isEqualTo(FetchThrottle.PAUSE_NANOS);
        assertThat(throttle.pause(1, now)).isEqualTo(FetchThrottle.PAUSE_NANOS);
        assertThat(throttle.pause(500, now)).isZero();
        assertThat(throttle.pause(1, now + 2 * FetchThrottle.PAUSE_NANOS)).isZero();
    }
}
