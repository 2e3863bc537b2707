package io.millrace.reconciler.gate;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Readiness;
import io.millrace.platform.resource.PendingChange;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each commit gives {@code staging} and {@code prod} the same new value. */
class SoakTest extends GatedTest {
    @BeforeEach
    void deploy() {
        commit("staging/s=0", "prod/p=0");
        unit("staging", "", "wait: true");
        judge(read("staging"), Readiness.READY);
        unit("prod", "", "");
        gate("after: {units: [Kustomization/apps/staging], healthyFor: 1h}");
    }

    @Test
    void theNewestRevisionThatHasSoakedIsAdmitted() {
        release(1, Readiness.READY);
        pass(Duration.ofMinutes(30));
        release(2, Readiness.READY);
        restart();
        pass(Duration.ofMinutes(29));
        assertThat(value("p")).isEqualTo("0");

        pass(Duration.ofMinutes(1));
        assertThat(value("p")).isEqualTo("1");
        assertThat(ready("prod")).endsWith("r2");
        assertThat(held(read("prod"))).contains("Soaking", "Kustomization/apps/staging has run r3 healthy for 1h");
        pass(Duration.ofMinutes(31));
        assertThat(value("p")).isEqualTo("2");
        assertThat(held(read("prod"))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 7})
    void aStreamOfCommitsDoesNotStarveItAndItOnlyMovesForward(int minutes) {
        int last = 0;
        int count = 200 / minutes;
        for (int number = 1; number <= count; number++) {
            release(number, Readiness.READY);
            pass(Duration.ofMinutes(minutes));
            int now = Integer.parseInt(value("p"));
            assertThat(now).isBetween(last, Math.max(0, number + 1 - 3600 / (minutes * 60 + 5)));
            last = now;
        }
        assertThat((count - last) * minutes).as("the minutes that it lags").isLessThan(80);
        assertThat(renders()).hasSizeLessThanOrEqualTo(5 + 5 + 12);
    }

    @Test
    void aFailureStartsTheTimeAgain() {
        release(1, Readiness.READY);
        pass(Duration.ofMinutes(50));
        judge(read("staging"), Readiness.DEGRADED);
        pass(Duration.ofMinutes(20));
        judge(read("staging"), Readiness.READY);
        pass(Duration.ofMinutes(59));
        assertThat(value("p")).isEqualTo("0");
        pass(Duration.ofMinutes(1));
        assertThat(value("p")).isEqualTo("1");
    }

    @Test
    void aRevisionThatFailedOrWasRevertedIsPassedOver() {
        release(1, Readiness.FAILED);
        release(2, Readiness.READY);
        pass(Duration.ofMinutes(10));
        release(3, Readiness.READY);
        release(2, Readiness.READY);
        pass(Duration.ofHours(3));
        assertThat(changes()).filteredOn(change -> change.endsWith(" p")).containsExactly("CREATED p", "CONFIGURED p");
        assertThat(value("p")).isEqualTo("2");
    }

    @Test
    void anApprovalIsOfTheRevisionThatHasSoaked() {
        gate("after: {units: [Kustomization/staging], healthyFor: 1h}, approval: {count: 1}");
        release(1, Readiness.READY);
        pass(Duration.ofMinutes(61));
        release(2, Readiness.READY);
        assertThat(PendingChange.of(read("prod")).proposals())
                .map(PendingChange.Proposal::revision)
                .containsExactly("r2", "r3");
        approve(read("prod"), "ada", "");
        assertThat(value("p")).isEqualTo("1");
    }

    private void release(int number, Readiness verdict) {
        commit("staging/s=" + number, "prod/p=" + number);
        if (!held(read("staging")).isEmpty()) {
            approve(read("staging"), "ada", "");
        }
        judge(read("staging"), verdict);
    }
}
