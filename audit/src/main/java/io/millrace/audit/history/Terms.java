package io.millrace.audit.history;

import io.millrace.audit.Summaries;
import io.millrace.events.ChangeDecided;
import io.millrace.events.ObjectChanged;
import io.millrace.events.PruneApproved;
import io.millrace.events.RevisionChanged;
import io.millrace.events.SourceChanged;
import io.millrace.events.UnitChanged;
import io.millrace.schemas.Event;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** What an event can be looked up by. */
public final class Terms {
    /** That of every hold, approval and rollback. */
    static final String DECISION = "decision";

    private Terms() {}

    /** Those of an event that a fold has just taken. */
    public static void of(Event event, SubjectFold fold, Consumer<String> each) {
        if (event.payload() instanceof ObjectChanged changed) {
            each.accept(object(Summaries.name(changed.getObject())));
        } else if (event.payload() instanceof UnitChanged
                || event.payload() instanceof SourceChanged
                || event.payload() instanceof PruneApproved) {
            each.accept(object(event.key().toString()));
        } else if (event.payload() instanceof ChangeDecided) {
            each.accept(object(event.key().toString()));
            each.accept(DECISION);
        } else if (event.payload() instanceof RevisionChanged changed) {
            changed.getCommits().forEach(commit -> each.accept(revision(commit.getId())));
            Stream.concat(Stream.of(changed.getRevision()), Stream.ofNullable(changed.getOriginRevision()))
                    .forEach(revision -> {
                        each.accept(revision(revision));
                        each.accept(revision(hashOf(revision)));
                    });
        }
        fold.rollout().filter(rollout -> rollout.openedBy.equals(event.id())).ifPresent(rollout -> {
            rollout.cause.getCommits().forEach(commit -> each.accept(revision(commit.getId())));
            rollout.cause.getOthers().forEach(other -> each.accept(revision(other)));
        });
    }

    /** {@code Kind/namespace/name}, with or without the empty namespace of a cluster-scoped object. */
    static String object(String name) {
        return "o:" + name.replace("//", "/").toLowerCase(Locale.ROOT) + " ";
    }

    /** A revision, a hash or the start of one, or a cause's words. */
    static String revision(String text) {
        return "r:" + text.toLowerCase(Locale.ROOT);
    }

    static String hashOf(String revision) {
        return revision.substring(revision.lastIndexOf(':') + 1);
    }
}
