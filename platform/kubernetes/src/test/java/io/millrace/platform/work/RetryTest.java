package io.millrace.platform.work;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class RetryTest {
    private final AtomicInteger calls = new AtomicInteger();

    @Test
    void anErrorThatCanBeRecoveredFromIsTriedAgain() throws Exception {
        assertThat(Retry.upTo(3, () -> failUntil(3), IOException.class, error -> true))
                .isEqualTo(3);
    }

    @Test
    void theLastTrysErrorIsThrown() {
        assertThatThrownBy(() -> Retry.upTo(3, () -> failUntil(4), IOException.class, error -> true))
                .hasMessage("try 3");
    }

    @Test
    void anyOtherErrorIsThrownAtOnce() {
        assertThatThrownBy(() -> Retry.upTo(3, () -> failUntil(9), IOException.class, error -> false))
                .hasMessage("try 1");
        assertThatThrownBy(() -> Retry.upTo(3, () -> failUntil(9), NotYetException.class, error -> true))
                .hasMessage("try 2");
    }

    @Test
    void aWaitEndsWithItsConditionOrItsPatience() throws Exception {
        assertThat(Retry.until(Duration.ofMinutes(1), () -> calls.incrementAndGet() == 2))
                .isTrue();
        assertThat(Retry.until(Duration.ZERO, () -> false)).isFalse();
    }

    private int failUntil(int call) throws IOException {
        if (calls.incrementAndGet() < call) {
            throw new IOException("try " + calls);
        }
        return call;
    }
}
