package io.millrace.audit.history;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.audit.EventFilter;
import io.millrace.audit.Past;
import io.millrace.events.ChangeDecided;
import io.millrace.events.Decision;
import io.millrace.events.Readiness;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class DecidedTest {
    private static final String APP = "Kustomization/shop/app";

    private final Past past =
            new Past().push("a").release("app", null, "1", Readiness.READY).push("b");

    @Test
    void aHeldUnitKeepsItsHealthAndSaysWhatWouldLetItGoOn() throws IOException {
        decide(Decision.HELD, "ApprovalNeeded", "b", null);
        Diagnosis held = why();
        assertThat(held.health()).isEqualTo(UnitHealth.READY);
        assertThat(held.hold().gates()).containsExactly("Gate/shop/prod");
        assertThat(held.next())
                .map(NextSteps.Step::command)
                .containsExactly("millrace approve kustomization app -n shop");
        assertThat(problems()).containsExactly(APP);
        assertThat(new Trace(past.timelines(), EventFilter.ALL, List.of("bbbb")).rows())
                .map(row -> row.state() + ": " + row.message())
                .containsExactly("waiting: Gate/shop/prod says so");
        decide(Decision.HELD, "WindowClosed", "b", null);
        assertThat(problems()).as("time alone ends that").isEmpty();
        decide(Decision.RELEASED, "", "", null);
        assertThat(why().hold()).isNull();
    }

    @Test
    void approversAreNamedForTheChangeThatTheyApprovedAndForNoOther() throws IOException {
        decide(Decision.HELD, "ApprovalNeeded", "b", null);
        decide(Decision.APPROVED, "", "b", "eve");
        past.push("c");
        decide(Decision.HELD, "ApprovalNeeded", "c", null);
        decide(Decision.APPROVED, "", "c", "ada");
        decide(Decision.APPROVED, "", "c", "bob");
        decide(Decision.RELEASED, "", "c", null);
        past.release("app", "1", "2", Readiness.READY);
        assertThat(why().decisions()).map(Decided::person).containsExactly("ada", "bob");
        past.push("d").release("app", "2", "3", Readiness.READY);
        assertThat(why().decisions()).isEmpty();
        assertThat(Blame.of(past.timelines(), EventFilter.ALL, "Deployment/shop/web"))
                .map(Blame.Row::by)
                .containsExactly(
                        "first applied at aaaaaaa Change a (Ada)",
                        "ccccccc Change c (Ada), or one of 1 before it; approved by ada: Why not; approved by bob: Why not",
                        "ddddddd Change d (Ada)");
        assertThat(Blame.of(past.timelines(), EventFilter.ALL, APP))
                .map(row -> row.action() + " " + row.by())
                .contains("held Gate/shop/prod", "approved eve: Why not");
    }

    @Test
    void aRollbackStandsUntilTheUnitIsUnpinned() throws IOException {
        past.release("app", "1", "2", Readiness.FAILED);
        Instant before = past.now();
        decide(Decision.ROLLED_BACK, "Pinned", "", "ada");
        assertThat(why().next()).map(NextSteps.Step::command).contains("millrace unpin kustomization app -n shop");
        assertThat(new Board(past.timelines(), past.now())
                        .subject(SubjectKey.parse(APP))
                        .entries()
                        .get(0)
                        .summary())
                .isEqualTo("rolled back to v1 by ada: Why not");
        decide(Decision.UNPINNED, "", "", null);
        assertThat(why().hold()).isNull();
        assertThat(Decided.in(past.timelines(), EventFilter.ALL))
                .map(Decided::summary)
                .containsExactly("rolled back by ada: Why not", "unpinned");
        assertThat(Decided.in(past.timelines(), EventFilter.ALL.upTo(before))).isEmpty();
        assertThat(Decided.in(past.timelines(), new EventFilter(List.of("other"), List.of(), Instant.MIN, Instant.MAX)))
                .isEmpty();
    }

    private void decide(Decision decision, String reason, String change, String person) {
        past.add(
                "Kustomization",
                "app",
                new ChangeDecided(
                        decision,
                        change,
                        "v1",
                        List.of("Gate/shop/prod"),
                        person,
                        true,
                        person == null ? null : "Why not",
                        reason,
                        "Gate/shop/prod says so\nthe plan",
                        null));
    }

    private Diagnosis why() throws IOException {
        return Why.of(past.timelines(), EventFilter.ALL, "app").diagnosis();
    }

    private Stream<String> problems() throws IOException {
        return new Board(past.timelines(), past.now())
                .overview().problems().stream().map(Diagnosis::subject);
    }
}
