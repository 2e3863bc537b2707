package io.millrace.audit.history;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.audit.EventFilter;
import io.millrace.audit.Past;
import io.millrace.audit.Summaries;
import io.millrace.events.Action;
import io.millrace.events.Blocker;
import io.millrace.events.Cause;
import io.millrace.events.Delivered;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.RunBlocked;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The events here name no cause, as those of the first release do not. */
class QueriesTest {
    private static final String APP = "Kustomization/shop/app";

    private final Past past = new Past().push("a").release("app", null, "1", Readiness.READY);

    @Test
    void aFailedRunLeavesTheRevisionAndNoLateVerdictHidesIt() throws IOException {
        Instant before = past.now();
        past.push("b").start("app", "revision").finish("app", Outcome.FAILED).verdict("app", Readiness.READY);
        assertThat(List.of(at(before).get(0), at(past.now()).get(0)))
                .map(unit -> unit.health() + " " + Summaries.shortened(unit.revision() + "") + " "
                        + Summaries.shortened(unit.attempted() + "") + " " + unit.images())
                .containsExactly(
                        "ready main@sha1:aaaaaaa main@sha1:aaaaaaa [1]",
                        "failed main@sha1:aaaaaaa main@sha1:bbbbbbb [1]");
        assertThat(at(Past.START)).isEmpty();
    }

    @Test
    void aDiffIsTheNetChange() throws IOException {
        Instant from = past.now();
        past.push("b").release("app", "1", "2", Readiness.READY).push("c").release("app", "2", "1", Readiness.READY);
        assertThat(Diff.of(past.timelines(), EventFilter.ALL, from, past.now()))
                .map(Diff.Row::field)
                .containsExactly("revision");

        past.push("d")
                .release("app", "1", "3", Readiness.FAILED)
                .object("app", Action.DRIFT_CORRECTED, "web", "9", "3")
                .object("app", Action.CREATED, "job", null, "4");
        assertThat(Diff.of(past.timelines(), EventFilter.ALL, from, past.now()))
                .filteredOn(row -> !"revision".equals(row.field()))
                .containsExactly(
                        new Diff.Row(APP, null, "changed", "health", "ready", "failed"),
                        new Diff.Row(APP, "Deployment/shop/job", "added", "images", null, "4"),
                        new Diff.Row(APP, "Deployment/shop/web", "changed", "image", "1", "3"));
    }

    @Test
    void blameNamesTheCommitOrTheManagerAndAdmitsWhenItIsOneOfSeveral() throws IOException {
        past.push("b")
                .release("app", "1", "2", Readiness.READY)
                .start("app", "drift")
                .object("app", Action.DRIFT_CORRECTED, "web", "9", "2")
                .add("Kustomization", "app", new UnitChanged(UnitChange.SPEC_EDITED, 2L, "flux", false))
                .start("app", "spec")
                .object("app", Action.CONFIGURED, "web", "2", "3")
                .push("c")
                .start("app", "revision")
                .finish("app", Outcome.FAILED)
                .push("de")
                .release("app", "3", "4", Readiness.READY);
        assertThat(Blame.of(past.timelines(), EventFilter.ALL, "deployment/shop/web"))
                .map(Blame.Row::by)
                .containsExactly(
                        "first applied at aaaaaaa Change a (Ada)",
                        "bbbbbbb Change b (Ada)",
                        "undoing a change by kubectl-edit",
                        "an edit of " + APP + " by flux",
                        "eeeeeee Change e (Ada), or one of 2 before it");
        assertThatThrownBy(() -> Blame.of(past.timelines(), EventFilter.ALL, "Deployment/web"))
                .hasMessageContaining("holds no change of Deployment/web");
    }

    @Test
    void aTraceTimesEachStageAndFindsTheUnitsThatGotTheCommitLateOrNever() throws IOException {
        past.release("late", null, "1", Readiness.READY)
                .release("never", null, "1", Readiness.READY)
                .push("bc")
                .later(Duration.ofSeconds(4))
                .release("app", "1", "2", Readiness.READY);
        past.add(
                "Kustomization",
                "app",
                new Delivered("e" + (past.events.size() - 1), "shop/a", "shop/p", 1, "HTTP 200"));
        Instant started = past.now().minusSeconds(4);
        past.push("d").release("late", "1", "2", Readiness.FAILED).release("new", null, "1", Readiness.READY);

        List<Rollout.Stages> trace = new Trace(past.timelines(), EventFilter.ALL, List.of("BBBB")).rows();
        assertThat(trace)
                .map(row -> SubjectKey.parse(row.subject()).name() + " " + row.state())
                .containsExactly("app ready", "late failed", "never waiting");
        assertThat(trace.get(0))
                .isEqualTo(new Rollout.Stages(
                        APP,
                        Rollout.State.READY,
                        "main@sha1:" + "c".repeat(40),
                        1,
                        started,
                        10_000L,
                        5_000L,
                        2_000L,
                        1_000L,
                        1_000L,
                        18_000L,
                        ""));
        assertThatThrownBy(() -> new Trace(past.timelines(), EventFilter.ALL, List.of("ffff")).rows())
                .hasMessageContaining("no source has fetched");
    }

    @Test
    void theReportCountsChangesAndNotCommitsThatChangedNothing() throws IOException {
        past.push("b")
                .start("app", "revision")
                .finish("app", Outcome.UNCHANGED)
                .verdict("app", Readiness.READY)
                .push("c")
                .release("app", "1", "2", Readiness.FAILED)
                .later(Duration.ofSeconds(55))
                .push("d")
                .release("app", "2", "3", Readiness.READY)
                .later(Duration.ofDays(2))
                .push("e")
                .start("app", "revision")
                .finish("app", Outcome.FAILED)
                .start("app", "retry")
                .finish("app", Outcome.FAILED);
        assertThat(DoraReport.of(past.timelines(), EventFilter.ALL))
                .containsExactly(
                        new DoraReport.Row(APP, 3, 1.5, 14_000L, 14_000L, 4, 2, 50.0, 2, 1, 60_000L),
                        new DoraReport.Row("all", 3, 1.5, 14_000L, 14_000L, 4, 2, 50.0, 2, 1, 60_000L));
        assertThat(DoraReport.of(
                        past.timelines(), new EventFilter(List.of(), List.of("other"), Instant.MIN, Instant.MAX)))
                .map(DoraReport.Row::changes)
                .containsExactly(0);
    }

    @Test
    void aPruneThatWaitedBelongsToItsCommitAndAUnitLastsUntilItIsDeleted() throws IOException {
        past.push("b").start("app", "revision").hold("app", "revision");
        assertThat(at(past.now())).map(UnitState::revision).containsExactly("main@sha1:" + "a".repeat(40));
        past.start("app", "prune")
                .object("app", Action.DELETED, "old", null, null)
                .verdict("app", Readiness.READY)
                .finish("app", Outcome.APPLIED);
        assertThat(Blame.of(past.timelines(), EventFilter.ALL, "Deployment/shop/old"))
                .map(Blame.Row::by)
                .containsExactly("bbbbbbb Change b (Ada)");
        past.start("app", "deletion").hold("app", "deletion");
        assertThat(at(past.now()))
                .map(unit -> unit.health() + " " + unit.images())
                .containsExactly("ready [1]");
        past.add("Kustomization", "app", new UnitChanged(UnitChange.DELETED, 2L, null, false));
        assertThat(at(past.now())).isEmpty();
    }

    @Test
    void theBoardKeepsOnlyTheLatest() throws IOException {
        IntStream.range(0, 200)
                .forEach(i -> past.push(Character.toString('a' + 1 + i)).release("app", "1", "2", Readiness.READY));
        Board dashboard = new Board(past.timelines(), Instant.MAX);
        assertThat(dashboard.overview().revisions())
                .hasSize(30)
                .allMatch(revision -> revision.states().equals(Map.of("ready", 1L)));
        assertThat(dashboard.subject(SubjectKey.parse(APP)).entries()).hasSize(60);
    }

    @Test
    void aCycleIsOneProblemAndBelongsToTheEditThatClosedIt() throws IOException {
        past.release("db", null, "1", Readiness.READY);
        Cause edit =
                new Cause("app.2", past.now().plusSeconds(1), List.of(), false, List.of("an edit by ada"), List.of());
        past.add(
                "Kustomization",
                "app",
                new RunBlocked(
                        Blocker.DEPENDENCY,
                        List.of("Kustomization/shop/db", APP),
                        2L,
                        "DependencyCycle",
                        "dependency cycle",
                        edit));
        past.add(
                "Kustomization",
                "db",
                new RunBlocked(
                        Blocker.DEPENDENCY,
                        List.of(APP, "Kustomization/shop/db"),
                        1L,
                        "DependencyCycle",
                        "dependency cycle",
                        edit));

        assertThat(Diagnosis.problems(past.timelines().at(key -> true, Instant.MAX)))
                .map(Diagnosis::subject)
                .containsExactly(APP);
        for (String name : List.of("app", "shop/db", "kustomization/db")) {
            Diagnosis found = Why.of(past.timelines(), EventFilter.ALL, name).diagnosis();
            assertThat(found.cause()).isEqualTo(edit);
            assertThat(found.next())
                    .map(NextSteps.Step::command)
                    .containsExactly("kubectl get kustomization/app -n shop -o yaml");
        }
    }

    private List<UnitState> at(Instant time) throws IOException {
        return past.timelines().at(key -> true, time).units();
    }
}
