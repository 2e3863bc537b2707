package io.millrace.audit;

import io.millrace.schemas.Event;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** Reads a history on a thread of its own, so that fetching and decoding go on while the sink works. */
public final class ReadAhead implements Replay.Sink {
    private static final int BATCH = 256;

    private final Replay.Sink sink;
    private final BlockingQueue<List<Runnable>> batches = new ArrayBlockingQueue<>(4);
    private List<Runnable> batch = new ArrayList<>();
    private volatile boolean wanted = true;

    private ReadAhead(Replay.Sink sink) {
        this.sink = sink;
    }

    /** Does what {@link History#read} does. The sink is called on this thread. */
    public static void read(History history, Replay.Sink sink) throws IOException {
        ReadAhead ahead = new ReadAhead(sink);
        FutureTask<Boolean> reading = new FutureTask<>(() -> {
            try {
                history.read(ahead);
                return ahead.wanted;
            } finally {
                ahead.pass();
                ahead.batches.put(List.of());
            }
        });
        Thread thread = new Thread(reading, "replay");
        thread.setDaemon(true);
        thread.start();
        try {
            for (List<Runnable> calls = ahead.batches.take(); !calls.isEmpty(); calls = ahead.batches.take()) {
                calls.forEach(Runnable::run);
                ahead.wanted = sink.goOn();
            }
            reading.get();
        } catch (ExecutionException e) {
            throw new IOException(e.getCause());
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IOException("the replay was interrupted");
        } finally {
            ahead.wanted = false;
            reading.cancel(true);
        }
    }

    @Override
    public void accept(Event event) {
        add(() -> sink.accept(event));
    }

    @Override
    public void record(ConsumerRecord<byte[], byte[]> record, @Nullable Event event) {
        add(() -> sink.record(record, event));
    }

    @Override
    public void gap(Gap gap) {
        add(() -> sink.gap(gap));
    }

    /** Nothing has been passed on yet, so the sink is idle. */
    @Override
    public long resumeAt(TopicPartition partition, long begin, long end) {
        return sink.resumeAt(partition, begin, end);
    }

    @Override
    public void caughtUp() {
        add(sink::caughtUp);
    }

    @Override
    public boolean goOn() {
        return wanted;
    }

    private void add(Runnable call) {
        batch.add(call);
        if (batch.size() == BATCH) {
            pass();
        }
    }

    private void pass() {
        try {
            if (!batch.isEmpty() && wanted) {
                batches.put(batch);
            }
            batch = new ArrayList<>(BATCH);
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }
}
