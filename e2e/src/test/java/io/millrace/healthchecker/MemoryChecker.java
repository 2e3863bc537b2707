package io.millrace.healthchecker;

import io.millrace.events.ObjectChanged;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunFinished;
import io.millrace.platform.resource.Unit;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.MemoryApi;
import io.millrace.reconciler.memory.MemoryLog;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** The real {@link Poller} and {@link WatchedWorkloads}, on a cluster and a log in memory. */
public final class MemoryChecker implements AutoCloseable {
    private final Harness harness;
    private final WatchedWorkloads workloads;
    private final Poller poller;
    private int offset;

    /** It reads the log from the start, as after a crash that came before a commit. */
    public MemoryChecker(Harness harness, Function<SubjectKey, Optional<Unit>> units) {
        this.harness = harness;
        this.workloads =
                new WatchedWorkloads(new MemoryApi(harness.cluster, request -> {}).identities(), harness.clock);
        this.poller = new Poller(units, workloads, new Log(), harness.clock);
    }

    /** Reads up to so many further events. */
    public void read(int count) {
        List<Event> events = harness.log.events();
        for (int left = count; left > 0 && offset < events.size(); left--) {
            Event event = events.get(offset++);
            if (event.payload() instanceof ObjectChanged
                    || event.payload() instanceof RunFinished
                    || event.payload() instanceof ReadinessChanged) {
                poller.record(event);
            }
        }
    }

    public void turn(SubjectKey unit) {
        try {
            poller.handle(unit, Duration.ZERO);
        } catch (IOException | InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    @Override
    public void close() {
        workloads.close();
    }

    private final class Log implements VerdictLog {
        @Override
        public String cluster() {
            return MemoryLog.CLUSTER;
        }

        @Override
        public void requireAvailable() {}

        @Override
        public void publish(Event verdict) {
            harness.log.add(verdict);
        }
    }
}
