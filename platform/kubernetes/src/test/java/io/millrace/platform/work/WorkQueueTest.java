package io.millrace.platform.work;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class WorkQueueTest {
    private final List<String> runs = new CopyOnWriteArrayList<>();

    @Test
    void triggersDuringARunBecomeOneMoreRunAndOtherKeysGoOn() {
        CountDownLatch release = new CountDownLatch(1);
        try (WorkQueue<String> queue = queue((key, queued) -> {
            runs.add(key);
            if (key.equals("slow")) {
                release.await();
            }
            return Optional.empty();
        })) {
            queue.add("slow");
            await().until(() -> runs.contains("slow"));
            IntStream.range(0, 50).forEach(unused -> queue.add("slow"));
            queue.add("other");
            await().until(() -> runs.contains("other"));
            release.countDown();

            await().during(Duration.ofMillis(300)).until(() -> runs.equals(List.of("slow", "other", "slow")));
        }
    }

    @Test
    void aHandlerRunsAgainAfterItThrowsAndWhenItAsks() {
        try (WorkQueue<String> queue = queue((key, queued) -> {
            runs.add(key);
            if (runs.size() == 1) {
                throw new IOException("down");
            }
            return runs.size() == 2 ? Optional.of(Duration.ofMillis(10)) : Optional.empty();
        })) {
            queue.add("a");

            await().during(Duration.ofMillis(300)).until(() -> runs.size() == 3);
        }
    }

    @Test
    void cancellingInterruptsTheRunAndEndsItsRetries() {
        try (WorkQueue<String> queue = queue((key, queued) -> {
            runs.add("started");
            try {
                new CountDownLatch(1).await();
            } finally {
                runs.add("ended");
            }
            return Optional.empty();
        })) {
            queue.add("a");
            await().until(() -> !runs.isEmpty());
            queue.cancel("a"::equals);

            await().during(Duration.ofMillis(600)).until(() -> runs.equals(List.of("started", "ended")));
        }
    }

    @Test
    void aKeyNeverRunsTwiceAtOnceAndNoLastTriggerIsLost() {
        Set<String> running = ConcurrentHashMap.newKeySet();
        Map<String, Integer> asked = new ConcurrentHashMap<>();
        Map<String, Integer> seen = new ConcurrentHashMap<>();
        try (WorkQueue<String> queue = queue((key, queued) -> {
            if (!running.add(key)) {
                runs.add("overlap on " + key);
            }
            seen.put(key, asked.get(key));
            running.remove(key);
            return Optional.empty();
        })) {
            new Random(1).ints(50_000, 0, 5).mapToObj(Integer::toString).forEach(key -> {
                asked.merge(key, 1, Integer::sum);
                queue.add(key);
            });

            await().until(() -> seen.equals(asked));
            assertThat(runs).isEmpty();
        }
    }

    @Test
    void aSilentClusterHoldsUpNeitherTheHomeClusterNorAnother() {
        CountDownLatch answer = new CountDownLatch(1);
        try (WorkQueue<String> queue = queue((key, queued) -> {
            runs.add(key);
            if (key.startsWith("silent")) {
                answer.await();
            }
            return Optional.empty();
        })) {
            queue.shareAmong(key -> key.substring(0, key.indexOf('/')));
            IntStream.range(0, 9).forEach(unit -> queue.add("silent/" + unit));
            List.of("quick/a", "/local").forEach(queue::add);

            await().until(() -> runs.containsAll(List.of("quick/a", "/local")) && runs.size() == 6);
            answer.countDown();
            await().until(() -> runs.size() == 11);
        }
    }

    @Test
    void aSilentClusterLeavesOthersTheirPlacesInASidePool() {
        CountDownLatch answer = new CountDownLatch(1);
        SidePool pool = new SidePool(2);
        try (WorkQueue<String> queue = queue((key, queued) -> pool.run(() -> {
            runs.add(key);
            if (key.startsWith("silent")) {
                answer.await();
            }
            return Optional.empty();
        }))) {
            pool.takesFrom(queue);
            queue.shareAmong(key -> key.substring(0, key.indexOf('/')));
            IntStream.range(0, 9).forEach(unit -> queue.add("silent/" + unit));
            await().until(() -> runs.size() == 2);
            List.of("quick/a", "/local").forEach(queue::add);

            await().until(() -> runs.containsAll(List.of("quick/a", "/local")) && runs.size() == 4);
            answer.countDown();
            await().until(() -> runs.size() == 11);
        }
    }

    private static WorkQueue<String> queue(WorkQueue.Handler<String> handler) {
        return new WorkQueue<>("test", 4, new SimpleMeterRegistry(), handler);
    }
}
