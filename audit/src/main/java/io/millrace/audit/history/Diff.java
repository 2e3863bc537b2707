package io.millrace.audit.history;

import static java.util.Objects.requireNonNullElse;

import io.millrace.audit.EventFilter;
import io.millrace.audit.Summaries;
import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.schemas.Event;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What differs between two times. A change that was undone in between, as corrected drift is, does not show. */
public final class Diff {
    /** {@code change} is added, removed or changed. {@code object} is null where it is the unit itself. */
    public record Row(
            String subject,
            @Nullable String object,
            String change,
            @Nullable String field,
            @Nullable String before,
            @Nullable String after) {}

    /** {@code exact} is whether equal values mean that nothing changed. */
    private record Net(@Nullable String before, @Nullable String after, boolean exact) {}

    /** By unit and object, and then by field. */
    private final Map<String, Map<String, Net>> fields = new HashMap<>();

    /** The objects that may differ in more than those fields. */
    private final Set<String> incomplete = new HashSet<>();

    private Diff() {}

    public static List<Row> of(Timelines timelines, EventFilter filter, Instant from, Instant to) throws IOException {
        Instant until = filter.upTo(to).until();
        Instant start = Collections.min(List.of(until, Collections.max(List.of(from, filter.since()))));
        Diff diff = new Diff();
        Fleet first = timelines.at(filter::covers, start);
        Fleet second = new Fleet(
                timelines.scan(Timelines.Scope.of(filter::covers, start.plusNanos(1), until), (event, fold) -> {
                    diff.accept(event);
                    return true;
                }));
        return diff.between(first.unitsWithObjects(), second.unitsWithObjects());
    }

    private void accept(Event event) {
        if (event.payload() instanceof ObjectChanged object) {
            String key = event.key() + " " + UnitState.AppliedObject.of(object).id();
            if (object.getTruncated() || object.getAction() == Action.CREATED || object.getAction() == Action.ADOPTED) {
                incomplete.add(key);
            }
            if (object.getAction() == Action.DELETED || object.getAction() == Action.CREATED) {
                fields.remove(key);
            } else if (object.getAction() == Action.CONFIGURED) {
                object.getFields()
                        .forEach(field -> fields.computeIfAbsent(key, unused -> new TreeMap<>())
                                .merge(
                                        field.getPath(),
                                        new Net(
                                                Summaries.before(field),
                                                Summaries.after(field),
                                                !field.getRedacted() && !field.getTruncated()),
                                        (earlier, later) -> new Net(
                                                earlier.before(), later.after(), earlier.exact() && later.exact())));
            }
        }
    }

    private List<Row> between(List<UnitState> first, List<UnitState> second) {
        List<Row> rows = new ArrayList<>();
        pair(first, second, UnitState::subject, (before, after) -> {
            String subject = after.or(() -> before).orElseThrow().subject();
            String change = change(before, after);
            Map<String, Function<UnitState, @Nullable Object>> traits = new TreeMap<>(Map.of(
                    "revision", UnitState::revision, "health", UnitState::health, "suspended", UnitState::suspended));
            traits.forEach((name, trait) -> {
                String was = before.map(trait).map(Object::toString).orElse(null);
                String is = after.map(trait).map(Object::toString).orElse(null);
                // That a new or a removed unit is not suspended is no news.
                if (!requireNonNullElse(was, "false").equals(requireNonNullElse(is, "false"))) {
                    rows.add(new Row(subject, null, change, name, was, is));
                }
            });
            pair(
                    before.map(UnitState::objects).orElse(List.of()),
                    after.map(UnitState::objects).orElse(List.of()),
                    UnitState.AppliedObject::id,
                    (was, is) -> rows.addAll(compare(subject, was, is)));
        });
        return rows;
    }

    private List<Row> compare(
            String subject, Optional<UnitState.AppliedObject> before, Optional<UnitState.AppliedObject> after) {
        UnitState.AppliedObject object = after.or(() -> before).orElseThrow();
        String wereImages = before.map(held -> String.join(" ", held.images()))
                .filter(text -> !text.isEmpty())
                .orElse(null);
        String images = after.map(held -> String.join(" ", held.images()))
                .filter(text -> !text.isEmpty())
                .orElse(null);
        Row summary = new Row(
                subject,
                object.object(),
                change(before, after),
                Objects.equals(wereImages, images) ? null : "images",
                wereImages,
                images);
        if (before.isEmpty() || after.isEmpty()) {
            return List.of(summary);
        }
        String wasDigest = before.get().digest();
        if (wasDigest != null && wasDigest.equals(object.digest())) {
            return List.of();
        }
        List<Row> rows = fields.getOrDefault(subject + " " + object.id(), Map.of()).entrySet().stream()
                .filter(field -> !field.getValue().exact()
                        || !Objects.equals(
                                field.getValue().before(), field.getValue().after()))
                .map(field -> new Row(
                        subject,
                        object.object(),
                        "changed",
                        field.getKey(),
                        field.getValue().before(),
                        field.getValue().after()))
                .toList();
        if ((!rows.isEmpty() && !incomplete.contains(subject + " " + object.id()))
                || Objects.equals(wasDigest, object.digest())) {
            return rows;
        }
        // It was made anew, or changed while nothing was recorded.
        return Stream.concat(
                        rows.stream(),
                        Stream.of(
                                summary.field() != null
                                        ? summary
                                        : new Row(
                                                subject,
                                                object.object(),
                                                "changed",
                                                "digest",
                                                wasDigest,
                                                object.digest())))
                .toList();
    }

    private static String change(Optional<?> before, Optional<?> after) {
        return before.isEmpty() ? "added" : after.isEmpty() ? "removed" : "changed";
    }

    private static <T> void pair(
            List<T> before, List<T> after, Function<T, String> key, BiConsumer<Optional<T>, Optional<T>> each) {
        Map<String, T> earlier = before.stream().collect(Collectors.toMap(key, item -> item));
        Map<String, T> later = after.stream().collect(Collectors.toMap(key, item -> item));
        Stream.concat(earlier.keySet().stream(), later.keySet().stream())
                .distinct()
                .sorted()
                .forEach(name ->
                        each.accept(Optional.ofNullable(earlier.get(name)), Optional.ofNullable(later.get(name))));
    }
}
