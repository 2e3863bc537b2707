package io.millrace.cli.audit;

import static java.util.stream.Collectors.joining;

import io.millrace.audit.Summaries;
import io.millrace.platform.text.Durations;
import io.millrace.platform.text.Texts;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** Prints rows as they come. Text from a commit or a cluster cannot steer the terminal, nor be a spreadsheet's formula. */
final class Table implements AutoCloseable {
    /** The rows from which the widths are taken. A later one that is wider shifts only itself. */
    private static final int SAMPLE = 1_000;

    private static final int MAX_CELL_BYTES = 80;
    private static final Pattern FORMULA = Pattern.compile("^(\\s*[=+@-]|[\t\r\n])");
    private static final Pattern SEPARATORS = Pattern.compile("[\",;\t\r\n]");
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}&&[^\t\r\n]]");

    private final PrintWriter out;
    private final OutputOptions.Format format;
    private final List<String> columns;
    private final List<List<String>> sample = new ArrayList<>();
    private final int[] widths;
    private boolean sampled;

    Table(PrintWriter out, OutputOptions.Format format, List<String> columns) {
        this.out = out;
        this.format = format;
        this.columns = columns;
        this.widths = new int[columns.size()];
        if (format == OutputOptions.Format.CSV) {
            out.print(String.join(",", columns) + "\r\n");
        } else if (format == OutputOptions.Format.TABLE) {
            line(columns.stream()
                    .map(column -> column.replaceFirst("Millis$", "")
                            .replaceAll("(?=[A-Z])", "-")
                            .toUpperCase(Locale.ROOT))
                    .toList());
        }
    }

    void add(JsonNode row) {
        switch (format) {
            case JSON -> out.println(row.toString());
            case CSV ->
                out.print(columns.stream().map(column -> csv(row.path(column))).collect(joining(",", "", "\r\n")));
            case TABLE ->
                line(columns.stream()
                        .map(column -> cell(column, row.path(column)))
                        .toList());
        }
    }

    /** False once the other end of a pipe has gone. */
    boolean isOpen() {
        return !out.checkError();
    }

    @Override
    public void close() {
        sampled = true;
        sample.forEach(this::line);
        sample.clear();
        out.flush();
    }

    private void line(List<String> cells) {
        if (sampled) {
            StringBuilder line = new StringBuilder();
            for (int i = 0; i < widths.length; i++) {
                line.append(cells.get(i))
                        .append(" "
                                .repeat(2 + Math.max(0, widths[i] - cells.get(i).length())));
            }
            out.println(line.toString().stripTrailing());
            return;
        }
        Arrays.setAll(widths, i -> Math.max(widths[i], cells.get(i).length()));
        sample.add(cells);
        if (sample.size() == SAMPLE) {
            close();
        }
    }

    private String cell(String column, JsonNode value) {
        String text = text(value);
        if (text.isEmpty()) {
            return "-";
        }
        if (column.endsWith("Millis")) {
            return Durations.format(Duration.ofMillis(value.asLong()));
        }
        boolean isValue = column.equals("before") || column.equals("after");
        String brief =
                column.equals("revision") || column.equals("digest") || isValue ? Summaries.shortened(text) : text;
        String line = isPlain(brief) ? brief : Texts.oneLine(brief);
        // Values can be of any length, and names must stay whole.
        return isValue ? Texts.cap(line, MAX_CELL_BYTES) : line;
    }

    private static String csv(JsonNode value) {
        String text = isPlain(text(value))
                ? text(value)
                : UNPRINTABLE.matcher(text(value)).replaceAll(" ");
        String inert = !value.isNumber() && FORMULA.matcher(text).lookingAt() ? "'" + text : text;
        return SEPARATORS.matcher(inert).find() ? '"' + inert.replace("\"", "\"\"") + '"' : inert;
    }

    /** Spares most cells a regular expression, which would take longer than reading their event. */
    private static boolean isPlain(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (text.charAt(i) < ' ' || text.charAt(i) > '~') {
                return false;
            }
        }
        return true;
    }

    private static String text(JsonNode value) {
        if (value.isArray()) {
            return value.valueStream()
                    .map(item -> text(item.isObject() ? item.path("object") : item))
                    .collect(joining(" "));
        }
        return value.isValueNode() && !value.isNull() ? value.asString() : "";
    }
}
