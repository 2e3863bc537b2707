package io.millrace.audit;

import static java.util.Objects.requireNonNull;

import io.millrace.schemas.Event;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Takes records merged by time, and emits each event once and after its cause. The two orders differ where a service
 * repeated itself, or where two clocks disagree.
 */
public class CausalOrder implements Replay.Sink {
    /** How far to look ahead for a cause. Beyond that it counts as lost. */
    private static final Duration MAX_SKEW = Duration.ofMinutes(1);

    private static final int MAX_HELD = 2_000;

    private final Consumer<Event> listener;
    private final RecentIds emitted = new RecentIds();
    private final Map<String, Event> held = new LinkedHashMap<>();
    private final List<Gap> gaps = new ArrayList<>();
    private long unreadable;

    public CausalOrder(Consumer<Event> listener) {
        this.listener = listener;
    }

    @Override
    public void record(ConsumerRecord<byte[], byte[]> record, @Nullable Event event) {
        if (event == null) {
            unreadable++;
        } else {
            accept(event);
        }
    }

    @Override
    public void accept(Event event) {
        if (held.isEmpty() && !lacksCause(event)) {
            if (emitted.add(event.id())) {
                listener.accept(event);
            }
        } else if (!emitted.contains(event.id())) {
            held.putIfAbsent(event.id(), event);
            release(first -> !lacksCause(root(first))
                    || held.size() > MAX_HELD
                    || first.time().plus(MAX_SKEW).isBefore(event.time()));
        }
    }

    @Override
    public void gap(Gap gap) {
        gaps.add(gap);
    }

    @Override
    public void caughtUp() {
        release(first -> true);
    }

    /** What the history lacks, in words. */
    public List<String> omissions() {
        return Gap.omissions(gaps, unreadable);
    }

    private boolean lacksCause(Event event) {
        return event.causedBy() != null && !emitted.contains(event.causedBy());
    }

    /** The earliest held event in the chain of causes. The bound ends a chain that is a loop. */
    private Event root(Event event) {
        Event root = event;
        for (int steps = 0; steps < 8 && held.containsKey(root.causedBy()); steps++) {
            root = requireNonNull(held.get(root.causedBy()));
        }
        return root;
    }

    private void release(Predicate<Event> due) {
        while (!held.isEmpty()) {
            Event first = held.values().iterator().next();
            if (!due.test(first)) {
                return;
            }
            emit(first);
        }
    }

    /** A cause is emitted early together with what comes before it in its own topic. */
    private void emit(Event event) {
        if (held.remove(event.id()) == null) {
            return;
        }
        Event cause = held.get(event.causedBy());
        if (cause != null) {
            held.values().stream()
                    .takeWhile(other -> !other.id().equals(cause.id()))
                    .filter(other ->
                            other.topic() == cause.topic() && other.key().equals(cause.key()))
                    .toList()
                    .forEach(this::emit);
            emit(cause);
        }
        emitted.add(event.id());
        listener.accept(event);
    }
}
