package io.millrace.platform.resource;

import io.millrace.events.Cause;
import io.millrace.platform.text.Json;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A unit's last change, and how its inputs stood when they were last read. It is a stored format: fields may be added, and none may change its
 * meaning.
 *
 * @param last null when the inputs have not changed since Millrace first met them
 * @param judged whether a run of that change is known to have passed or failed
 * @param spec a digest of the spec, less the fields that only say when to run
 * @param files changes with the files that the unit reads; empty when that is not known
 * @param render changes with what the inputs give, or with why they give nothing
 * @param origins for each source that the files come from, the last revision that could be rendered
 * @param objects the unit's own resource, its sources, and the ConfigMaps and Secrets that it reads, by a digest of their names
 */
public record ChangeLedger(
        @Nullable Change last,
        boolean judged,
        String spec,
        String files,
        String render,
        Map<String, Position> origins,
        Map<String, Seen> objects) {
    public static final String CONDITION = "millrace.io/Change";

    /** A revision, and when the unit came to it. */
    public record Position(String revision, Instant time) {}

    /** An object's version, and the event of the last {@link PassedOn.Entry} for it that has been taken into account. */
    public record Seen(String version, String event) {}

    public ChangeLedger {
        origins = new TreeMap<>(Specs.orEmpty(origins));
        objects = new TreeMap<>(Specs.orEmpty(objects));
    }

    public static Optional<ChangeLedger> of(Unit unit) {
        return Conditions.read(unit, CONDITION, ChangeLedger.class);
    }

    /** The unit's last change, as events carry it. */
    public static Optional<Cause> causeOf(Unit unit) {
        return of(unit).map(ChangeLedger::last).map(Change::toCause);
    }

    /** Whether the unit's present spec has been taken into account. */
    public static boolean isCurrent(Unit unit) {
        return of(unit).map(ledger -> ledger.objects().get(PassedOn.nameOf(unit.key())))
                .filter(seen -> seen.version().equals(Long.toString(unit.generation())))
                .isPresent();
    }

    public ChangeLedger having(Change change) {
        return new ChangeLedger(change, judged, spec, files, render, origins, objects);
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return edit.put(CONDITION, "True", "Recorded", Json.write(this));
    }
}
