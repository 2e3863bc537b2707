package io.millrace.audit.history;

import io.millrace.audit.Gap;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What has been read of a history. */
public final class Coverage {
    private Map<String, Gap> gaps = new TreeMap<>();
    private @Nullable Instant first;
    private @Nullable Instant last;
    private String cluster = "";
    private long unreadable;

    /** Null stands for a record that cannot be read. */
    public void add(@Nullable Event event) {
        if (event == null) {
            unreadable++;
            return;
        }
        first = first == null || event.time().isBefore(first) ? event.time() : first;
        if (last == null || event.time().isAfter(last)) {
            last = event.time();
            cluster = event.cluster();
        }
    }

    /** A gap at the end of a partition is found again with each read. */
    public void add(Gap gap) {
        gaps.put(gap.topic() + " " + gap.partition() + " " + gap.from(), gap);
    }

    public Timelines.Extent extent() {
        return new Timelines.Extent(first, last, cluster, Gap.omissions(gaps.values(), unreadable));
    }
}
