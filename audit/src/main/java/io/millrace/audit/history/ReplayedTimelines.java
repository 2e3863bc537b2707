package io.millrace.audit.history;

import io.millrace.audit.Gap;
import io.millrace.audit.History;
import io.millrace.audit.ReadAhead;
import io.millrace.audit.Replay;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Reads the whole history for each scan, and keeps nothing. */
public final class ReplayedTimelines implements Timelines {
    private final History history;
    private Coverage coverage = new Coverage();

    /** It closes the history. */
    public ReplayedTimelines(History history) {
        this.history = history;
    }

    @Override
    public List<SubjectFold> scan(Scope scope, Visitor visitor) throws IOException {
        Map<SubjectKey, SubjectFold> folds = new HashMap<>();
        Set<SubjectKey> done = new HashSet<>();
        coverage = new Coverage();
        ReadAhead.read(history, new Replay.Sink() {
            @Override
            public void record(ConsumerRecord<byte[], byte[]> record, @Nullable Event event) {
                coverage.add(event);
                Replay.Sink.super.record(record, event);
            }

            @Override
            public void accept(Event event) {
                SubjectKey key = event.key();
                if (done.contains(key)) {
                    return;
                }
                if (!(folds.containsKey(key) || scope.subjects().test(key))
                        || !scope.offer(event, folds.computeIfAbsent(key, SubjectFold::new), visitor)) {
                    done.add(key);
                }
            }

            @Override
            public void gap(Gap gap) {
                coverage.add(gap);
            }
        });
        return List.copyOf(folds.values());
    }

    @Override
    public Extent extent() {
        return coverage.extent();
    }

    @Override
    public void close() throws IOException {
        history.close();
    }
}
