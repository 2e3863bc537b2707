package io.millrace.platform;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.events.SourceFailed;
import io.millrace.events.Subject;
import io.millrace.platform.fields.PrivateFields;
import io.millrace.platform.fields.Unproven;
import io.millrace.platform.log.StoredEvent;
import io.millrace.platform.resource.Inputs;
import io.millrace.platform.resource.LateWrites;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.SourceLedger;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.text.Json;
import io.millrace.schemas.Event;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** What a release has written to status and to changelogs. Each later release must read these very texts. */
class StoredFormatsTest {
    private static final Instant TIME = Instant.parse("2026-01-06T10:00:00Z");

    @Test
    void aUnitsLedger() {
        String stored = """
                {"seenGeneration":3,"suspended":true,"log":"L","run":{"sequence":7,"phase":"CHECKING","trigger":"revision","generation":2,
                 "sources":[{"key":"GitRepository/a/b","revision":"main@sha1:1","digest":"sha256:2"}],
                 "started":"2026-01-06T10:00:00Z","checkingSince":"2026-01-06T10:00:01Z","skipped":["a_b_batch_Job"]}}
                """;
        UnitLedger ledger = new UnitLedger(
                3,
                true,
                "L",
                new UnitLedger.Attempt(
                        7,
                        UnitLedger.Phase.CHECKING,
                        "revision",
                        2,
                        List.of(new UnitLedger.Revision("GitRepository/a/b", "main@sha1:1", "sha256:2")),
                        TIME,
                        TIME.plusSeconds(1),
                        List.of("a_b_batch_Job"),
                        UnitLedger.Rendered.NONE),
                "",
                0,
                null,
                null,
                null,
                null);

        assertThat(Json.parse(stored, UnitLedger.class)).isEqualTo(ledger);
        assertThat(Json.parse(Json.write(ledger), UnitLedger.class)).isEqualTo(ledger);
        assertThat(Json.parse(stored.replace("CHECKING", "OF_A_LATER_RELEASE"), UnitLedger.class)
                        .run())
                .isEqualTo(ledger.run().in(UnitLedger.Phase.INTERRUPTED));
    }

    @Test
    void aUnitsInputs() {
        String stored = """
                {"log":"L","run":{"sequence":7,"phase":"BLOCKED","trigger":"","generation":3,"sources":[],
                 "started":"2026-01-06T10:00:00Z","checkingSince":"2026-01-06T10:00:00Z"},
                 "wanted":{"generation":3,"sources":[{"key":"k","revision":"C","digest":"c"}],"digest":""},
                 "admitted":{"generation":2,"sources":[{"key":"k","revision":"B","digest":"b"}],"digest":"sha256:2"},
                 "healthy":{"generation":1,"sources":[{"key":"k","revision":"A","digest":"a"}],"digest":"sha256:1"}}
                """;
        UnitLedger ledger = Json.parse(stored, UnitLedger.class);

        assertThat(ledger.wantedInputs()).contains(new Inputs(3, List.of(new UnitLedger.Revision("k", "C", "c")), ""));
        assertThat(ledger.admittedInputs())
                .contains(new Inputs(2, List.of(new UnitLedger.Revision("k", "B", "b")), "sha256:2"));
        assertThat(ledger.healthyInputs())
                .contains(new Inputs(1, List.of(new UnitLedger.Revision("k", "A", "a")), "sha256:1"));
    }

    @Test
    void theLateWritesOfARun() {
        String stored = """
                {"doomed":["a_b__ConfigMap"],"until":"2026-01-06T10:00:00Z","gone":[{"id":"a_c__ConfigMap","v":"v1"}]}
                """;
        LateWrites late = Json.parse(stored, LateWrites.class);

        assertThat(late.threatens(ObjectId.of("v1", "ConfigMap", "a", "b"))).isTrue();
        assertThat(late.strays(TIME.minusSeconds(1))).containsExactly(ObjectId.of("v1", "ConfigMap", "a", "c"));
        assertThat(late.strays(TIME)).isEmpty();
    }

    @Test
    void aSourcesLedger() {
        assertThat(Json.parse(
                        "{\"sequence\":4,\"log\":\"L\",\"failure\":\"L R\",\"unpublished\":[\"e\"]}",
                        SourceLedger.class))
                .isEqualTo(new SourceLedger(4, "L", "L R", List.of("e"), false, null, null, null, 0, ""));
    }

    @Test
    void aStoredEvent() {
        Event event = Event.of(
                "u.1",
                TIME,
                "prod",
                new Subject("v1", "GitRepository", "a", "b", "u", Map.of(), Map.of(), false),
                null,
                new SourceFailed("R", "m", false, null));

        assertThat(
                        StoredEvent.read(
                                "27d1039786835dba:BnUuMRhTb3VyY2VGYWlsZWSAlP6r8mYIcHJvZAR2MRpHaXRSZXBvc2l0b3J5AmECYgJ1AAAAAAACAlICbQAAAA=="))
                .contains(event);
        assertThat(StoredEvent.read(StoredEvent.write(event))).contains(event);
        assertThat(StoredEvent.read("0000000000000000:AAAA")).isEmpty();
        assertThat(StoredEvent.read("damaged")).isEmpty();
    }

    @Test
    void aUnitsPrivateFields() {
        PrivateFields fields = Json.parse("{\"forms\":{\"\":\"fSJUOzPb\",\"next\":\"*\"}}", PrivateFields.class);
        ObjectId map = ObjectId.of("v1", "ConfigMap", "a", "b");

        assertThat(fields.form("")).contains(Set.of(PrivateFields.mark(map, "/data/key")));
        assertThat(PrivateFields.holds(fields.form("").orElseThrow(), map, "/data/other"))
                .isFalse();
        assertThat(PrivateFields.holds(fields.marks(), map, "/data/other")).isTrue();
    }

    @Test
    void aUnitsUnprovenForms() {
        assertThat(Json.parse("{\"forms\":{\"cNBTbiKt\":\"12345678\"}}", Unproven.class)
                        .forms())
                .containsOnlyKeys(Unproven.nameOf(ObjectId.of("v1", "ConfigMap", "a", "b")));
    }
}
