package io.millrace.platform.work;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class GatheringTest {
    @Test
    void onlyALongTrickleIsDelayed() {
        Gathering gathering = new Gathering();
        long now = System.nanoTime();

        for (int fetch = 0; fetch < Gathering.FREE_FETCHES; fetch++) {
            assertThat(gathering.pause(1, now)).isZero();
        }

        assertThat(gathering.pause(1, now)).isEqualTo(Gathering.PAUSE_NANOS);
        assertThat(gathering.pause(1, now)).isEqualTo(Gathering.PAUSE_NANOS);
        assertThat(gathering.pause(500, now)).isZero();
        assertThat(gathering.pause(1, now + 2 * Gathering.PAUSE_NANOS)).isZero();
    }
}
