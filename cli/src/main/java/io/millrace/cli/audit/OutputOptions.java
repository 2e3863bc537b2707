package io.millrace.cli.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.audit.PlainJson;
import io.millrace.platform.text.Texts;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintWriter;
import java.util.List;
import picocli.CommandLine.Option;

/** The flag that chooses the form of an answer, and the printing of it. */
final class OutputOptions {
    enum Format {
        TABLE,
        JSON,
        CSV
    }

    @Option(
            names = {"-o", "--output"},
            paramLabel = "table|json|csv",
            description = "With json, one object a line, with every field (default: table).")
    private Format format = Format.TABLE;

    Format format() {
        return format;
    }

    /** Starts to print. {@code columns} names the fields that a table or CSV shows. */
    Table open(String... columns) {
        return new Table(standardOutput(), format, List.of(columns));
    }

    static PrintWriter standardOutput() {
        return new PrintWriter(
                new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16), false, UTF_8);
    }

    void print(List<?> rows, String... columns) {
        try (Table table = open(columns)) {
            rows.forEach(row -> table.add(PlainJson.tree(row)));
        }
    }

    /** Says something beside the answer, where it cannot spoil a pipe. */
    static void note(String text) {
        System.err.println("millrace: " + Texts.oneLine(text));
    }
}
