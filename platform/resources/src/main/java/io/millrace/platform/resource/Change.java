package io.millrace.platform.resource;

import io.millrace.events.Cause;
import io.millrace.events.CommitRef;
import io.millrace.platform.text.Texts;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * A change of a unit's inputs, and who is behind it: an event's {@link Cause}, as status keeps it. It is a stored format: fields may be added, and
 * none may change its meaning.
 */
public record Change(
        String id, Instant time, List<Commit> commits, boolean truncated, List<String> others, List<String> via) {
    public static final Change NONE = new Change("", Instant.EPOCH, List.of(), false, List.of(), List.of());

    private static final int MAX_COMMITS = 20;
    private static final int MAX_OTHERS = 5;
    private static final int MAX_VIA = 10;

    /** A {@link CommitRef}. */
    public record Commit(String id, String author, String authorEmail, Instant time, String subject) {
        public static Commit of(CommitRef commit) {
            return new Commit(
                    commit.getId(), commit.getAuthor(), commit.getAuthorEmail(), commit.getTime(), commit.getSubject());
        }

        CommitRef toRef() {
            return new CommitRef(id, author, authorEmail, time, subject);
        }
    }

    public Change {
        List<Commit> all = Specs.orEmpty(commits).stream().distinct().toList();
        truncated |= all.size() > MAX_COMMITS;
        commits = all.stream().limit(MAX_COMMITS).toList();
        others = Specs.orEmpty(others).stream().distinct().limit(MAX_OTHERS).toList();
        via = Specs.orEmpty(via).stream().distinct().limit(MAX_VIA).toList();
    }

    public static Change by(List<Commit> commits, boolean truncated) {
        return new Change("", Instant.EPOCH, commits, truncated, List.of(), List.of());
    }

    /** One that no commit is known for. */
    public static Change other(String what) {
        return new Change("", Instant.EPOCH, List.of(), false, List.of(Texts.cap(what, 400)), List.of());
    }

    public boolean hasParts() {
        return !commits.isEmpty() || !others.isEmpty();
    }

    /** Both as one, with the newest commit first. */
    public Change and(Change earlier) {
        return new Change(
                id,
                time,
                Stream.concat(commits.stream(), earlier.commits.stream())
                        .sorted(Comparator.comparing(Commit::time).reversed())
                        .toList(),
                truncated || earlier.truncated,
                Stream.concat(others.stream(), earlier.others.stream()).toList(),
                Stream.concat(via.stream(), earlier.via.stream()).toList());
    }

    public Change through(Object carrier) {
        return new Change(
                id,
                time,
                commits,
                truncated,
                others,
                Stream.concat(via.stream(), Stream.of(carrier.toString())).toList());
    }

    public Change only(List<Commit> some) {
        return new Change(id, time, some, truncated, others, via);
    }

    public Change named(String name, Instant now) {
        return new Change(name, now.truncatedTo(ChronoUnit.MILLIS), commits, truncated, others, via);
    }

    public Cause toCause() {
        return new Cause(id, time, commits.stream().map(Commit::toRef).toList(), truncated, others, via);
    }
}
