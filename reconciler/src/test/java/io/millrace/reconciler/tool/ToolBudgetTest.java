package io.millrace.reconciler.tool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.millrace.reconciler.tool.ToolBudget.Place;
import io.millrace.reconciler.tool.ToolBudget.Verdict;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

class ToolBudgetTest {
    private static final long MIB = 1 << 20;

    private final ToolBudget budget = new ToolBudget(() -> 400 * MIB);

    @Test
    void largeRunsQueueInOrderAndSmallOnesPass() {
        Place first = budget.ask(200 * MIB, true);
        Place second = budget.ask(300 * MIB, true);
        Place third = budget.ask(150 * MIB, true);

        assertThat(List.of(first, second, third)).map(Place::isAdmitted).containsExactly(true, false, false);
        assertThat(budget.ask(0, true).isAdmitted()).isTrue();
        assertThat(budget.ask(30 * MIB, false).isAdmitted()).isTrue();
        first.close();
        assertThat(List.of(second, third)).map(Place::isAdmitted).containsExactly(true, false);
    }

    @Test
    void aRunThatIsAloneMayTakeTheWholeBudgetAndNoMore() {
        Place alone = budget.ask(4_000 * MIB, true);

        assertThat(alone.isAdmitted()).isTrue();
        assertThat(alone.report(400 * MIB)).isEqualTo(Verdict.GO_ON);
        assertThat(alone.report(401 * MIB)).isEqualTo(Verdict.TOO_LARGE);
    }

    @Test
    void theRunThatIsFurthestPastItsRoomGivesWay() {
        Place expected = budget.ask(250 * MIB, true);
        Place surprise = budget.ask(0, true);
        Place small = budget.ask(0, true);
        small.report(30 * MIB);
        surprise.report(150 * MIB);

        assertThat(expected.report(240 * MIB)).isEqualTo(Verdict.GO_ON);
        assertThat(small.report(30 * MIB)).isEqualTo(Verdict.GO_ON);
        assertThat(surprise.report(150 * MIB)).isEqualTo(Verdict.START_AGAIN);
    }

    @Test
    void aRunThatWritesIsEndedLastAndOnlyPastTheMargin() {
        Place writer = budget.ask(30 * MIB, false);
        Place renderer = budget.ask(0, true);
        renderer.report(50 * MIB);

        assertThat(writer.report(380 * MIB)).isEqualTo(Verdict.GO_ON);
        assertThat(renderer.report(50 * MIB)).isEqualTo(Verdict.START_AGAIN);
        assertThat(writer.report(440 * MIB)).isEqualTo(Verdict.GO_ON);
        assertThat(writer.report(460 * MIB)).isEqualTo(Verdict.TOO_LARGE);
    }

    @Test
    void theBudgetIsWhatTheContainerHasLeft() {
        assertThat(ToolBudget.left(1_000 * MIB, 300 * MIB)).isEqualTo(600 * MIB);
        assertThat(ToolBudget.left(4_000 * MIB, 300 * MIB)).isEqualTo(3_300 * MIB);
        assertThat(ToolBudget.left(1_000 * MIB, 850 * MIB)).isEqualTo(200 * MIB);
    }

    @Test
    void aRunThatGaveWayStartsAgain() throws Exception {
        Place other = budget.ask(0, false);
        other.report(250 * MIB);
        AtomicInteger starts = new AtomicInteger();

        Tool.Result result = new ToolQueue(budget).run("helm", 0, true, (softLimit, watcher) -> {
            starts.incrementAndGet();
            try (other) {
                watcher.holds(200 * MIB);
            }
            return new Tool.Result(0, new byte[0], "", 0);
        });

        assertThat(result.exitCode()).isZero();
        assertThat(starts).hasValue(2);
    }

    @Test
    void aRunIsRefusedOnlyIfItCannotFitOnceTheHeapHasShrunk() throws Exception {
        AtomicLong capacity = new AtomicLong(200 * MIB);
        ToolQueue queue = new ToolQueue(new ToolBudget(capacity::get, () -> capacity.set(400 * MIB)));

        assertThat(queue.run("kustomize", 0, true, holding(300 * MIB)).exitCode())
                .isZero();
        assertThatThrownBy(() -> queue.run("kustomize", 0, true, holding(500 * MIB)))
                .hasMessageContaining("needs more memory")
                .hasMessageContaining("300 MiB");
    }

    private static ToolQueue.Attempt holding(long bytes) {
        return (softLimit, watcher) -> {
            watcher.holds(bytes);
            return new Tool.Result(0, new byte[0], "", bytes);
        };
    }
}
