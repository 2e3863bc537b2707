package io.millrace.audit.history;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import io.millrace.audit.EventFilter;
import io.millrace.audit.Summaries;
import io.millrace.events.Action;
import io.millrace.events.Cause;
import io.millrace.events.ChangeDecided;
import io.millrace.events.Commit;
import io.millrace.events.CommitRef;
import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.events.PruneApproved;
import io.millrace.events.SourceChanged;
import io.millrace.events.UnitChanged;
import io.millrace.schemas.Causes;
import io.millrace.schemas.ChangeDecisions;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** Who changed each field of one object, and when. */
public final class Blame {
    /**
     * One change.
     *
     * @param by the commit or the field manager, in words
     * @param commits the commits that may have made the change, newest first
     * @param manager the field manager that made the change, or whose change was undone
     * @param via the units and objects that passed the change on
     */
    public record Row(
            Instant time,
            String subject,
            String action,
            @Nullable String field,
            @Nullable String before,
            @Nullable String after,
            String by,
            @Nullable String revision,
            List<String> commits,
            @Nullable String manager,
            List<String> via) {}

    private record Author(
            String by, List<String> commits, @Nullable String manager, List<String> via) {
        Author(String by, @Nullable String manager) {
            this(by, List.of(), manager, List.of());
        }
    }

    /** An event about the object, and what its unit was doing. */
    private record Mention(
            Event event,
            Optional<Rollout> rollout,
            String trigger,
            @Nullable String revision) {}

    private Blame() {}

    /**
     * Oldest first. {@code object} is {@code Kind/namespace/name}, or {@code Kind/name} for a cluster-scoped one.
     *
     * @throws IllegalArgumentException if history holds no such object
     */
    public static List<Row> of(Timelines timelines, EventFilter filter, String object) throws IOException {
        String term = Terms.object(object);
        List<Mention> mentions = new ArrayList<>();
        timelines.scan(new Timelines.Scope(key -> true, List.of(term), Instant.MIN, Instant.MAX), (event, fold) -> {
            Terms.of(event, fold, found -> {
                if (found.equals(term)) {
                    mentions.add(new Mention(
                            event,
                            event.payload() instanceof ObjectChanged write ? fold.rolloutOf(write) : Optional.empty(),
                            fold.unit().map(unit -> unit.trigger).orElse("unknown"),
                            fold.unit().map(unit -> unit.attempted).orElse(null)));
                }
            });
            return true;
        });
        if (mentions.isEmpty()) {
            throw new IllegalArgumentException("history holds no change of " + object
                    + "; name it as Kind/namespace/name, or Kind/name if it has no namespace");
        }
        mentions.removeIf(mention -> !filter.covers(mention.event()));
        mentions.sort(Comparator.comparing((Mention mention) -> mention.event().time())
                .thenComparing(mention -> mention.event().key().toString()));
        Fetches fetches = new Fetches(
                timelines,
                mentions.stream()
                        .flatMap(mention -> mention.rollout().stream())
                        .filter(Fetches::areNeededFor)
                        .map(rollout -> rollout.source)
                        .collect(Collectors.toSet()),
                Instant.MAX);
        return mentions.stream().flatMap(mention -> rows(mention, fetches)).toList();
    }

    private static Stream<Row> rows(Mention mention, Fetches fetches) {
        SpecificRecord payload = mention.event().payload();
        if (payload instanceof UnitChanged unit) {
            return own(mention, Summaries.word(unit.getChange()), unit.getManager());
        } else if (payload instanceof SourceChanged source) {
            return own(mention, Summaries.word(source.getChange()), source.getManager());
        } else if (payload instanceof PruneApproved approved) {
            return own(mention, "prune approved", approved.getManager());
        }
        if (payload instanceof ChangeDecided decided) {
            return Stream.of(decision(mention.event(), decided));
        }
        ObjectChanged changed = (ObjectChanged) requireNonNull(payload);
        List<FieldChange> fields = new ArrayList<>(changed.getFields());
        if (changed.getTruncated()) {
            fields.add(new FieldChange("(more that were not recorded)", null, null, false, true, null));
        }
        Stream<Row> whole =
                changed.getFields().isEmpty() ? Stream.of(row(mention, changed, null, fetches)) : Stream.empty();
        return Stream.concat(whole, fields.stream().map(field -> row(mention, changed, field, fetches)));
    }

    private static Row decision(Event event, ChangeDecided decided) {
        String by = ChangeDecisions.person(decided)
                .map(person -> person + (decided.getComment() == null ? "" : ": " + decided.getComment()))
                .orElseGet(() -> decided.getGates().isEmpty() ? "Millrace" : String.join(", ", decided.getGates()));
        return new Row(
                event.time(),
                event.key().toString(),
                Summaries.word(decided.getDecision()),
                null,
                null,
                null,
                by,
                decided.getRevision(),
                List.of(),
                null,
                List.of());
    }

    private static Stream<Row> own(Mention mention, String action, @Nullable String manager) {
        Event event = mention.event();
        return Stream.of(new Row(
                event.time(),
                event.key().toString(),
                action,
                null,
                null,
                null,
                requireNonNullElse(manager, "unknown"),
                null,
                List.of(),
                manager,
                List.of()));
    }

    private static Row row(Mention mention, ObjectChanged changed, @Nullable FieldChange field, Fetches fetches) {
        Author author = author(mention, changed, field == null ? null : field.getManager(), fetches);
        Optional<String> overwritten = Optional.ofNullable(field)
                .filter(any -> changed.getAction() == Action.CONFIGURED)
                .flatMap(Summaries::handEditor);
        return new Row(
                mention.event().time(),
                mention.event().key().toString(),
                Summaries.word(changed.getAction()),
                field == null ? null : field.getPath(),
                field == null ? null : Summaries.before(field),
                field == null ? null : Summaries.after(field),
                author.by()
                        + overwritten
                                .map(editor -> ", over an edit by " + editor)
                                .orElse("")
                        + mention.rollout().stream()
                                .flatMap(rollout -> rollout.decisions.stream())
                                .map(decided -> "; " + decided.summary())
                                .collect(joining()),
                mention.revision(),
                author.commits(),
                overwritten.orElse(author.manager()),
                author.via());
    }

    private static Author author(Mention mention, ObjectChanged changed, @Nullable String holder, Fetches fetches) {
        Action action = changed.getAction();
        if (Summaries.wasDeleted(changed)) {
            return new Author("undoing its deletion", null);
        } else if (action == Action.DRIFT_CORRECTED || action == Action.DRIFT_SEEN) {
            return new Author(
                    (action == Action.DRIFT_SEEN ? "a change by " : "undoing a change by ")
                            + requireNonNullElse(holder, "an unknown manager"),
                    holder);
        } else if (action == Action.ADOPTED) {
            return new Author("it was already live", null);
        }
        Rollout rollout = mention.rollout().orElse(null);
        if (rollout == null) {
            return new Author(
                    "a run with the trigger " + mention.trigger() + ", which brought the unit no change", null);
        }
        List<Commit> first =
                rollout.previous == null && Fetches.areNeededFor(rollout) ? fetches.commits(rollout) : List.of();
        if (!first.isEmpty()) {
            return new Author(
                    "first applied at " + Summaries.of(first.get(0)),
                    List.of(first.get(0).getId()),
                    null,
                    List.of());
        }
        Cause cause = fetches.causeOf(rollout);
        List<CommitRef> commits = cause.getCommits().stream()
                .filter(commit ->
                        changed.getCommits().isEmpty() || changed.getCommits().contains(commit.getId()))
                .toList();
        String by = commits.size() > 1 && cause.getOthers().isEmpty()
                ? Causes.describe(commits.get(0)) + ", or one of " + (commits.size() - 1) + " before it"
                : Causes.describe(Cause.newBuilder(cause).setCommits(commits).build());
        return new Author(
                by,
                commits.stream().map(CommitRef::getId).toList(),
                Causes.editor(cause).orElse(null),
                cause.getVia());
    }
}
