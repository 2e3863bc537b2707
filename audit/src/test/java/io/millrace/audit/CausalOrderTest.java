package io.millrace.audit;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.Subject;
import io.millrace.events.UnitWarned;
import io.millrace.schemas.Event;
import io.millrace.schemas.SubjectKey;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CausalOrderTest {
    private final List<String> emitted = new ArrayList<>();
    private final CausalOrder ordered = new CausalOrder(event -> emitted.add(event.id()));

    @Test
    void aCauseComesBeforeItsEffectWhateverTheClocksSayAndRepeatsAreDropped() {
        Stream.of(
                        event("effect", "unit", 0, "cause"),
                        event("after", "unit", 1, "effect"),
                        event("earlier", "source", 2, null),
                        event("effect", "unit", 0, "cause"),
                        event("cause", "source", 3, null),
                        event("cause", "source", 3, null))
                .forEach(ordered::accept);
        assertThat(emitted).containsExactly("earlier", "cause", "effect", "after");
    }

    @Test
    void anEventWhoseCauseIsLostOrCircularKeepsItsPlace() {
        Stream.of(
                        event("a", "u", 0, "lost"),
                        event("b", "v", 1, null),
                        event("c", "u", 61, null),
                        event("d", "u", 62, "e"),
                        event("e", "u", 63, "d"))
                .forEach(ordered::accept);
        assertThat(emitted).containsExactly("a", "b", "c");
        ordered.caughtUp();
        assertThat(emitted).hasSize(5);
    }

    @Test
    void skewedClocksNeverPutAnEffectFirst() {
        Random random = new Random(7);
        int[] skew = random.ints(4, -20, 20).toArray();
        List<Event> events = IntStream.range(0, 4_000)
                .mapToObj(i -> event("e" + i, "clock" + i % 4, i + skew[i % 4], i % 4 == 0 ? null : "e" + (i - 1)))
                .toList();
        events.stream().sorted(Comparator.comparing(Event::time)).forEach(ordered::accept);
        ordered.caughtUp();
        assertThat(emitted).hasSameSizeAs(events);
        assertThat(events).allMatch(event -> emitted.indexOf(event.causedBy()) < emitted.indexOf(event.id()));
    }

    @Test
    void theLastMillionIdsAreRememberedAndNoneIsMistakenForAnother() {
        RecentIds ids = new RecentIds();
        assertThat(IntStream.range(0, 2_200_000).allMatch(i -> ids.add("6f1c2a9e." + i + ".finished")))
                .isTrue();
        assertThat(ids.add("6f1c2a9e.1200000.finished")).isFalse();
        assertThat(ids.add("6f1c2a9e.0.finished")).isTrue();
    }

    @ParameterizedTest
    @CsvSource({
        "app, true",
        "ap, false",
        "a*, true",
        "kustomization/shop/app, true",
        "*/shop/*, true",
        "Kustomization/*, true",
        "*/other/*, false",
        "app*p, false"
    })
    void aSubjectIsNamedInFullOrByItsName(String pattern, boolean covered) {
        assertThat(new EventFilter(List.of(pattern), List.of(), Instant.MIN, Instant.MAX)
                        .covers(new SubjectKey("Kustomization", "shop", "app")))
                .isEqualTo(covered);
    }

    private static Event event(String id, String subject, int second, String cause) {
        return Event.of(
                id,
                Past.START.plusSeconds(second),
                "prod",
                new Subject("v1", "Bundle", "", subject, "u", Map.of(), Map.of(), false),
                cause,
                new UnitWarned("R", "m"));
    }
}
