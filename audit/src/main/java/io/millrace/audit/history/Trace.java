package io.millrace.audit.history;

import io.millrace.audit.EventFilter;
import io.millrace.audit.PlainJson;
import io.millrace.audit.Summaries;
import io.millrace.events.Commit;
import io.millrace.events.RevisionChanged;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Where a commit went, and how long each stage took. A unit that skipped its revision got it with a later one. */
public final class Trace implements Query<Rollout.Stages> {
    private static final int MIN_PREFIX = 4;

    /** One source's first sight of the commit. */
    private record FirstFetch(
            FetchedRevision fetched, @Nullable Commit commit, Set<String> users, Set<String> carriers) {
        @Nullable
        Instant committed() {
            return commit == null ? null : commit.getTime();
        }
    }

    private final EventFilter filter;
    private final String wanted;
    private final SubjectStates subjects = new SubjectStates();
    private final RolloutTracker rollouts = new RolloutTracker(this::consider);
    private final Map<String, FirstFetch> firstFetches = new TreeMap<>();
    private final Set<String> rewound = new HashSet<>();
    private final Set<String> hashes = new TreeSet<>();
    private final Map<String, Rollout.Stages> reached = new TreeMap<>();

    /** {@code wanted} is a commit's hash or the start of it, or a whole revision. */
    public Trace(EventFilter filter, String wanted) {
        this.filter = filter;
        this.wanted = wanted;
    }

    @Override
    public void accept(Event event) {
        if (event.time().isAfter(filter.until())) {
            return;
        }
        subjects.accept(event);
        rollouts.accept(event);
        if (event.payload() instanceof RevisionChanged changed && filter.covers(event.time())) {
            arrived(FetchedRevision.of(event, changed));
        }
    }

    @Override
    public List<Rollout.Stages> answer() {
        if (firstFetches.isEmpty()) {
            throw new IllegalArgumentException("no source has fetched a commit or a revision " + wanted);
        }
        if (hashes.size() > 1) {
            throw new IllegalArgumentException(
                    wanted + " is the start of more than one commit: " + String.join(", ", hashes));
        }
        rollouts.current().forEach(this::consider);
        for (UnitState unit : subjects.units()) {
            firstFetches.values().stream()
                    .filter(firstFetch -> firstFetch.users().contains(unit.subject())
                            && filter.covers(SubjectKey.parse(unit.subject())))
                    .forEach(firstFetch -> reached.putIfAbsent(
                            unit.subject(),
                            Rollout.waiting(
                                    unit,
                                    firstFetch.committed(),
                                    firstFetch.fetched().seen())));
        }
        return List.copyOf(reached.values());
    }

    /** A line for each source that fetched the commit. */
    public List<String> firstFetches() {
        return firstFetches.values().stream()
                .map(firstFetch -> (firstFetch.commit() == null
                                ? firstFetch.fetched().revision()
                                : Summaries.of(firstFetch.commit()))
                        + " reached " + firstFetch.fetched().source() + " at "
                        + PlainJson.time(firstFetch.fetched().seen()))
                .toList();
    }

    private void arrived(FetchedRevision fetched) {
        List<Commit> commits = fetched.commits().stream()
                .filter(commit -> starts(commit.getId()))
                .toList();
        commits.forEach(commit -> hashes.add(commit.getId()));
        FirstFetch firstFetch = firstFetches.get(fetched.source());
        if (firstFetch == null
                && (!commits.isEmpty()
                        || names(fetched.revision())
                        || (fetched.origin() != null && names(fetched.origin())))) {
            Set<String> users = subjects.units().stream()
                    .filter(unit -> unit.sources().contains(fetched.source()))
                    .map(UnitState::subject)
                    .collect(Collectors.toSet());
            firstFetches.put(
                    fetched.source(),
                    new FirstFetch(
                            fetched,
                            commits.isEmpty() ? null : commits.get(0),
                            users,
                            new HashSet<>(Set.of(fetched.revision()))));
        } else if (firstFetch != null
                && fetched.revision().equals(firstFetch.fetched().previous())) {
            rewound.add(fetched.source());
        } else if (firstFetch != null && !rewound.contains(fetched.source())) {
            firstFetch.carriers().add(fetched.revision());
        }
    }

    /** Of a unit's rollouts, the first that holds the commit and has an end of its own counts. */
    private void consider(Rollout rollout) {
        FirstFetch firstFetch = firstFetches.get(rollout.source.getKey());
        String unit = rollout.unit.toString();
        String revision = rollout.source.getRevision();
        if (firstFetch != null
                && filter.covers(rollout.unit)
                && (revision.equals(firstFetch.fetched().revision())
                        || (firstFetch.users().contains(unit)
                                && firstFetch.carriers().contains(revision)))) {
            reached.merge(
                    unit,
                    rollout.stages(firstFetch.committed(), firstFetch.fetched().seen()),
                    (earlier, later) ->
                            earlier.state() == Rollout.State.SUPERSEDED && earlier.changes() == 0 ? later : earlier);
        }
    }

    private boolean names(String revision) {
        return revision.equals(wanted)
                || (revision.contains(":") && starts(revision.substring(revision.lastIndexOf(':') + 1)));
    }

    private boolean starts(String hash) {
        return wanted.length() >= MIN_PREFIX && hash.regionMatches(true, 0, wanted, 0, wanted.length());
    }
}
