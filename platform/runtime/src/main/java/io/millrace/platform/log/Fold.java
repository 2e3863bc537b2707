package io.millrace.platform.log;

import io.millrace.schemas.Event;
import org.apache.kafka.streams.state.KeyValueStore;

/** Folds one partition's events into its changelogged store. All calls come from one thread. */
public interface Fold {

    /** Called when this instance gains the partition, with the store restored. */
    void open(KeyValueStore<String, String> store);

    void accept(KeyValueStore<String, String> store, Event event);

    /** Called every few minutes, to drop what has expired. */
    default void sweep(KeyValueStore<String, String> store) {}
}
