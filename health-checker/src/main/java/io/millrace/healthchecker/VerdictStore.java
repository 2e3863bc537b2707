package io.millrace.healthchecker;

import io.millrace.events.ObjectChanged;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.platform.log.Fold;
import io.millrace.platform.log.StoredEvent;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.util.function.Consumer;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;

/** Keeps each unit's last finished run and last verdict in the store, and tells the poller of them. */
final class VerdictStore implements Fold {
    /** Part of the changelog topic's name. */
    static final String STORE = "assessments";

    private static final String FINISHED = "finished|";
    private static final String VERDICT = "verdict|";

    private final Poller poller;
    private final Consumer<SubjectKey> wake;

    VerdictStore(Poller poller, Consumer<SubjectKey> wake) {
        this.poller = poller;
        this.wake = wake;
    }

    @Override
    public void open(KeyValueStore<String, String> store) {
        try (KeyValueIterator<String, String> entries = store.all()) {
            entries.forEachRemaining(entry -> StoredEvent.read(entry.value).ifPresent(poller::record));
        }
    }

    @Override
    public void accept(KeyValueStore<String, String> store, Event event) {
        if (event.payload() instanceof RunFinished || event.payload() instanceof ReadinessChanged) {
            store.put((event.topic() == Topic.APPLIES ? FINISHED : VERDICT) + event.key(), StoredEvent.write(event));
            poller.record(event);
            wake.accept(event.key());
        } else if (event.payload() instanceof ObjectChanged) {
            poller.record(event);
        } else if (event.payload() instanceof UnitChanged changed && changed.getChange() == UnitChange.DELETED) {
            store.delete(FINISHED + event.key());
            store.delete(VERDICT + event.key());
            wake.accept(event.key());
        }
    }
}
