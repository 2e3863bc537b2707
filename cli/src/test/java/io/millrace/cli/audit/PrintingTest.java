package io.millrace.cli.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import java.io.ByteArrayOutputStream;
import java.io.PrintWriter;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PrintingTest {
    @ParameterizedTest
    @CsvSource({
        "2026-01-06T11:00:00+01:00, 2026-01-06T10:00:00Z",
        "2026-01-06 10:00:00.5z, 2026-01-06T10:00:00.500Z",
        "2026-01-06, 2026-01-06T00:00:00Z",
        "2h, 2026-01-10T10:00:00Z",
        "1d1h30m, 2026-01-09T10:30:00Z",
        "1w, 2026-01-03T12:00:00Z",
        "now, 2026-01-10T12:00:00Z",
        "2026-01-06T10:00:00,",
        "01/02/2026,",
        "2026-02-30,",
        "2,",
        "'',"
    })
    void aTimeIsExactOrIsRefused(String text, Instant time) {
        assertThat(Times.parse(text, Instant.parse("2026-01-10T12:00:00Z"))).isEqualTo(Optional.ofNullable(time));
    }

    @Test
    void aCellOfCsvIsNeverAFormulaOrTwoCells() {
        assertThat(print(OutputOptions.Format.CSV, "=cmd()", " @x", "a,\"b\"\nc", "a;=b", "\u001b[2J"))
                .isEqualTo(
                        "revision,tookMillis\r\n'=cmd(),1500\r\n' @x,1500\r\n\"a,\"\"b\"\"\nc\",1500\r\n\"a;=b\",1500\r\n [2J,1500\r\n");
    }

    @Test
    void aTableIsAlignedAndCannotSteerTheTerminal() {
        assertThat(print(OutputOptions.Format.TABLE, "a\n\u001b[2J", "", "main@sha1:" + "f".repeat(40))
                        .lines())
                .containsExactly(
                        "REVISION           TOOK",
                        "a [2J              1.5s",
                        "-                  1.5s",
                        "main@sha1:fffffff  1.5s");
    }

    private static String print(OutputOptions.Format format, String... texts) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (Table table = new Table(new PrintWriter(out, false, UTF_8), format, List.of("revision", "tookMillis"))) {
            Stream.of(texts)
                    .forEach(text ->
                            table.add(Json.object().put("revision", text).put("tookMillis", 1500)));
        }
        return out.toString(UTF_8);
    }
}
