package io.millrace.audit.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.audit.EventFilter;
import io.millrace.events.Commit;
import io.millrace.events.RevisionChanged;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Deployment frequency, commit-to-ready time, change failure rate and time to restore, for each unit and for all. */
public final class DoraReport {
    /** A time is null where there was nothing to measure. */
    public record Row(
            String subject,
            int deployments,
            double perDay,
            @Nullable Long commitToReadyMillis,
            @Nullable Long commitToReadyP95Millis,
            int changes,
            int failedChanges,
            @Nullable Double failurePercent,
            int incidents,
            int unresolved,
            @Nullable Long restoreMillis) {}

    private static final class Totals {
        int deployments;
        int changes;
        int failed;
        int incidents;
        int restored;
        final LongStream.Builder toReady = LongStream.builder();
        final LongStream.Builder toRestore = LongStream.builder();
    }

    /** A change that became ready, and whose events name no commit. */
    private record Undated(SubjectKey unit, Instant started, Instant ready) {}

    private final EventFilter filter;
    private final Map<SubjectKey, Rollout> rollouts = new HashMap<>();
    private final Map<SubjectKey, Instant> failingSince = new HashMap<>();
    private final Map<List<String>, List<Undated>> undated = new HashMap<>();
    private final Map<SubjectKey, Totals> units = new HashMap<>();
    private final Totals all = new Totals();

    private DoraReport(EventFilter filter) {
        this.filter = filter;
    }

    public static List<Row> of(Timelines timelines, EventFilter filter) throws IOException {
        DoraReport report = new DoraReport(filter);
        timelines.scan(Timelines.Scope.of(filter::covers, filter.since(), filter.until()), report::visit);
        report.rollouts.forEach(report::count);
        report.date(timelines);
        Timelines.Extent extent = timelines.extent();
        Instant from = Collections.max(List.of(filter.since(), requireNonNullElse(extent.first(), Instant.EPOCH)));
        Instant to = Collections.min(List.of(filter.until(), requireNonNullElse(extent.last(), Instant.EPOCH)));
        double days = Math.max(1, Duration.between(from, to).toSeconds() / 86_400.0);
        return Stream.concat(
                        report.units.entrySet().stream()
                                .map(unit -> row(unit.getKey().toString(), unit.getValue(), days))
                                .sorted(Comparator.comparing(Row::subject)),
                        Stream.of(row("all", report.all, days)))
                .toList();
    }

    /** An incident lasts from a failure until the unit is ready again, and belongs to the time at which it began. */
    private boolean visit(Event event, SubjectFold fold) {
        SubjectKey unit = event.key();
        fold.rollout().ifPresent(rollout -> {
            Rollout before = rollouts.put(unit, rollout);
            if (before != null && !before.equals(rollout)) {
                count(unit, before);
            }
        });
        Instant failing = fold.unit().map(known -> known.failingSince).orElse(null);
        Instant since = failing == null ? failingSince.remove(unit) : failingSince.putIfAbsent(unit, failing);
        if (failing != null && since == null) {
            totals(unit, failing, totals -> totals.incidents++);
        } else if (failing == null && since != null) {
            totals(unit, since, totals -> {
                totals.restored++;
                if (fold.unit().isPresent()) {
                    totals.toRestore.add(requireNonNull(Rollout.millis(since, event.time())));
                }
            });
        }
        return event.topic() != Topic.REVISIONS;
    }

    private void count(SubjectKey unit, Rollout rollout) {
        Instant started = rollout.started;
        if (started == null
                || rollout.deletion
                || (rollout.changes == 0 && !(rollout.failed && (rollout.applied == null || rollout.ready == null)))) {
            return;
        }
        totals(unit, started, totals -> {
            totals.changes++;
            totals.deployments += rollout.changes > 0 ? 1 : 0;
            totals.failed += rollout.failed ? 1 : 0;
        });
        // A unit's first revision may have been committed long before the unit was made.
        Instant ready = rollout.ready;
        if (ready == null || rollout.previous == null || rollout.changes == 0) {
            return;
        }
        if (!rollout.cause.getCommits().isEmpty()) {
            readyAfter(unit, started, rollout.cause.getCommits().get(0).getTime(), ready);
        } else if (rollout.mayHoldMore()) {
            undated.computeIfAbsent(List.of(rollout.source, rollout.revision), unused -> new ArrayList<>())
                    .add(new Undated(unit, started, ready));
        }
    }

    /** Such a change runs from its revision's newest commit, or else from its fetch. */
    private void date(Timelines timelines) throws IOException {
        Set<String> sources = undated.keySet().stream().map(key -> key.get(0)).collect(Collectors.toSet());
        if (sources.isEmpty()) {
            return;
        }
        timelines.scan(
                Timelines.Scope.of(key -> sources.contains(key.toString()), Instant.MIN, filter.until()),
                (event, fold) -> {
                    if (event.payload() instanceof RevisionChanged fetched) {
                        Instant from = fetched.getCommits().stream()
                                .findFirst()
                                .map(Commit::getTime)
                                .orElse(fetched.getSeenAt());
                        requireNonNullElse(
                                        undated.remove(List.of(fold.subject(), fetched.getRevision())),
                                        List.<Undated>of())
                                .forEach(change -> readyAfter(change.unit(), change.started(), from, change.ready()));
                    }
                    return true;
                });
    }

    private void readyAfter(SubjectKey unit, Instant started, Instant from, Instant ready) {
        totals(unit, started, totals -> totals.toReady.add(requireNonNull(Rollout.millis(from, ready))));
    }

    private void totals(SubjectKey unit, Instant time, Consumer<Totals> add) {
        if (filter.covers(time) && filter.covers(unit)) {
            add.accept(units.computeIfAbsent(unit, unused -> new Totals()));
            add.accept(all);
        }
    }

    private static Row row(String subject, Totals totals, double days) {
        long[] toReady = totals.toReady.build().sorted().toArray();
        return new Row(
                subject,
                totals.deployments,
                rounded(totals.deployments / days),
                rank(toReady, 0.5),
                rank(toReady, 0.95),
                totals.changes,
                totals.failed,
                totals.changes == 0 ? null : rounded(100.0 * totals.failed / totals.changes),
                totals.incidents,
                totals.incidents - totals.restored,
                rank(totals.toRestore.build().sorted().toArray(), 0.5));
    }

    /** By nearest rank. */
    private static @Nullable Long rank(long[] sorted, double share) {
        return sorted.length == 0 ? null : sorted[(int) Math.ceil(share * sorted.length) - 1];
    }

    private static double rounded(double value) {
        return Math.round(value * 100) / 100.0;
    }
}
