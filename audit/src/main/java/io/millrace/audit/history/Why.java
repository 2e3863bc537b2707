package io.millrace.audit.history;

import static java.util.stream.Collectors.joining;

import io.millrace.audit.EventFilter;
import io.millrace.audit.Summaries;
import io.millrace.events.Cause;
import io.millrace.events.Commit;
import io.millrace.events.CommitRef;
import io.millrace.events.ObjectChanged;
import io.millrace.events.RevisionChanged;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A subject's {@link Diagnosis}, with what history knows of its cause.
 *
 * @param commits those of the cause, as they were fetched
 * @param changes the first writes that the change made, on its way to the subject and there
 */
public record Why(Diagnosis diagnosis, List<Commit> commits, List<Entry> changes, int changeCount) {
    /**
     * {@code name} is {@code Kind/namespace/name}, {@code Kind/name}, {@code namespace/name}, or a name that only one unit has.
     *
     * @throws IllegalArgumentException if it names no subject at that time, or several
     */
    public static Why of(Timelines timelines, EventFilter filter, String name) throws IOException {
        Fleet fleet = timelines.at(key -> true, filter.until());
        Diagnosis found = Diagnosis.of(fleet, resolve(fleet, filter, name)).orElseThrow();
        Cause named = found.cause();
        if (named == null) {
            return new Why(found, List.of(), List.of(), 0);
        }
        Rollout rollout = fleet.folds().stream()
                .flatMap(fold -> fold.rollout().stream())
                .filter(own -> own.inferred && own.cause.equals(named))
                .findFirst()
                .orElse(null);
        Cause cause = rollout == null
                ? named
                : new Fetches(timelines, Set.of(rollout.source), filter.until()).causeOf(rollout);
        Set<String> hashes = cause.getCommits().stream().map(CommitRef::getId).collect(Collectors.toSet());
        Set<String> way = new HashSet<>(cause.getVia());
        way.add(found.subject());
        way.addAll(found.waitsFor());
        Map<String, Commit> commits = new HashMap<>();
        Writes writes = new Writes();
        List<String> terms = Stream.concat(hashes.stream(), named.getOthers().stream())
                .map(Terms::revision)
                .toList();
        Predicate<SubjectKey> subjects =
                key -> way.contains(key.toString()) || key.kind().equals("GitRepository");
        timelines.scan(new Timelines.Scope(subjects, terms, Instant.MIN, filter.until()), (event, fold) -> {
            if (event.payload() instanceof RevisionChanged fetched) {
                fetched.getCommits().stream()
                        .filter(commit -> hashes.contains(commit.getId()))
                        .forEach(commit ->
                                commits.merge(commit.getId(), commit, (one, other) -> one.getVerified() ? one : other));
            } else if (event.payload() instanceof ObjectChanged write
                    && fold.rolloutOf(write)
                            .filter(own -> own.cause.getId().equals(cause.getId())
                                    || (own.cause.getCommits().stream()
                                                    .anyMatch(commit -> hashes.contains(commit.getId()))
                                            && (!cause.getVia().contains(fold.subject())
                                                    || way.contains(Summaries.name(write.getObject())))))
                            .isPresent()) {
                writes.add(event);
            }
            return true;
        });

        return new Why(
                found.causedBy(cause),
                cause.getCommits().stream()
                        .map(commit -> commits.get(commit.getId()))
                        .filter(Objects::nonNull)
                        .map(Fetches::withoutPaths)
                        .toList(),
                writes.first(),
                writes.count());
    }

    private static String resolve(Fleet fleet, EventFilter filter, String name) {
        String[] parts = name.split("/", -1);
        EventFilter named = new EventFilter(
                parts.length == 2 ? List.of(parts[0] + "/*/" + parts[1], "*/" + name) : List.of(name),
                filter.namespaces(),
                Instant.MIN,
                Instant.MAX);
        List<String> all = fleet.folds().stream()
                .filter(fold -> fold.unit().isPresent()
                        || fold.source().isPresent()
                        || fold.rollout().isPresent())
                .map(SubjectFold::subject)
                .filter(subject -> named.covers(SubjectKey.parse(subject)))
                .toList();
        List<String> units =
                all.stream().filter(subject -> fleet.unit(subject).isPresent()).toList();
        List<String> live = units.isEmpty() ? all.stream().filter(fleet::exists).toList() : units;
        if (live.size() > 1) {
            throw new IllegalArgumentException(name + " could be "
                    + live.stream().limit(10).collect(joining(", ")) + "; name one as Kind/namespace/name");
        }
        if (live.isEmpty()) {
            throw new IllegalArgumentException(
                    all.isEmpty()
                            ? "history holds no source or unit " + name
                                    + (filter.until().equals(Instant.MAX)
                                            ? "; name it as Kind/namespace/name. For another object, use audit blame"
                                            : " at that time")
                            : all.get(0) + " has been deleted; see: millrace audit blame " + all.get(0));
        }
        return live.get(0);
    }
}
