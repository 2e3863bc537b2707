package io.millrace.schemas;

import io.millrace.events.Cause;
import io.millrace.events.Commit;
import io.millrace.events.CommitRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecord;

/** A {@link Cause} in words. The text may hold anything that a commit's author wrote. */
public final class Causes {
    private static final int SHORT_HASH = 7;
    private static final int COMMITS_NAMED = 3;
    private static final int MAX_MERGED = 20;

    private Causes() {}

    /** The cause that an event carries. */
    public static Optional<Cause> of(Event event) {
        SpecificRecord payload = event.payload();
        Schema.Field field = payload == null ? null : payload.getSchema().getField("cause");
        return payload == null || field == null
                ? Optional.empty()
                : Optional.ofNullable((Cause) payload.get(field.pos()));
    }

    /** Several causes as one, under the id of the latest. Empty if there are none. */
    public static Optional<Cause> merge(List<Cause> causes) {
        return causes.stream()
                .max(Comparator.comparing(Cause::getTime).thenComparing(Cause::getId))
                .map(latest -> {
                    if (causes.size() == 1) {
                        return latest;
                    }
                    List<CommitRef> commits = causes.stream()
                            .flatMap(cause -> cause.getCommits().stream())
                            .distinct()
                            .sorted(Comparator.comparing(CommitRef::getTime)
                                    .reversed()
                                    .thenComparing(CommitRef::getId))
                            .toList();
                    return new Cause(
                            latest.getId(),
                            latest.getTime(),
                            commits.stream().limit(MAX_MERGED).toList(),
                            commits.size() > MAX_MERGED || causes.stream().anyMatch(Cause::getTruncated),
                            union(causes, Cause::getOthers),
                            union(causes, Cause::getVia));
                });
    }

    private static List<String> union(List<Cause> causes, Function<Cause, List<String>> part) {
        return causes.stream()
                .map(part)
                .flatMap(List::stream)
                .distinct()
                .sorted()
                .limit(MAX_MERGED)
                .toList();
    }

    /** Whether it names a Git revision for want of the commits that led there. */
    public static boolean lacksCommits(Cause cause) {
        return cause.getTruncated()
                && cause.getOthers().stream()
                        .anyMatch(other -> other.contains(" of GitRepository/") && other.startsWith("revision "));
    }

    /** Such as {@code 4f2a9c1 Raise the limit (Ada)}. */
    public static String describe(Cause cause) {
        List<CommitRef> commits = cause.getCommits();
        List<String> parts = new ArrayList<>();
        commits.stream().limit(COMMITS_NAMED).map(Causes::describe).forEach(parts::add);
        if (commits.size() > COMMITS_NAMED) {
            parts.add((commits.size() - COMMITS_NAMED) + " more");
        }
        parts.addAll(cause.getOthers());
        return String.join("; ", parts)
                + (cause.getTruncated() && !commits.isEmpty()
                        ? "; perhaps other commits"
                        : lacksCommits(cause) ? "; history was rewritten, or the log lacks its commits" : "");
    }

    public static String describe(CommitRef commit) {
        return commit.getId().substring(0, Math.min(SHORT_HASH, commit.getId().length())) + " " + commit.getSubject()
                + " (" + commit.getAuthor() + ")";
    }

    /** How {@code others} names a revision that no commit accounts for. */
    public static String revision(String source, String revision) {
        return "revision " + revision + " of " + source;
    }

    /** The field manager, if the cause is one edit by hand and nothing else. */
    public static Optional<String> editor(Cause cause) {
        return cause.getOthers().stream()
                .findFirst()
                .filter(other ->
                        cause.getOthers().size() == 1 && cause.getCommits().isEmpty() && other.contains(" by "))
                .map(other -> other.substring(other.indexOf(" by ") + " by ".length()));
    }

    /** A name and an address as Git writes them. */
    public static String person(String name, String email) {
        return email.isEmpty() ? name : name + " <" + email + ">";
    }

    public static CommitRef refTo(Commit commit) {
        return new CommitRef(
                commit.getId(), commit.getAuthor(), commit.getAuthorEmail(), commit.getTime(), commit.getSubject());
    }
}
