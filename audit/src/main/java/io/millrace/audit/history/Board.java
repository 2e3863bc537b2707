package io.millrace.audit.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.millrace.audit.EventFilter;
import io.millrace.events.Action;
import io.millrace.events.Commit;
import io.millrace.events.Delivered;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RevisionChanged;
import io.millrace.events.RunBlocked;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.events.UnitChanged;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** All that the web page shows of one time. */
public final class Board {
    private static final int ENTRIES_KEPT = 60;
    private static final int REVISIONS_KEPT = 100;

    /** A revision of a source, and how many of the units that it changed stand where. */
    public record Revision(
            String source, String revision, Instant seen, List<Commit> commits, Map<String, Long> states) {}

    /** The units come without their objects. */
    public record Overview(
            List<UnitState> units, List<SourceState> sources, List<Diagnosis> problems, List<Revision> revisions) {}

    /** {@code unit} is null for a source, and {@code diagnosis} too for a subject that does not exist. */
    public record SubjectPage(
            @Nullable UnitState unit, @Nullable Diagnosis diagnosis, List<Entry> entries) {}

    /** {@code changes} are the first of the {@code changeCount} that the revision caused. */
    public record RevisionPage(
            Revision revision, List<Rollout.Stages> rollouts, List<Entry> changes, int changeCount) {}

    private final Timelines timelines;
    private final Instant time;
    private final Fleet fleet;

    public Board(Timelines timelines, Instant time) throws IOException {
        this.timelines = timelines;
        this.time = time;
        this.fleet = timelines.at(key -> true, time);
    }

    public Overview overview() throws IOException {
        return new Overview(fleet.units(), fleet.sources(), Diagnosis.problems(fleet), revisions());
    }

    /** Its events are the newest first. One that was deleted keeps them. */
    public SubjectPage subject(SubjectKey key) throws IOException {
        Deque<Event> latest = new ArrayDeque<>();
        timelines.scan(Timelines.Scope.of(key::equals, Instant.MIN, time), new Timelines.Visitor() {
            private String said = "";

            @Override
            public boolean visit(Event event, SubjectFold fold) {
                if (event.payload() instanceof ObjectChanged
                        || event.payload() instanceof RunBlocked
                        || event.payload() instanceof UnitChanged) {
                    said = "";
                }
                String says = routine(event.payload()).orElse(null);
                if (says == null || !(says.isEmpty() || says.equals(said))) {
                    said = requireNonNullElse(says, said);
                    latest.addFirst(event);
                }
                if (latest.size() > ENTRIES_KEPT) {
                    latest.removeLast();
                }
                return true;
            }
        });
        return new SubjectPage(
                fleet.withObjects(key.toString()).orElse(null),
                Diagnosis.of(fleet, key.toString()).orElse(null),
                latest.stream().map(Entry::of).toList());
    }

    /** Empty if the source had not fetched it by then. */
    public Optional<RevisionPage> revision(String source, String revision) throws IOException {
        List<Revision> found = new ArrayList<>();
        timelines.scan(
                new Timelines.Scope(
                        key -> key.toString().equals(source), List.of(Terms.revision(revision)), Instant.MIN, time),
                (event, fold) -> {
                    if (event.payload() instanceof RevisionChanged fetched
                            && fetched.getRevision().equals(revision)) {
                        found.add(describe(source, fetched, Map.of()));
                    }
                    return found.isEmpty();
                });
        if (found.isEmpty()) {
            return Optional.empty();
        }
        List<String> hashes = found.get(0).commits().stream().map(Commit::getId).toList();
        Trace trace = new Trace(timelines, EventFilter.ALL.upTo(time), hashes.isEmpty() ? List.of(revision) : hashes);
        return Optional.of(new RevisionPage(
                found.get(0),
                trace.rows(),
                trace.writes().first(),
                trace.writes().count()));
    }

    /** The newest first. A chart repository's index changes often, and no unit applies it. */
    private List<Revision> revisions() throws IOException {
        Map<String, Instant> from = new HashMap<>();
        fleet.folds().stream()
                .filter(fold -> !fold.subject().startsWith("HelmRepository/"))
                .flatMap(fold -> fold.source().stream()
                        .flatMap(source -> source.arrivals.stream())
                        .map(arrival -> Map.entry(fold.subject(), arrival)))
                .sorted(Map.Entry.<String, Instant>comparingByValue().reversed())
                .limit(REVISIONS_KEPT)
                .forEach(arrival -> from.put(arrival.getKey(), arrival.getValue()));
        Map<String, Map<String, Rollout.State>> reached = new HashMap<>();
        for (SubjectFold fold : fleet.folds()) {
            fold.unit()
                    .ifPresent(unit -> unit.rollouts
                            .latest()
                            .forEach(brief -> brief.marks()
                                    .forEach(mark -> reached.computeIfAbsent(mark, unused -> new HashMap<>())
                                            .merge(
                                                    fold.subject(),
                                                    brief.state(),
                                                    (first, later) -> first == Rollout.State.FAILED ? first : later))));
        }
        Map<List<String>, Revision> revisions = new HashMap<>();
        timelines.scan(
                Timelines.Scope.of(
                        key -> from.containsKey(key.toString()),
                        from.values().stream().min(Comparator.naturalOrder()).orElse(time),
                        time),
                (event, fold) -> {
                    if (event.payload() instanceof RevisionChanged fetched
                            && !event.time().isBefore(requireNonNull(from.get(fold.subject())))) {
                        List<String> key = List.of(fold.subject(), fetched.getRevision());
                        if (!fetched.getRevision().equals(fetched.getPreviousRevision())
                                || !revisions.containsKey(key)) {
                            revisions.put(key, describe(fold.subject(), fetched, reached));
                        }
                    }
                    return true;
                });
        return revisions.values().stream()
                .sorted(Comparator.comparing(Revision::seen)
                        .reversed()
                        .thenComparing(Revision::source)
                        .thenComparing(Revision::revision))
                .toList();
    }

    private static Revision describe(
            String source, RevisionChanged fetched, Map<String, Map<String, Rollout.State>> reached) {
        Map<String, Rollout.State> units =
                new HashMap<>(reached.getOrDefault(Rollouts.markOfRevision(source, fetched.getRevision()), Map.of()));
        for (Commit commit : fetched.getCommits()) {

            units.putAll(reached.getOrDefault(Rollouts.markOfCommit(commit.getId()), Map.of()));
        }
        return new Revision(
                source,
                fetched.getRevision(),
                fetched.getSeenAt(),
                fetched.getCommits().stream().map(Fetches::withoutPaths).toList(),
                units.values().stream()
                        .collect(Collectors.groupingBy(Rollout.State::toString, TreeMap::new, Collectors.counting())));
    }

    /** For an event that would crowd out the rest: what it says, which is shown once in a row, or nothing if it is never shown. */
    private static Optional<String> routine(@Nullable SpecificRecord payload) {
        if (payload instanceof ReadinessChanged verdict) {
            return Optional.of(
                    verdict.getState() == Readiness.SUPERSEDED
                                    || (verdict.getState() == Readiness.PROGRESSING && !verdict.getStuck())
                            ? ""
                            : verdict.getState().name());
        } else if (payload instanceof RunFinished run && run.getOutcome() != Outcome.APPLIED) {
            return Optional.of(run.getOutcome() == Outcome.UNCHANGED ? "" : run.getReason() + run.getMessage());
        }
        return Optional.of("")
                .filter(unused -> payload == null
                        || payload instanceof RunStarted
                        || payload instanceof Delivered
                        || (payload instanceof ObjectChanged object && object.getAction() == Action.ADOPTED));
    }
}
