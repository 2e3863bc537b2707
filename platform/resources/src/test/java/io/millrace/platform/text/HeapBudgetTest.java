package io.millrace.platform.text;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;

class HeapBudgetTest {
    private static final long MIB = 1 << 20;

    private final HeapBudget budget = new HeapBudget(100 * MIB);

    @Test
    void workThatIsAloneAlwaysFitsAndLeavesRoomForSmallWork() {
        try (HeapBudget.Share large = budget.open(() -> true);
                HeapBudget.Share other = budget.open(() -> true)) {
            large.reserve(1_000 * MIB);
            other.reserve(20 * MIB);

            assertThatThrownBy(() -> other.reserve(30 * MIB)).isInstanceOf(HeapBudget.NoRoom.class);
            large.close();
            other.reserve(1_000 * MIB);
        }
    }

    @Test
    void workThatMayNotStopOverdrawsAndTheSmallestStillGoesOn() {
        try (HeapBudget.Share first = budget.open(() -> true);
                HeapBudget.Share writing = budget.open(() -> false);
                HeapBudget.Share small = budget.open(() -> true)) {
            first.reserve(70 * MIB);
            writing.reserve(70 * MIB);
            small.reserve(HeapBudget.FREE_BYTES);

            assertThatThrownBy(() -> HeapBudget.draw(10 * MIB)).isInstanceOf(HeapBudget.NoRoom.class);
        }
    }
}
