package io.millrace.audit.history;

import io.millrace.audit.Summaries;
import io.millrace.events.Action;
import io.millrace.events.ChangeDecided;
import io.millrace.events.DeliveryAbandoned;
import io.millrace.events.FieldChange;
import io.millrace.events.ObjectChanged;
import io.millrace.events.Outcome;
import io.millrace.events.Readiness;
import io.millrace.events.ReadinessChanged;
import io.millrace.events.RunFinished;
import io.millrace.events.SourceFailed;
import io.millrace.events.UnitWarned;
import io.millrace.schemas.ChangeDecisions;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** One line of a timeline. {@code tone} is good, bad or plain. {@code more} says that fields were left out. */
public record Entry(
        Instant time,
        String id,
        String subject,
        String type,
        String tone,
        String summary,
        @Nullable String object,
        List<Field> fields,
        boolean more) {
    static final Comparator<Entry> BY_TIME = Comparator.comparing(Entry::time).thenComparing(Entry::id);

    private static final int FIELDS_KEPT = 30;

    /** {@code manager} is the one that had the field before. */
    public record Field(
            String path,
            @Nullable String before,
            @Nullable String after,
            @Nullable String manager) {}

    static Entry of(Event event) {
        SpecificRecord payload = event.payload();
        ObjectChanged object = payload instanceof ObjectChanged changed ? changed : null;
        List<FieldChange> fields = object == null ? List.of() : object.getFields();
        return new Entry(
                event.time(),
                event.id(),
                event.key().toString(),
                event.type(),
                tone(payload),
                object == null ? Summaries.of(event) : Summaries.headline(object),
                object == null ? null : Summaries.name(object.getObject()),
                fields.stream()
                        .limit(FIELDS_KEPT)
                        .map(field -> new Field(
                                field.getPath(), Summaries.before(field), Summaries.after(field), field.getManager()))
                        .toList(),
                fields.size() > FIELDS_KEPT || (object != null && object.getTruncated()));
    }

    private static String tone(@Nullable SpecificRecord payload) {
        if (payload instanceof ReadinessChanged verdict) {
            return verdict.getState() == Readiness.READY ? "good" : "bad";
        }
        return payload instanceof SourceFailed
                        || (payload instanceof ChangeDecided decided && ChangeDecisions.isAlarming(decided))
                        || payload instanceof UnitWarned
                        || payload instanceof DeliveryAbandoned
                        || (payload instanceof ObjectChanged object && object.getAction() == Action.DRIFT_SEEN)
                        || (payload instanceof RunFinished run && run.getOutcome() == Outcome.FAILED)
                ? "bad"
                : "plain";
    }
}
