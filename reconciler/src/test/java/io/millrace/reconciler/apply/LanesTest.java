package io.millrace.reconciler.apply;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LanesTest {
    private static final List<Integer> ITEMS = IntStream.range(0, 100).boxed().toList();
    private final Lanes lanes = new Lanes(Executors.newCachedThreadPool());

    @AfterEach
    void stop() {
        lanes.threads().shutdownNow();
    }

    @Test
    void eightRequestsAreUnderWayAtOnceAndTheirValuesKeepTheirOrder() throws Exception {
        CountDownLatch together = new CountDownLatch(8);
        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        assertThat(lanes.all(ITEMS, item -> {
                    threads.add(Thread.currentThread());
                    together.countDown();
                    return together.await(1, TimeUnit.MINUTES) ? item : -1;
                }))
                .isEqualTo(ITEMS);
        assertThat(threads).hasSize(8);
    }

    @ParameterizedTest
    @CsvSource({"403, 100", "503, 11"})
    void onlyARefusalThatConcernsOneItemLetsTheOthersBegin(int status, int begun) throws Exception {
        assertThat(Lanes.ONE.each(
                        ITEMS,
                        item -> {
                            if (item == 10) {
                                throw new ApiException(status, "no");
                            }
                            return item;
                        },
                        refusal -> !refusal.passing()))
                .hasSize(begun);
    }

    @Test
    void aBatchHoldsOneKindAndAtMost32() {
        List<ObjectId> ids = ITEMS.stream()
                .map(at -> ObjectId.of("v1", at < 3 ? "ServiceAccount" : "Pod", "apps", "n" + at))
                .toList();
        assertThat(Lanes.batches(ids, id -> id)).map(List::size).containsExactly(3, 32, 32, 32, 1);
    }
}
