package io.millrace.audit;

import static java.util.stream.Collectors.joining;

import io.millrace.events.Action;
import io.millrace.events.ChangeDecided;
import io.millrace.events.Commit;
import io.millrace.events.Decision;
import io.millrace.events.Delivered;
import io.millrace.events.DeliveryAbandoned;
import io.millrace.events.DeliveryRetried;
import io.millrace.events.EventReceived;
import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.events.ObjectRef;
import io.millrace.events.Outcome;
import io.millrace.events.PruneApproved;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RevisionChanged;
import io.millrace.events.RunBlocked;
import io.millrace.events.RunFinished;
import io.millrace.events.RunStarted;
import io.millrace.events.SourceChanged;
import io.millrace.events.SourceFailed;
import io.millrace.events.SourceRecovered;
import io.millrace.events.SourceRemoved;
import io.millrace.events.SourceRevision;
import io.millrace.events.UnitChange;
import io.millrace.events.UnitChanged;
import io.millrace.events.UnitWarned;
import io.millrace.schemas.Causes;
import io.millrace.schemas.ChangeDecisions;
import io.millrace.schemas.Event;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** What an event says, in a few words. The text may hold anything that a user or a server wrote. */
public final class Summaries {
    private static final String REDACTED = "(redacted)";

    private static final Set<String> UNIT_MANAGERS =
            Set.of("kustomize-controller", "helm-controller", "helm", "trust-manager");

    private Summaries() {}

    public static String of(Event event) {
        SpecificRecord payload = event.payload();
        if (payload instanceof RevisionChanged changed) {
            return shortened(changed.getRevision())
                    + changed.getCommits().stream()
                            .findFirst()
                            .map(commit -> " " + commit.getSubject() + " (" + commit.getAuthor() + ")")
                            .orElse("");
        } else if (payload instanceof SourceFailed failed) {
            return failed.getReason() + ": " + failed.getMessage();
        } else if (payload instanceof SourceRecovered recovered) {
            return recovered.getMessage();
        } else if (payload instanceof SourceRemoved removed) {
            return removed.getMessage();
        } else if (payload instanceof UnitChanged changed) {
            return word(changed.getChange())
                    + (changed.getChange() == UnitChange.CREATED && changed.getSuspended() ? " suspended" : "")
                    + by(changed.getManager());
        } else if (payload instanceof SourceChanged changed) {
            return word(changed.getChange()) + by(changed.getManager());
        } else if (payload instanceof PruneApproved approved) {
            return "the prune of " + approved.getObjects() + (approved.getObjects() == 1 ? " object" : " objects")
                    + " at " + shortened(approved.getRevision()) + " was approved" + by(approved.getManager());
        } else if (payload instanceof ChangeDecided decided) {
            return of(decided);
        } else if (payload instanceof RunBlocked blocked) {
            return blocked.getMessage();
        } else if (payload instanceof UnitWarned warned) {
            return warned.getReason() + ": " + warned.getMessage();
        } else if (payload instanceof EventReceived received) {
            return received.getReason() + ": " + received.getMessage();
        } else if (payload instanceof DeliveryRetried retried) {
            return "Alert " + retried.getAlert() + ": " + retried.getEventId();
        } else if (payload instanceof RunStarted started) {
            return started.getTrigger() + at(started.getSources()) + ", planned writes: "
                    + started.getPlanned().size();
        } else if (payload instanceof ObjectChanged changed) {
            return of(changed);
        } else if (payload instanceof RunFinished run) {
            return word(run.getOutcome())
                    + at(run.getSources())
                    + (run.getOutcome() == Outcome.FAILED
                            ? ": " + run.getReason() + ": " + run.getMessage()
                            : " in " + run.getDurationMillis() + " ms");
        } else if (payload instanceof ReadinessChanged verdict) {
            return word(verdict.getState()) + at(verdict.getSources()) + ": " + verdict.getMessage();
        } else if (payload instanceof Delivered delivered) {
            return "Alert " + delivered.getAlert() + ": " + delivered.getLastAnswer();
        } else if (payload instanceof DeliveryAbandoned abandoned) {
            return "Alert " + abandoned.getAlert() + ": " + abandoned.getReason() + ": " + abandoned.getLastAnswer();
        }
        return "";
    }

    /** A revision with its hash cut to seven digits. */
    public static String shortened(String revision) {
        int hash = revision.lastIndexOf(':') + 1;
        return revision.length() - hash >= 40
                        && hash > 0
                        && revision.chars().skip(hash).allMatch(HexFormat::isHexDigit)
                ? revision.substring(0, hash + 7)
                : revision;
    }

    /** A commit's short hash, first line and author. */
    public static String of(Commit commit) {
        return Causes.describe(Causes.refTo(commit));
    }

    /** {@code Kind/namespace/name}, or {@code Kind/name}. */
    public static String name(ObjectRef object) {
        return object.getKind() + "/" + (object.getNamespace().isEmpty() ? "" : object.getNamespace() + "/")
                + object.getName();
    }

    /** The old value as JSON text; null when there was none. */
    public static @Nullable String before(FieldChange field) {
        return field.getRedacted() && field.getBefore() == null ? REDACTED : field.getBefore();
    }

    /** The new value as JSON text; null when there is none. */
    public static @Nullable String after(FieldChange field) {
        return field.getRedacted() && field.getAfter() == null ? REDACTED : field.getAfter();
    }

    /** What happened to an object, without its fields. */
    public static String headline(ObjectChanged changed) {
        return name(changed.getObject()) + " " + action(changed)
                + (changed.getMessage() == null ? "" : ": " + changed.getMessage());
    }

    /** What was decided, by whom and why, such as {@code approved by ada: Tested}. */
    public static String headline(ChangeDecided decided) {
        return word(decided.getDecision())
                + by(ChangeDecisions.person(decided).orElse(null))
                + (decided.getComment() == null ? "" : ": " + decided.getComment());
    }

    /** Where no person decided, or a gate did, only the message says why. */
    private static String of(ChangeDecided decided) {
        String revision = decided.getRevision() == null
                ? ""
                : (decided.getDecision() == Decision.ROLLED_BACK ? " to " : " at ") + shortened(decided.getRevision());
        boolean personal = decided.getPerson() != null && decided.getDecision() != Decision.HELD;
        String why = personal
                ? decided.getComment()
                : decided.getMessage().lines().findFirst().orElse(null);
        return word(decided.getDecision())
                + revision
                + by(ChangeDecisions.person(decided).orElse(null))
                + (why == null ? "" : ": " + why);
    }

    private static String action(ObjectChanged changed) {
        if (wasDeleted(changed)) {
            return "had been deleted, and was created again";
        }
        String editors = changed.getFields().stream()
                .flatMap(field -> handEditor(field).stream())
                .distinct()
                .collect(joining(", "));
        return word(changed.getAction())
                + (editors.isEmpty()
                        ? ""
                        : changed.getAction() == Action.DRIFT_SEEN
                                ? ", from an edit by " + editors
                                : ", over an edit by " + editors);
    }

    /** Whether the drift that was corrected is that someone had deleted the object. */
    public static boolean wasDeleted(ObjectChanged changed) {
        return changed.getAction() == Action.DRIFT_CORRECTED
                && changed.getFields().isEmpty();
    }

    /** Who had set the field before, unless a unit had. */
    public static Optional<String> handEditor(FieldChange field) {
        return Optional.ofNullable(field.getManager()).filter(manager -> !UNIT_MANAGERS.contains(manager));
    }

    private static String by(@Nullable String manager) {
        return manager == null ? "" : " by " + manager;
    }

    private static String of(ObjectChanged changed) {
        String fields = changed.getFields().stream().map(FieldChange::getPath).collect(joining(", "));
        return headline(changed) + (fields.isEmpty() ? "" : ": " + fields);
    }

    private static String at(List<SourceRevision> sources) {
        return sources.stream()
                .map(source -> " at " + shortened(source.getRevision()))
                .collect(joining());
    }

    /** A symbol as words, such as {@code drift corrected}. */
    public static String word(Enum<?> symbol) {
        return symbol.name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
