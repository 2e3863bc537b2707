package io.millrace.platform.work;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SharesTest {
    private final Shares<String> shares = new Shares<>(8);
    private long now;
    private int count;

    @Test
    void oneClusterAloneHasAllTheWorkersAndNoMore() {
        for (String cluster : List.of(Shares.HOME, "far")) {
            add(cluster, 9);
            List<Shares.Turn<String>> turns = admitAll();
            assertThat(turns).hasSize(8);
            assertThat(later()).isEmpty();
            turns.forEach(shares::leave);
            assertThat(admitAll()).hasSize(1).allSatisfy(shares::leave);
        }
    }

    @Test
    void localWorkStartsAtOnceAndSoonHasAllTheWorkers() {
        add("silent", 50);
        admitAll();
        add(Shares.HOME, 50);

        assertThat(admitAll()).hasSize(2).allMatch(turn -> turn.cluster.equals(Shares.HOME));
        assertThat(later()).hasSize(6).allMatch(turn -> turn.cluster.equals(Shares.HOME));
    }

    @Test
    void aQuickClusterGetsThroughItsWorkBesideNineSilentOnes() {
        for (int silent = 0; silent < 9; silent++) {
            add("silent-" + silent, 50);
            later();
        }
        add("quick", 20);
        for (int done = 0; done < 20; done++) {
            assertThat(later())
                    .hasSize(1)
                    .allMatch(turn -> turn.cluster.equals("quick"))
                    .allSatisfy(shares::leave);
        }
    }

    @Test
    void remoteTurnsAreBoundedAndLeaveTheHomeClusterItsWorkers() {
        IntStream.range(0, 100).forEach(silent -> add("silent-" + silent, 5));

        assertThat(IntStream.range(0, 20).map(second -> later().size()).sum()).isEqualTo(32);
        add(Shares.HOME, 50);
        assertThat(admitAll()).hasSize(8);
    }

    @Test
    void aFreeWorkerGoesToTheClusterThatHasFewest() {
        add(Shares.HOME, 50);
        List<Shares.Turn<String>> local = admitAll();
        add("far", 50);
        local.subList(0, 4).forEach(shares::leave);

        assertThat(admitAll()).hasSize(4).allMatch(turn -> turn.cluster.equals("far"));
    }

    @Test
    void workThatMovesToAnotherClusterWaitsOnlyThere() {
        add("silent", 8);
        admitAll();
        shares.add("moved", "silent");
        shares.add("moved", Shares.HOME);

        assertThat(admitAll()).extracting(turn -> turn.work).containsExactly("moved");
        assertThat(shares.waiting()).isZero();
    }

    private void add(String cluster, int units) {
        IntStream.range(0, units).forEach(unused -> shares.add("unit-" + count++, cluster));
    }

    private List<Shares.Turn<String>> later() {
        now += Shares.PATIENCE.toNanos();
        return admitAll();
    }

    private List<Shares.Turn<String>> admitAll() {
        return Stream.generate(() -> shares.admit(now))
                .takeWhile(Optional::isPresent)
                .map(Optional::orElseThrow)
                .toList();
    }
}
