package io.millrace.platform.log;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Lets records gather while they keep trickling in, since a fetch costs a consumer and the broker far more than a
 * record does. A short burst is not delayed, and neither is a consumer that is behind.
 */
public final class FetchThrottle implements ConsumerInterceptor<byte[], byte[]> {
    static final int FREE_FETCHES = 80;
    static final String PAUSE_MS = "millrace.fetch.pause.ms";

    /** For a consumer that is on a change's way to being ready. */
    public static final Duration BRIEF = Duration.ofMillis(50);

    private static final int WORTH_A_FETCH = 100;

    /** When the fetches so far would have ended, at one for each pause. */
    private long paidUntil = System.nanoTime();

    private long pauseNanos;

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
        LockSupport.parkNanos(pause(records.count(), System.nanoTime()));
        return records;
    }

    long pause(int records, long now) {
        if (records == 0 || records >= WORTH_A_FETCH) {
            return 0;
        }
        paidUntil = now + Math.min(Math.max(0, paidUntil - now), FREE_FETCHES * pauseNanos) + pauseNanos;
        return Math.max(0, paidUntil - now - FREE_FETCHES * pauseNanos);
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void configure(Map<String, ?> settings) {
        pauseNanos = Duration.ofMillis(Long.parseLong(String.valueOf(settings.get(PAUSE_MS))))
                .toNanos();
    }

    @Override
    public void close() {}
}
