package io.millrace.platform.resource;

import io.fabric8.generator.annotation.Required;
import io.millrace.platform.text.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** An entry of Flux's {@code status.history}: the runs that applied one render with one result. */
public record HistoryEntry(
        @Required String digest,
        @Required String firstReconciled,
        @Required String lastReconciled,
        @Required String lastReconciledDuration,
        @Required String lastReconciledStatus,
        @Required long totalReconciliations,
        Map<String, String> metadata) {
    private static final int MAX_ENTRIES = 5;

    public HistoryEntry {
        metadata = Specs.orEmpty(metadata);
    }

    /** The history with one more run at its front. */
    public static List<HistoryEntry> add(
            List<HistoryEntry> history, UnitLedger.Attempt run, String status, Instant now) {
        String digest = run.rendered().digest();
        String time = now.truncatedTo(ChronoUnit.SECONDS).toString();
        Predicate<HistoryEntry> same =
                entry -> digest.equals(entry.digest()) && status.equals(entry.lastReconciledStatus());
        Optional<HistoryEntry> old = history.stream().filter(same).findFirst();
        Map<String, String> metadata = new TreeMap<>(Map.of(
                "revision",
                run.revision().orElse(""),
                "originRevision",
                run.rendered().origin()));
        metadata.values().removeIf(String::isEmpty);
        HistoryEntry latest = new HistoryEntry(
                digest,
                old.map(HistoryEntry::firstReconciled).orElse(time),
                time,
                Durations.format(Duration.between(run.started(), now)),
                status,
                old.map(HistoryEntry::totalReconciliations).orElse(0L) + 1,
                metadata);
        return Stream.concat(Stream.of(latest), history.stream().filter(same.negate()))
                .limit(MAX_ENTRIES)
                .toList();
    }
}
