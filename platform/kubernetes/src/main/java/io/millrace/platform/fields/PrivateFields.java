package io.millrace.platform.fields;

import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.StatusEdit;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Which fields of a unit's objects hold something that is not known to be public. Units that it renders inherit that,
 * and the health-checker keeps it out of messages. It is a stored format, and names places, never values.
 *
 * @param forms for each render that may be live, oldest first, its marks one after the other, or {@link #ALL}
 */
public record PrivateFields(Map<String, String> forms) {
    public static final String CONDITION = "millrace.io/PrivateFields";
    public static final PrivateFields UNKNOWN = new PrivateFields(Map.of());
    public static final String ALL = "*";

    private static final int MARK_LENGTH = 8;
    private static final int MAX_FORMS = 3;
    private static final int MAX_MARKS = 1_200;

    public static PrivateFields of(Unit unit) {
        return Conditions.read(unit, CONDITION, PrivateFields.class).orElse(UNKNOWN);
    }

    /** It leaves out the namespace, which an object may get only later. */
    public static String mark(ObjectId id, String path) {
        return Digests.brief(id.kind() + "/" + id.name() + path);
    }

    public static boolean holds(Set<String> marks, ObjectId id, String path) {
        return marks.contains(ALL) || marks.contains(mark(id, path));
    }

    public Optional<Set<String>> form(String name) {
        return Optional.ofNullable(forms.get(name))
                .map(marks -> marks.equals(ALL)
                        ? Set.of(ALL)
                        : IntStream.range(0, marks.length() / MARK_LENGTH)
                                .mapToObj(at -> marks.substring(at * MARK_LENGTH, (at + 1) * MARK_LENGTH))
                                .collect(Collectors.toSet()));
    }

    /** The marks of all forms. With none, nothing is known to be public. */
    public Set<String> marks() {
        return forms.isEmpty()
                ? Set.of(ALL)
                : forms.keySet().stream()
                        .flatMap(name -> form(name).orElseThrow().stream())
                        .collect(Collectors.toSet());
    }

    public PrivateFields with(String name, Set<String> marks) {
        Map<String, String> next = new LinkedHashMap<>(forms);
        next.put(name, marks.contains(ALL) || marks.size() > MAX_MARKS ? ALL : String.join("", new TreeSet<>(marks)));
        next.keySet().stream()
                .limit(Math.max(0, next.size() - MAX_FORMS))
                .toList()
                .forEach(next::remove);
        return new PrivateFields(next);
    }

    public PrivateFields without(String name) {
        Map<String, String> next = new LinkedHashMap<>(forms);
        next.remove(name);
        return new PrivateFields(next);
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return forms.isEmpty() ? edit : edit.put(CONDITION, "True", "Recorded", Json.write(this));
    }
}
