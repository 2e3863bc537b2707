package io.millrace.audit.history;

import io.millrace.schemas.Event;
import java.util.List;
import java.util.TreeSet;

/** The first of some writes, and how many there are. */
public final class Writes {
    private static final int KEPT = 200;

    private final TreeSet<Entry> first = new TreeSet<>(Entry.BY_TIME);
    private int count;

    void add(Event write) {
        count++;
        first.add(Entry.of(write));
        if (first.size() > KEPT) {
            first.pollLast();
        }
    }

    public List<Entry> first() {
        return List.copyOf(first);
    }

    public int count() {
        return count;
    }
}
