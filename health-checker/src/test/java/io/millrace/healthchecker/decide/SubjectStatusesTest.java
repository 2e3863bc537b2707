package io.millrace.healthchecker.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.State;
import io.millrace.events.SubjectStatus;
import io.millrace.platform.resource.Change;
import io.millrace.platform.resource.ChangeLedger;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.UnitLedger.Phase;
import io.millrace.platform.text.Json;
import io.millrace.schemas.AvroCodec;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SubjectStatusesTest {
    private static final Instant START = Instant.parse("2026-01-06T10:00:00Z");

    static {
        AvroCodec.trustEventClasses();
    }

    private Instant now = START;
    private String held;
    private Change change = Change.other("first").named("1", START);
    private Optional<SubjectStatus> published = Optional.empty();

    @Test
    void aFailureGoesOnThroughRetriesAndCommitsThatLeaveTheUnitAlone() {
        see(Phase.READY, "True", "ReconciliationSucceeded");
        SubjectStatus failed = see(Phase.FAILED, "False", "BuildFailed");

        assertThat(failed)
                .returns(State.FAILED, SubjectStatus::getState)
                .returns(true, SubjectStatus::getFailing)
                .returns(now, SubjectStatus::getSince);
        assertThat(List.of(
                        see(Phase.BLOCKED, "False", "DependencyNotReady"),
                        see(Phase.OPEN, "Unknown", "Progressing"),
                        see(Phase.FAILED, "False", "BuildFailed")))
                .allMatch(status -> status.equals(failed));
    }

    @Test
    void aPruneStaysHeldWhileALaterCommitIsLookedAt() {
        SubjectStatus held = see(Phase.HELD, "False", "PruneHeld");
        assertThat(List.of(
                        see(Phase.OPEN, "Unknown", "Progressing"),
                        see(Phase.WAITING, "Unknown", "Progressing"),
                        see(Phase.HELD, "False", "PruneHeld")))
                .containsOnly(held);
        assertThat(see(Phase.CHECKING, "Unknown", "Progressing").getState()).isEqualTo(State.PROGRESSING);
    }

    @Test
    void aPruneThatWaitsIsBlockedThroughItsRetriesAndSaysForWhat() {
        SubjectStatus waiting = see(Phase.WAITING, "Unknown", "Progressing");

        assertThat(waiting)
                .returns(State.BLOCKED, SubjectStatus::getState)
                .returns("DependencyNotReady", SubjectStatus::getReason)
                .returns("what it does", SubjectStatus::getMessage)
                .returns(false, SubjectStatus::getFailing);
        assertThat(List.of(see(Phase.OPEN, "Unknown", "Progressing"), see(Phase.WAITING, "Unknown", "Progressing")))
                .containsOnly(waiting);
        assertThat(see(Phase.CHECKING, "Unknown", "Progressing").getState()).isEqualTo(State.PROGRESSING);
    }

    @Test
    void aFixIsProgressingAndStillFailingUntilItIsReady() {
        see(Phase.UNHEALTHY, "False", "HealthCheckFailed");
        change = Change.other("fix").named("2", now.plusMillis(1));

        assertThat(List.of(
                        see(Phase.CHECKING, "Unknown", "Progressing"),
                        see(Phase.READY, "True", "ReconciliationSucceeded")))
                .map(status -> status.getState() + " " + status.getFailing() + " "
                        + status.getCause().getOthers())
                .containsExactly("PROGRESSING true [fix]", "READY false [fix]");
    }

    @ParameterizedTest
    @CsvSource({
        "BLOCKED, DependencyNotReady, BLOCKED, false",
        "BLOCKED, SourceNotFound, BLOCKED, true",
        "HELD, PruneHeld, BLOCKED, true",
        "DEGRADED, HealthCheckFailed, DEGRADED, true",
        "FAILED, ArtifactFailed, FAILED, true"
    })
    void onlyWhatNeedsAPersonIsFailing(Phase phase, String reason, State state, boolean failing) {
        assertThat(see(phase, "False", reason))
                .returns(state, SubjectStatus::getState)
                .returns(failing, SubjectStatus::getFailing);
    }

    @Test
    void aUnitThatAGateHoldsIsStillReadyAndSaysSo() {
        held = "WindowClosed";
        assertThat(see(Phase.READY, "True", "ReconciliationSucceeded"))
                .returns(State.READY, SubjectStatus::getState)
                .returns(false, SubjectStatus::getFailing)
                .returns("WindowClosed", SubjectStatus::getHeld)
                .returns("until noon", SubjectStatus::getHeldMessage);
        held = null;
        assertThat(see(Phase.READY, "True", "ReconciliationSucceeded").getHeld())
                .isNull();
    }

    private SubjectStatus see(Phase phase, String ready, String reason) {
        now = now.plusSeconds(1);
        Kustomization unit = Json.parse(
                "{\"metadata\": {\"namespace\": \"shop\", \"name\": \"app\", \"uid\": \"u\"}, \"spec\": {}}",
                Kustomization.class);
        StatusEdit edit = new StatusEdit(unit, 1, now)
                .set("Ready", ready, reason, "why")
                .set("Reconciling", "True", "Progressing", "what it does")
                .ledger(UnitLedger.NONE.having(UnitLedger.NONE.run().in(phase)));
        if (held != null) {
            edit = edit.set("Held", "True", held, "until noon\nthe plan");
        }
        unit.setStatus(Json.parse(
                new ChangeLedger(change, false, "", "", "", Map.of(), Map.of())
                        .writeTo(edit)
                        .patch()
                        .toString(),
                Kustomization.Status.class));
        published = Optional.of(SubjectStatuses.of(unit, published, ChangeLedger.causeOf(unit), "prod", now));
        return published.get();
    }
}
