package io.millrace.reconciler.peers;

import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BacklogTest {
    /** As a release has written it to status. */
    private static final String STORED = """
        {"causes":[{"source":"GitRepository/a/b","revision":"B"}],"opened":"2026-01-06T12:00:00Z","since":"2026-01-06T10:00:00Z",
         "settled":[{"source":"GitRepository/a/b","revision":"A"}],"brokenAt":[]}""";

    @ParameterizedTest
    @CsvSource({
        "12:00:01, B, true",
        "11:59:59, B, true",
        "12:30:00, C, true",
        "11:00:00, skipped, true",
        "11:59:59, A, false",
        "09:00:00, older, false"
    })
    void aChangeExplainsWhatBrokeSinceTheLastRevisionThatWasCarriedOut(
            String time, String revision, boolean explained) {
        Backlog backlog = Json.parse(STORED, Backlog.class);

        assertThat(backlog.explains(
                        Instant.parse("2026-01-06T" + time + "Z"),
                        List.of(new Lineage.Mark("GitRepository/a/b", revision))))
                .isEqualTo(explained);
    }
}
