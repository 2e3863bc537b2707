package io.millrace.healthchecker.decide;

import static io.millrace.healthchecker.SampleUnits.START;
import static io.millrace.healthchecker.SampleUnits.unit;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Holdback;
import io.millrace.events.ObjectRef;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.platform.resource.FeatureGate;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitDefaults;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.schemas.Event;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class VerdictsTest {

    private static final List<Holdback> WAITING = List.of(holdback("InProgress"));

    private Unit unit = unit(1, UnitLedger.Phase.CHECKING);
    private String generation = "1";
    private PollState pollState = PollState.start("u.1", START);

    @Test
    void aUnitProgressesUntilItsTimeoutAndThenFails() {
        assertThat(judge(Optional.empty(), WAITING, 59).getState()).isEqualTo(Readiness.PROGRESSING);
        assertThat(judge(Optional.empty(), WAITING, 60))
                .returns(Readiness.FAILED, ReadinessChanged::getState)
                .returns(
                        "health check failed after 1m0s: timeout waiting for: [Deployment/shop/web status: 'InProgress': why]",
                        ReadinessChanged::getMessage);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFailedObjectEndsTheCheckEarlyUnlessAGateSaysToWait(boolean waits) {
        new UnitDefaults(waits ? Set.of(FeatureGate.NO_FAIL_FAST) : Set.of(), Optional.empty()).applyTo(unit);
        judge(Optional.empty(), List.of(holdback("Failed")), 0);
        assertThat(judge(Optional.empty(), List.of(holdback("Failed")), 30).getState())
                .isEqualTo(waits ? Readiness.PROGRESSING : Readiness.FAILED);
    }

    @Test
    void aFailureThatIsJudgedAgainIsNoTimeoutBeforeItsTime() {
        unit = unit(1, UnitLedger.Phase.UNHEALTHY);

        assertThat(judge(Optional.empty(), List.of(holdback("Failed")), 30).getMessage())
                .startsWith("health check failed after 30s: failed early due to stalled resources: ");
        assertThat(judge(Optional.empty(), WAITING, 40).getMessage())
                .startsWith("health check failed after 40s: still waiting for: ");
    }

    @Test
    void aReadyUnitIsDegradedByMoreThanABlipAndThenRecovers() {
        unit = unit(1, UnitLedger.Phase.READY);
        ReadinessChanged ready = judge(Optional.empty(), List.of(), 1);
        ReadinessChanged scaling = judge(Optional.of(ready), WAITING, 600);
        ReadinessChanged degraded = judge(Optional.of(scaling), WAITING, 610);
        ReadinessChanged recovered = judge(Optional.of(degraded), List.of(), 661);

        assertThat(Stream.of(ready, scaling, degraded, recovered))
                .map(verdict -> verdict.getSequence() + " " + verdict.getState())
                .containsExactly("1 READY", "2 PROGRESSING", "3 DEGRADED", "4 READY");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRolloutUnderAReadyUnitGetsTheWholeTimeout(boolean seenHealthy) {
        unit = unit(1, UnitLedger.Phase.READY);
        Optional<ReadinessChanged> before =
                seenHealthy ? Optional.of(judge(Optional.empty(), List.of(), 0)) : Optional.empty();
        generation = "2";
        Optional<ReadinessChanged> first = Optional.of(judge(before, WAITING, 0));

        assertThat(judge(first, WAITING, 59).getState()).isEqualTo(Readiness.PROGRESSING);
        assertThat(judge(first, WAITING, 60).getState()).isEqualTo(Readiness.DEGRADED);
    }

    @Test
    void aFailedObjectEndsTheWaitOnlyIfItStaysFailed() {
        List<Holdback> failed = List.of(holdback("Failed"));
        pollState = pollState.observing(snapshot(failed), START);

        assertThat(pollState.failureIsSure(START)).isFalse();
        assertThat(pollState.observing(snapshot(failed), START.plusSeconds(1)).failureIsSure(START.plusSeconds(1)))
                .isTrue();
        assertThat(pollState.observing(snapshot(WAITING), START.plusSeconds(1)).failureIsSure(START.plusSeconds(1)))
                .isFalse();
    }

    @Test
    void aLongListIsCutAndKeepsTheObjectThatFailed() {
        List<Holdback> many = new ArrayList<>(Collections.nCopies(500, holdback("InProgress")));
        many.add(holdback("Failed"));

        ReadinessChanged verdict = judge(Optional.empty(), many, 1);

        assertThat(verdict.getTruncated()).isTrue();
        assertThat(verdict.getHoldbacks()).hasSize(50).startsWith(holdback("Failed"));
    }

    @Test
    void aPendingCheckIsSupersededByTheNextRun() {
        Event pending = Verdicts.event(unit.subject(), "prod", null, judge(Optional.empty(), WAITING, 1), START);

        assertThat(Verdicts.superseded(pending, Optional.of(unit), START)).isEmpty();
        assertThat(Verdicts.superseded(pending, Optional.of(unit(2, UnitLedger.Phase.CHECKING)), START))
                .map(Event::id)
                .contains("u.1.readiness.2.superseded");
    }

    @Test
    void ofTwoVerdictsTheHigherNumberOrThatOnTheCurrentRunCounts() {
        ReadinessChanged waiting = judge(Optional.empty(), WAITING, 1);
        Event first = Verdicts.event(unit.subject(), "prod", null, waiting, START);
        Event second = Verdicts.event(unit.subject(), "prod", null, judge(Optional.of(waiting), List.of(), 2), START);
        assertThat(Verdicts.latest(first, second, Optional.of(unit))).isSameAs(second);
        assertThat(Verdicts.latest(second, first, Optional.of(unit))).isSameAs(second);

        unit = unit(2, UnitLedger.Phase.CHECKING);
        Event current = Verdicts.event(
                unit.subject(), "prod", null, judge(Optional.empty(), WAITING, 3), START.minusSeconds(9));
        assertThat(Verdicts.latest(second, current, Optional.of(unit))).isSameAs(current);
        assertThat(Verdicts.latest(current, second, Optional.of(unit))).isSameAs(current);
    }

    @Test
    void onlyAnAppliedRunOfThePresentSpecIsChecked() {
        assertThat(Verdicts.isCheckable(unit)).isTrue();
        assertThat(Verdicts.isCheckable(unit(1, UnitLedger.Phase.OPEN))).isFalse();
        assertThat(Verdicts.isCheckable(unit(1, UnitLedger.Phase.FAILED))).isFalse();
        unit.getMetadata().setGeneration(2L);
        assertThat(Verdicts.isCheckable(unit)).isFalse();
    }

    private ReadinessChanged judge(Optional<ReadinessChanged> previous, List<Holdback> holdbacks, int second) {
        pollState = pollState.observing(snapshot(holdbacks), START.plusSeconds(second));
        return Verdicts.judge(unit, previous, snapshot(holdbacks), pollState, START.plusSeconds(second));
    }

    private HealthSnapshot snapshot(List<Holdback> holdbacks) {
        return new HealthSnapshot(
                1, holdbacks, Map.of(ObjectId.of("apps/v1", "Deployment", "shop", "web"), generation), false, true);
    }

    private static Holdback holdback(String status) {
        return new Holdback(new ObjectRef("apps", "v1", "Deployment", "shop", "web"), status, "why");
    }
}
