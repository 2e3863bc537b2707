package io.millrace.ui;

import io.millrace.audit.CausalOrder;
import io.millrace.audit.History;
import io.millrace.audit.ReadAhead;
import io.millrace.audit.Replay;
import io.millrace.audit.history.Dashboard;
import io.millrace.platform.text.Texts;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** The dashboard as it is now, kept up by following the log, and as it was at any time, by a replay. */
public final class Dashboards implements AutoCloseable {
    private static final Duration RETRY = Duration.ofSeconds(2);

    /** Opens the history anew. */
    public interface Opener {
        History open() throws IOException;
    }

    /** {@code problem} says why the dashboard may be stale, and {@code omissions} what its history lacks. */
    record View(
            Dashboard dashboard,
            List<String> omissions,
            @Nullable String problem) {}

    private final Opener opener;
    private final AtomicLong version = new AtomicLong(System.currentTimeMillis());
    private final Thread follower;
    private volatile View live = new View(new Dashboard(), List.of(), "Reading the log");
    private volatile boolean closed;
    private Map.@Nullable Entry<Instant, View> past;

    public Dashboards(Opener opener) {
        this.opener = opener;
        this.follower = new Thread(this::follow, "ui-log");
        follower.setDaemon(true);
        follower.start();
    }

    /** Changes whenever the live view does. */
    long version() {
        return version.get();
    }

    View live() {
        return live;
    }

    /** One replay runs at a time, and the last is kept for the requests that follow it. */
    synchronized View at(Instant time) throws IOException {
        if (past == null || !past.getKey().equals(time)) {
            past = null;
            Dashboard dashboard = new Dashboard();
            CausalOrder ordered = new CausalOrder(event -> {
                if (!event.time().isAfter(time)) {
                    dashboard.accept(event);
                }
            });
            try (History history = opener.open()) {
                ReadAhead.read(history, ordered);
            }
            past = Map.entry(time, new View(dashboard, ordered.omissions(), null));
        }
        return past.getValue();
    }

    /** Each outage is followed by a new replay, since Kafka may come back with another log. */
    private void follow() {
        try {
            while (!closed) {
                try (History history = opener.open()) {
                    if (!(history instanceof Replay replay)) {
                        history.read(new Following(new Dashboard()));
                        return;
                    }
                    replay.read(true, new Following(new Dashboard()));
                } catch (IOException | KafkaException e) {
                    show(new View(live.dashboard(), live.omissions(), Texts.describe(e)));
                }
                Thread.sleep(RETRY.toMillis());
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private void show(View view) {
        live = view;
        version.incrementAndGet();
    }

    @Override
    public void close() {
        closed = true;
        try {
            follower.join(RETRY.toMillis());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        follower.interrupt();
    }

    /** The dashboard is shown only once it has caught up, so the page never plays old history as if it were news. */
    private final class Following extends CausalOrder {
        private final Dashboard dashboard;
        private boolean fresh = true;
        private boolean down;

        Following(Dashboard dashboard) {
            super(dashboard);
            this.dashboard = dashboard;
        }

        @Override
        public void record(ConsumerRecord<byte[], byte[]> record, @Nullable Event event) {
            super.record(record, event);
            fresh = true;
        }

        @Override
        public void caughtUp() {
            super.caughtUp();
            if (fresh && !down) {
                show(new View(dashboard, omissions(), null));
            }
            fresh = false;
        }

        @Override
        public void outage(Optional<String> reason) {
            down = true;
            show(new View(live.dashboard(), live.omissions(), reason.orElse(null)));
        }

        @Override
        public boolean goOn() {
            return !closed && !down;
        }
    }
}
