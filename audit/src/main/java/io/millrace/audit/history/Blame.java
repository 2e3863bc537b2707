package io.millrace.audit.history;

import static java.util.Objects.requireNonNullElse;

import io.millrace.audit.EventFilter;
import io.millrace.audit.Summaries;
import io.millrace.events.Action;
import io.millrace.events.Commit;
import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.events.RunStarted;
import io.millrace.events.UnitChanged;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Who changed each field of one object, and when. */
public final class Blame implements Query<Blame.Row> {
    /**
     * One change.
     *
     * @param by the commit or the field manager, in words
     * @param commits the commits that may have made the change, newest first
     * @param manager the field manager that made the change, or whose change was undone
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
            @Nullable String manager) {}

    private record Cause(
            String by, List<String> commits, @Nullable String manager) {}

    private final EventFilter filter;
    private final String object;
    private final RolloutTracker rollouts = new RolloutTracker(ended -> {});
    private final Map<SubjectKey, String> triggers = new HashMap<>();
    private final Map<SubjectKey, String> editors = new HashMap<>();
    private final List<Row> rows = new ArrayList<>();
    private boolean known;

    /** {@code object} is {@code Kind/namespace/name}, or {@code Kind/name} for a cluster-scoped one. */
    public Blame(EventFilter filter, String object) {
        this.filter = filter;
        this.object = object.replace("//", "/");
    }

    @Override
    public void accept(Event event) {
        rollouts.accept(event);
        if (event.payload() instanceof RunStarted run) {
            triggers.put(event.key(), run.getTrigger());
        } else if (event.payload() instanceof UnitChanged unit) {
            editors.compute(event.key(), (key, before) -> unit.getManager());
            if (isWanted(event, event.key().toString().replace("//", "/"))) {
                rows.add(new Row(
                        event.time(),
                        event.key().toString(),
                        Summaries.word(unit.getChange()),
                        null,
                        null,
                        null,
                        requireNonNullElse(unit.getManager(), "unknown"),
                        null,
                        List.of(),
                        unit.getManager()));
            }
        } else if (event.payload() instanceof ObjectChanged changed
                && isWanted(event, Summaries.name(changed.getObject()))) {
            if (changed.getFields().isEmpty()) {
                add(event, changed, null);
            }
            changed.getFields().forEach(field -> add(event, changed, field));
            if (changed.getTruncated()) {
                add(event, changed, new FieldChange("(more that were not recorded)", null, null, false, true, null));
            }
        }
    }

    @Override
    public List<Row> answer() {
        if (!known) {
            throw new IllegalArgumentException("history holds no " + object
                    + "; name it as Kind/namespace/name, or Kind/name if it has no namespace");
        }
        return rows;
    }

    private boolean isWanted(Event event, String name) {
        boolean same = name.equalsIgnoreCase(object);
        known |= same;
        return same && filter.covers(event);
    }

    private void add(Event event, ObjectChanged changed, @Nullable FieldChange field) {
        Cause cause = cause(event.key(), changed.getAction(), field == null ? null : field.getManager());
        rows.add(new Row(
                event.time(),
                event.key().toString(),
                Summaries.word(changed.getAction()),
                field == null ? null : field.getPath(),
                field == null ? null : Summaries.before(field),
                field == null ? null : Summaries.after(field),
                cause.by(),
                rollouts.of(event.key())
                        .map(rollout -> rollout.source.getRevision())
                        .orElse(null),
                cause.commits(),
                cause.manager()));
    }

    private Cause cause(SubjectKey unit, Action action, @Nullable String holder) {
        if (action == Action.DRIFT_CORRECTED || action == Action.DRIFT_SEEN) {
            return new Cause(
                    (action == Action.DRIFT_SEEN ? "a change by " : "undoing a change by ")
                            + requireNonNullElse(holder, "an unknown manager"),
                    List.of(),
                    holder);
        } else if (action == Action.ADOPTED) {
            return new Cause("it was already live", List.of(), null);
        }
        String trigger = triggers.getOrDefault(unit, "unknown");
        Rollout rollout =
                rollouts.of(unit).filter(current -> current.applied == null).orElse(null);
        if (rollout == null) {
            String editor = trigger.equals("spec") ? editors.get(unit) : null;
            return new Cause(
                    editor == null ? "a run with the trigger " + trigger : "an edit of the unit by " + editor,
                    List.of(),
                    editor);
        }
        List<Commit> commits = rollouts.commits(rollout);
        if (commits.isEmpty()) {
            return new Cause(Summaries.shortened(rollout.source.getRevision()), List.of(), null);
        }
        if (rollout.previous == null) {
            return new Cause(
                    "first applied at " + Summaries.of(commits.get(0)),
                    List.of(commits.get(0).getId()),
                    null);
        }
        return new Cause(
                Summaries.of(commits.get(0))
                        + (commits.size() == 1 ? "" : ", or one of " + (commits.size() - 1) + " before it"),
                commits.stream().map(Commit::getId).toList(),
                null);
    }
}
