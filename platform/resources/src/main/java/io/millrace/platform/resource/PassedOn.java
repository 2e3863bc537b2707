package io.millrace.platform.resource;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.text.Digests;
import io.millrace.platform.text.Json;
import io.millrace.schemas.SubjectKey;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * The changes behind a unit's latest writes of other units' inputs, newest first. The unit notes each in its status before it writes. It is a stored
 * format: fields may be added, and none may change its meaning.
 */
public record PassedOn(List<Entry> entries) {
    public static final String CONDITION = "millrace.io/PassedOn";

    /** Flux's CRDs allow a condition's message 32 KiB. */
    private static final int MAX_BYTES = 24_000;

    private static final int MAX_ENTRIES = 40;
    private static final int MAX_OBJECTS = 1_200;

    /**
     * One change, and the objects that it was last written to.
     *
     * @param event the id of the RunStarted of the run that wrote them
     * @param objects each as {@link #nameOf} gives it
     */
    public record Entry(String event, Change change, boolean deleted, List<String> objects) {}

    public PassedOn {
        entries = Specs.orEmpty(entries);
    }

    public static PassedOn of(Unit unit) {
        return Conditions.read(unit, CONDITION, PassedOn.class).orElse(new PassedOn(List.of()));
    }

    public static String nameOf(SubjectKey object) {
        return Digests.brief(object.toString());
    }

    public Optional<Entry> to(SubjectKey object) {
        String name = nameOf(object);
        return entries.stream().filter(entry -> entry.objects().contains(name)).findFirst();
    }

    /** The oldest entries give way to these. */
    public PassedOn with(List<Entry> news) {
        Set<String> named = new HashSet<>();
        List<Entry> kept = new ArrayList<>();
        int room = MAX_BYTES;
        for (Entry entry : Stream.concat(news.stream(), entries.stream()).toList()) {
            Entry rest = new Entry(
                    entry.event(),
                    entry.change(),
                    entry.deleted(),
                    entry.objects().stream().filter(named::add).toList().stream()
                            .limit(MAX_OBJECTS)
                            .toList());
            if (!rest.objects().isEmpty() && kept.size() < MAX_ENTRIES) {
                room -= Json.write(rest).getBytes(UTF_8).length;
                if (room >= 0) {
                    kept.add(rest);
                }
            }
        }
        return new PassedOn(kept);
    }

    public StatusEdit writeTo(StatusEdit edit) {
        return edit.put(CONDITION, "True", "Recorded", Json.write(this));
    }
}
