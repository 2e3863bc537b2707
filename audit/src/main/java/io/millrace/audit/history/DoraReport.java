package io.millrace.audit.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.audit.EventFilter;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import io.millrace.schemas.Topic;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Deployment frequency, commit-to-ready time, change failure rate and time to restore, for each unit and for all. */
public final class DoraReport implements Query<DoraReport.Row> {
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

    private final EventFilter filter;
    private final SubjectStates subjects = new SubjectStates();
    private final RolloutTracker rollouts = new RolloutTracker(this::count);
    private final Map<SubjectKey, Instant> failingSince = new HashMap<>();
    private final Map<SubjectKey, Totals> units = new HashMap<>();
    private final Totals all = new Totals();
    private @Nullable Instant first;
    private Instant last = Instant.EPOCH;

    public DoraReport(EventFilter filter) {
        this.filter = filter;
    }

    @Override
    public void accept(Event event) {
        last = event.time();
        if (last.isAfter(filter.until())) {
            return;
        }
        first = requireNonNullElse(first, event.time());
        rollouts.accept(event);
        if (event.topic() == Topic.APPLIES || event.topic() == Topic.READINESS) {
            subjects.accept(event);
            follow(event.key(), event.time());
        }
    }

    @Override
    public List<Row> answer() {
        rollouts.current().forEach(this::count);
        Instant from = Collections.max(List.of(filter.since(), requireNonNullElse(first, last)));
        double days = Math.max(
                1,
                Duration.between(from, Collections.min(List.of(filter.until(), last)))
                                .toSeconds()
                        / 86_400.0);
        return Stream.concat(
                        units.entrySet().stream()
                                .map(unit -> row(unit.getKey().toString(), unit.getValue(), days))
                                .sorted(Comparator.comparing(Row::subject)),
                        Stream.of(row("all", all, days)))
                .toList();
    }

    /** An incident lasts from a failure until the unit is ready again, and belongs to the time at which it began. */
    private void follow(SubjectKey unit, Instant time) {
        UnitHealth health = subjects.health(unit).orElse(null);
        if (health != null && health.isFailure() && failingSince.putIfAbsent(unit, time) == null) {
            totals(unit, time, totals -> totals.incidents++);
        } else if (health == null || health == UnitHealth.READY) {
            Instant since = failingSince.remove(unit);
            if (since != null) {
                totals(unit, since, totals -> {
                    totals.restored++;
                    if (health != null) {
                        totals.toRestore.add(requireNonNull(Rollout.millis(since, time)));
                    }
                });
            }
        }
    }

    private void count(Rollout rollout) {
        if (rollout.changes == 0 && !rollout.runFailed) {
            return;
        }
        // A unit's first revision may have been committed long before the unit was made.
        Long toReady = rollout.fetched == null || rollout.previous == null || rollout.changes == 0
                ? null
                : Rollout.millis(
                        requireNonNullElse(rollout.fetched.committed(), rollout.fetched.seen()), rollout.ready);
        totals(rollout.unit, rollout.started, totals -> {
            totals.changes++;
            totals.deployments += rollout.changes > 0 ? 1 : 0;
            totals.failed += rollout.runFailed || rollout.unhealthy ? 1 : 0;
            if (toReady != null) {
                totals.toReady.add(toReady);
            }
        });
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
