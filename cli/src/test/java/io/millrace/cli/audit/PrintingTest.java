package io.millrace.cli.audit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.millrace.platform.text.Json;
import java.io.ByteArrayOutputStream;
import java.io.PrintWriter;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PrintingTest {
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
