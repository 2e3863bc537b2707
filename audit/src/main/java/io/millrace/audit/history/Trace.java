package io.millrace.audit.history;

import static java.util.Objects.requireNonNull;

import io.millrace.audit.EventFilter;
import io.millrace.audit.PlainJson;
import io.millrace.audit.Summaries;
import io.millrace.events.Commit;
import io.millrace.events.ObjectChanged;
import io.millrace.events.RevisionChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.schemas.Causes;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Where a commit went, through however many units, and how long each stage took. A unit that skipped its revision got it with a later one. */
public final class Trace {
    private static final int MIN_PREFIX = 4;

    /** More than the clocks of two services differ by. */
    private static final Duration SKEW = Duration.ofMinutes(1);

    /** One source's first sight of the commit. {@code carriers} are the revisions that hold it. */
    private record FirstFetch(
            String source,
            RevisionChanged fetched,
            @Nullable Commit commit,
            Set<String> carriers) {
        @Nullable
        Instant committed() {
            return commit == null ? null : commit.getTime();
        }
    }

    private final EventFilter filter;
    private final List<String> wanted;
    private final Map<String, FirstFetch> firstFetches = new TreeMap<>();
    private final Set<String> rewound = new HashSet<>();
    private final Set<String> hashes = new TreeSet<>();
    private final Set<String> revisions = new HashSet<>();
    private final Map<String, Rollout> changed = new HashMap<>();
    private final Map<String, Rollout.Stages> rows = new TreeMap<>();
    private final Writes writes = new Writes();

    /**
     * Each of {@code wanted} is a commit's hash or the start of it, or a whole revision.
     *
     * @throws IllegalArgumentException if no source has fetched any, or the one that is given is ambiguous
     */
    public Trace(Timelines timelines, EventFilter filter, List<String> wanted) throws IOException {
        this.filter = filter;
        this.wanted = wanted;
        timelines.scan(
                new Timelines.Scope(
                        key -> true, wanted.stream().map(Terms::revision).toList(), Instant.MIN, filter.until()),
                this::findMentions);
        FirstFetch earliest = firstFetches.values().stream()
                .min(Comparator.comparing(first -> first.fetched().getSeenAt()))
                .orElseThrow(() ->
                        new IllegalArgumentException("no source has fetched a commit or a revision " + wanted.get(0)));
        if (hashes.size() > wanted.size()) {
            throw new IllegalArgumentException(
                    wanted.get(0) + " is the start of more than one commit: " + String.join(", ", hashes));
        }
        // A cause names a revision where it has no commit to name.
        firstFetches.values().stream()
                .filter(first -> first.commit() == null)
                .forEach(first -> revisions.add(
                        Causes.revision(first.source(), first.fetched().getRevision())));
        if (!revisions.isEmpty()) {
            Set<String> known = Set.copyOf(changed.keySet());
            timelines.scan(
                    new Timelines.Scope(
                            key -> !known.contains(key.toString()),
                            revisions.stream().map(Terms::revision).toList(),
                            Instant.MIN,
                            filter.until()),
                    (event, fold) -> event.topic() != Topic.REVISIONS && findMentions(event, fold));
        }
        findUsers(timelines, earliest.fetched().getSeenAt());
        changed.forEach((unit, rollout) -> {
            FirstFetch first = firstFetches.getOrDefault(rollout.source, earliest);
            rows.put(
                    unit,
                    rollout.stages(unit, first.committed(), first.fetched().getSeenAt()));
        });
    }

    /** By name. */
    public List<Rollout.Stages> rows() {
        return List.copyOf(rows.values());
    }

    public Writes writes() {
        return writes;
    }

    /** A line for each source that fetched the commit. */
    public List<String> firstFetches() {
        return firstFetches.values().stream()
                .map(first -> (first.commit() == null ? first.fetched().getRevision() : Summaries.of(first.commit()))
                        + " reached " + first.source() + " at "
                        + PlainJson.time(first.fetched().getSeenAt()))
                .toList();
    }

    private boolean findMentions(Event event, SubjectFold fold) {
        if (event.payload() instanceof RevisionChanged fetched && filter.covers(event.time())) {
            arrived(fold.subject(), fetched);
        }
        Rollout rollout = fold.rollout().orElse(null);
        if (rollout == null) {
            return true;
        }
        if (!filter.covers(event.key())) {
            return false;
        }
        Rollout known = changed.get(fold.subject());
        boolean holds = rollout.equals(known)
                || rollout.cause.getCommits().stream().anyMatch(commit -> starts(commit.getId()))
                || rollout.cause.getOthers().stream().anyMatch(revisions::contains);
        if (!holds) {
            return known == null;
        }
        // A later change holds the commit too if it came by a second way, or before the first was judged. A failure is
        // not made good by that.
        if (known == null || known.state != Rollout.State.FAILED) {
            rollout.changes += known != null && !known.equals(rollout) ? known.changes : 0;
            changed.put(fold.subject(), rollout);
        } else if (!known.equals(rollout)) {
            return false;
        }
        collect(event, fold);
        return !rollout.isOver(event.time());
    }

    private void arrived(String source, RevisionChanged fetched) {
        List<Commit> commits = fetched.getCommits().stream()
                .filter(commit -> starts(commit.getId()))
                .toList();
        commits.forEach(commit -> hashes.add(commit.getId()));
        FirstFetch first = firstFetches.get(source);
        if (first == null) {
            if (!commits.isEmpty()
                    || names(fetched.getRevision())
                    || (fetched.getOriginRevision() != null && names(fetched.getOriginRevision()))) {
                firstFetches.put(
                        source,
                        new FirstFetch(
                                source,
                                fetched,
                                commits.isEmpty() ? null : commits.get(0),
                                new HashSet<>(Set.of(fetched.getRevision()))));
            }
        } else if (fetched.getRevision().equals(first.fetched().getPreviousRevision())) {
            rewound.add(source);
        } else if (!rewound.contains(source)) {
            first.carriers().add(fetched.getRevision());
        }
    }

    /** The other units on those sources: they were left alone, have yet to run, or have a change whose commits are not all known. */
    private void findUsers(Timelines timelines, Instant seen) throws IOException {
        Set<String> known = Set.copyOf(changed.keySet());
        Map<String, Event> starts = new HashMap<>();
        Instant latest = firstFetches.values().stream()
                .map(first -> first.fetched().getSeenAt())
                .max(Comparator.naturalOrder())
                .orElseThrow();
        List<SubjectFold> folds = timelines.scan(
                Timelines.Scope.of(
                        key -> filter.covers(key) && !known.contains(key.toString()), seen.minus(SKEW), filter.until()),
                (event, fold) -> {
                    String unit = fold.subject();
                    if (event.payload() instanceof RunStarted run
                            && fetchOf(run).isPresent()) {
                        starts.putIfAbsent(unit, event);
                    }
                    Event start = starts.get(unit);
                    if (start == null) {
                        return event.topic() != Topic.REVISIONS
                                && (!event.time().isAfter(latest.plus(SKEW))
                                        || fetchFor(fold).isPresent());
                    }
                    return follow(event, fold, start);
                });
        for (SubjectFold fold : folds) {
            fetchFor(fold).filter(first -> !starts.containsKey(fold.subject())).ifPresent(first -> {
                UnitState unit = fold.unit().orElseThrow().state(fold.subject(), false);
                rows.put(
                        fold.subject(),
                        row(
                                fold.subject(),
                                Rollout.State.WAITING,
                                null,
                                null,
                                first,
                                unit.suspended()
                                        ? "suspended"
                                        : unit.hold() != null
                                                ? unit.hold()
                                                        .message()
                                                        .lines()
                                                        .findFirst()
                                                        .orElse("")
                                                : unit.health() == UnitHealth.BLOCKED ? unit.message() : ""));
            });
        }
    }

    /** Follows a unit from its first run at a revision that holds the commit. */
    private boolean follow(Event event, SubjectFold fold, Event start) {
        String unit = fold.subject();
        RunStarted run = (RunStarted) requireNonNull(start.payload());
        FirstFetch first = fetchOf(run).orElseThrow();
        String revision = run.getSources().get(0).getRevision();
        Rollout rollout = fold.rollout()
                .filter(own -> start.time().equals(own.started) && (own.mayHoldMore() || first.commit() == null))
                .orElse(null);
        if (rollout != null
                && rollout.previous == null
                && !revision.equals(first.fetched().getRevision())
                && fetchFor(fold).isEmpty()) {
            // It was made after the commit.
            rows.remove(unit);
            return false;
        }
        if (rollout != null) {
            changed.put(unit, rollout);
            collect(event, fold);
            return !rollout.isOver(event.time());
        }
        if (!changed.containsKey(unit) && fetchFor(fold).isPresent()) {
            rows.put(unit, row(unit, Rollout.State.UNCHANGED, revision, start.time(), first, ""));
        }
        // Where a run names no cause, it shows only as it goes on whether it is a change.
        return !changed.containsKey(unit)
                && run.getCause() == null
                && !(event.payload() instanceof RunFinished finished && Rollout.isComplete(finished))
                && (!(event.payload() instanceof RunStarted again)
                        || again.getSources().equals(run.getSources()));
    }

    private void collect(Event event, SubjectFold fold) {
        if (event.payload() instanceof ObjectChanged write
                && fold.rolloutOf(write).isPresent()
                && (write.getCommits().isEmpty() || write.getCommits().stream().anyMatch(this::starts))) {
            writes.add(event);
        }
    }

    private Optional<FirstFetch> fetchOf(RunStarted run) {
        return run.getSources().stream()
                .findFirst()
                .flatMap(source -> Optional.ofNullable(firstFetches.get(source.getKey()))
                        .filter(first -> first.carriers().contains(source.getRevision())));
    }

    /** The fetch of a source that the unit uses, if it was there by then. */
    private Optional<FirstFetch> fetchFor(SubjectFold fold) {
        return fold.unit()
                .flatMap(unit -> unit.sources.stream()
                        .map(firstFetches::get)
                        .filter(Objects::nonNull)
                        .filter(first -> !unit.created.isAfter(first.fetched().getSeenAt()))
                        .findFirst());
    }

    private static Rollout.Stages row(
            String unit,
            Rollout.State state,
            @Nullable String revision,
            @Nullable Instant started,
            FirstFetch first,
            String message) {
        Instant seen = first.fetched().getSeenAt();
        return new Rollout.Stages(
                unit,
                state,
                revision,
                0,
                started,
                Rollout.millis(first.committed(), seen),
                Rollout.millis(seen, started),
                null,
                null,
                null,
                null,
                message);
    }

    private boolean names(String revision) {
        return wanted.contains(revision) || (revision.contains(":") && starts(Terms.hashOf(revision)));
    }

    private boolean starts(String hash) {
        return wanted.stream()
                .anyMatch(
                        start -> start.length() >= MIN_PREFIX && hash.regionMatches(true, 0, start, 0, start.length()));
    }
}
