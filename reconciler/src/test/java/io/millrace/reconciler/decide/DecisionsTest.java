package io.millrace.reconciler.decide;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Blocker;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.GitRepository;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.Managed;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Source;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Json;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

/** Drives one unit through the pure decisions, with a clock of its own. */
class DecisionsTest {
    private static final List<ObjectId> OBJECTS = List.of(ObjectId.of("apps/v1", "Deployment", "shop", "web"));

    private final Kustomization unit = Json.parse("""
            {"metadata": {"namespace": "shop", "name": "app", "uid": "u", "generation": 1, "finalizers": ["finalizers.fluxcd.io"]},
             "spec": {"sourceRef": {"kind": "GitRepository", "name": "app"}, "interval": "10m", "retryInterval": "1m", "prune": true, "wait": true},
             "status": {}}
            """, Kustomization.class);
    private Optional<Source> source = at("A");
    private Optional<ReadinessChanged> verdict = Optional.empty();
    private Memory memory = Memory.blank(unit).announcing(unit);
    private Instant now = Instant.parse("2026-01-06T10:00:00Z");

    @Test
    void theAppliedRevisionAdvancesOnlyAfterHealthPasses() {
        run(new Result.Done(OBJECTS, List.of(), true));
        assertThat(ready()).isEqualTo("Unknown Progressing");
        assertThat(unit.getStatus().lastAppliedRevision()).isNull();

        judge(Readiness.READY);
        assertThat(ready()).isEqualTo("True ReconciliationSucceeded");
        assertThat(unit.getStatus().lastAppliedRevision()).isEqualTo("A");
        assertThat(next()).isEqualTo(new Step.Wait(Optional.of(now.plusSeconds(600))));
    }

    @Test
    void aNewRevisionSupersedesAPendingCheckAndTheOldVerdictCountsForNothing() {
        run(new Result.Done(OBJECTS, List.of(), true));
        source = at("B");

        assertThat(run(new Result.Done(OBJECTS, List.of(), true)))
                .returns(Trigger.REVISION, Step.Run::trigger)
                .returns(Optional.of("event-B"), Step.Run::causedBy);
        verdict = verdict("u.1", 1, Readiness.READY);
        assertThat(next()).isInstanceOf(Step.Wait.class);
        verdict = verdict("u.2", 7, Readiness.READY);
        assertThat(next()).isInstanceOf(Step.Wait.class);
        verdict = verdict("u.2", 1, Readiness.READY);
        assertThat(next()).isInstanceOf(Step.RecordVerdict.class);
    }

    @Test
    void aCommitThatChangesNothingMovesTheRevisionAndNotReady() {
        run(new Result.Done(OBJECTS, List.of(), true));
        judge(Readiness.READY);
        source = at("B");

        run(new Result.Done(OBJECTS, List.of(), false));

        assertThat(ready()).isEqualTo("True ReconciliationSucceeded");
        assertThat(unit.getStatus().lastAppliedRevision()).isEqualTo("B");
    }

    @Test
    void aCommitThatChangesNothingDoesNotMakeAFailedUnitReady() {
        run(new Result.Done(OBJECTS, List.of(), true));
        judge(Readiness.FAILED);
        source = at("B");

        run(new Result.Done(OBJECTS, List.of(), false));

        assertThat(ready()).isEqualTo("False HealthCheckFailed");
    }

    @Test
    void aFailureKeepsTheInventoryAndIsRetriedAtTheRetryInterval() {
        run(new Result.Done(OBJECTS, List.of(), true));
        source = at("B");
        run(new Result.Failed(Result.BUILD_FAILED, "no", Result.Retry.AT_INTERVAL));

        assertThat(unit.inventory()).isEqualTo(OBJECTS);
        assertThat(next()).isEqualTo(new Step.Wait(Optional.of(now.plusSeconds(60))));
        now = now.plusSeconds(60);
        assertThat(run(new Result.Done(OBJECTS, List.of(), true)).trigger()).isEqualTo(Trigger.RETRY);
    }

    @Test
    void aCrashAfterTheClaimLeavesTheObjectsInTheInventoryAndTheRunToBeClosed() {
        write(Statuses.claimed(
                unit,
                Statuses.attempt(unit, "spec", ((Step.Run) next()).sources(), now),
                OBJECTS,
                List.of(),
                true,
                now));
        memory = Memory.blank(unit);

        assertThat(unit.inventory()).isEqualTo(OBJECTS);
        assertThat(next()).isEqualTo(new Step.CloseInterrupted());
        write(Statuses.interrupted(unit, now));
        assertThat(((Step.Run) next()).trigger()).isEqualTo(Trigger.TAKEOVER);
    }

    @Test
    void aMissingSourceBlocksTheUnitAndRemovesNothing() {
        run(new Result.Done(OBJECTS, List.of(), true));
        source = Optional.empty();

        assertThat(next())
                .isEqualTo(new Step.Block(
                        Blocker.SOURCE,
                        "ArtifactFailed",
                        "Source 'GitRepository/shop/app' not found",
                        List.of(unit.sourceKey())));
    }

    @Test
    void aRequestIsEchoedOnlyWithItsResult() {
        run(new Result.Done(OBJECTS, List.of(), true));
        judge(Readiness.READY);
        unit.getMetadata().setAnnotations(Map.of(Managed.REQUESTED_AT, "now"));

        assertThat(run(new Result.Done(OBJECTS, List.of(), false)).trigger()).isEqualTo(Trigger.REQUEST);
        assertThat(unit.getStatus().lastHandledReconcileAt()).isEqualTo("now");
        assertThat(ready()).isEqualTo("Unknown Progressing");
    }

    @Test
    void anArtifactThatCannotBeDownloadedIsAFailureOnlyAfterHalfAMinute() {
        memory = memory.after(unit, (Step.Run) next(), new Result.PutOff(), now);
        assertThat(next()).isEqualTo(new Step.Wait(Optional.of(now.plusSeconds(1))));

        now = now.plusSeconds(29);
        assertThat(((Step.Run) next()).patient()).isTrue();
        now = now.plusSeconds(1);
        assertThat(((Step.Run) next()).patient()).isFalse();
    }

    private Step next() {
        return Decisions.next(new Snapshot(unit, source, verdict, memory, Signals.NONE, Optional.empty()), now);
    }

    private Step.Run run(Result result) {
        Step.Run run = (Step.Run) next();
        write(Statuses.finished(
                unit,
                unit,
                Statuses.attempt(unit, run.trigger().word(), run.sources(), now),
                result,
                List.of(),
                "log",
                now));
        memory = memory.after(unit, run, result, now);
        return run;
    }

    private void judge(Readiness state) {
        verdict = verdict(UnitLedger.of(unit).run().id(unit), 1, state);
        write(Statuses.judged(unit, ((Step.RecordVerdict) next()).verdict(), now));
    }

    private void write(StatusEdit edit) {
        unit.setStatus(Json.parse(
                ((ObjectNode) Json.tree(unit.getStatus())).setAll(edit.patch()).toString(),
                Kustomization.Status.class));
    }

    private String ready() {
        return unit.condition("Ready")
                .map(ready -> ready.getStatus() + " " + ready.getReason())
                .orElseThrow();
    }

    private static Optional<ReadinessChanged> verdict(String run, long generation, Readiness state) {
        return Optional.of(
                new ReadinessChanged(run, 1, generation, List.of(), state, "", "", 1, List.of(), false, 0L, 0L));
    }

    private static Optional<Source> at(String revision) {
        GitRepository repository = new GitRepository();
        repository.setStatus(new GitRepository.Status(
                1L,
                List.of(),
                null,
                new Artifact(
                        "",
                        "",
                        revision,
                        "digest-" + revision,
                        "",
                        null,
                        Map.of(Artifact.EVENT_ID, "event-" + revision))));
        return Optional.of(repository);
    }

    @Test
    void aSourceThatDoesNotExistAlertsAfterFiveMinutes() {
        source = Optional.empty();
        Step.Block first = (Step.Block) next();
        write(Statuses.blocked(unit, Statuses.attempt(unit, "", List.of(), now), first, now));
        memory = memory.waiting();

        assertThat(first.reason()).isEqualTo("ArtifactFailed");
        assertThat(next()).isEqualTo(new Step.Wait(Optional.of(now.plusSeconds(300))));
        now = now.plusSeconds(300);
        assertThat(((Step.Block) next()).reason()).isEqualTo("SourceNotFound");
    }
}
