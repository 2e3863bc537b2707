package io.millrace.cli.planning;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.millrace.platform.text.Texts;
import io.millrace.platform.yaml.YamlWriter;
import io.millrace.reconciler.RenderChanges;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.eclipse.jgit.diff.Edit;
import org.eclipse.jgit.diff.HistogramDiff;
import org.eclipse.jgit.diff.RawText;
import org.eclipse.jgit.diff.RawTextComparator;
import tools.jackson.databind.JsonNode;

/**
 * A report as lines of a diff. Each line starts with a mark of ours and holds no control character, so no text from the
 * checkout can end a code block, steer a terminal or pass for a command to a CI runner.
 */
final class Lines {
    private static final int MAX_LINE_BYTES = 2000;
    private static final Pattern UNSEEN = Pattern.compile("\\p{Cf}");

    /** An object or a finding, and its fields. */
    record Item(String line, List<String> details) {}

    record Section(String title, List<Item> items) {}

    private Lines() {}

    /** Those that have anything to say, deletions first. */
    static List<Section> of(Report report) {
        return Stream.of(
                        changes(report, Report.Action.DELETE, "Deleted", "-"),
                        findings(report, "Would fail", Report.Kind::fails),
                        findings(report, "Deleted and made anew", Set.of(Report.Kind.REPLACED)::contains),
                        findings(report, "Held by a gate", Set.of(Report.Kind.HELD)::contains),
                        changes(report, Report.Action.ORPHAN, "Left in the cluster, and no longer managed", "!"),
                        changes(report, Report.Action.CREATE, "Created", "+"),
                        changes(report, Report.Action.CHANGE, "Changed", "~"),
                        findings(report, "Not planned", Set.of(Report.Kind.UNKNOWN, Report.Kind.NOT_PLANNED)::contains),
                        findings(report, "Notes", Set.of(Report.Kind.NOTE)::contains))
                .filter(section -> !section.items().isEmpty())
                .toList();
    }

    static String text(Report report) {
        StringBuilder text = new StringBuilder();
        for (Section section : of(report)) {
            text.append(section.title()).append(":\n");
            section.items().forEach(item -> text.append(item.line()).append(String.join("", item.details())));
            text.append('\n');
        }
        return text + report.summary() + "\n";
    }

    private static Section changes(Report report, Report.Action action, String title, String mark) {
        return new Section(
                title,
                report.changes().stream()
                        .filter(change -> change.action() == action)
                        .map(change -> new Item(
                                line(mark + " " + change.placement() + " [" + change.unit().placement + "]"
                                        + (change.note().isEmpty() ? "" : ": " + change.note())),
                                change.fields().stream()
                                        .flatMap(Lines::field)
                                        .map(Lines::line)
                                        .toList()))
                        .toList());
    }

    private static Section findings(Report report, String title, Predicate<Report.Kind> kinds) {
        return new Section(
                title,
                report.findings().stream()
                        .filter(finding -> kinds.test(finding.kind()))
                        .map(finding -> new Item(line("! " + finding.unit() + ": " + finding.message()), List.of()))
                        .toList());
    }

    private static Stream<String> field(Report.Field field) {
        RenderChanges.Field values = field.values();
        String marks =
                (values.secret() ? " (secret)" : "") + (field.random() ? " (random: it differs in each render)" : "");
        return Stream.concat(
                Stream.of("|   " + values.path() + marks),
                marks.isEmpty() ? diff(spelt(values.before()), spelt(values.after())) : Stream.empty());
    }

    /** A list, a mapping or a text of several lines is compared line by line. */
    private static String spelt(JsonNode value) {
        if (value.isMissingNode()) {
            return "";
        }
        return value.isString() && value.asString().strip().contains("\n")
                ? value.asString()
                : value.isContainer() && !value.isEmpty() ? YamlWriter.write(value) : value + "\n";
    }

    private static Stream<String> diff(String before, String after) {
        RawText old = new RawText(before.getBytes(UTF_8));
        RawText next = new RawText(after.getBytes(UTF_8));
        List<String> lines = new ArrayList<>();
        int shown = 0;
        for (Edit edit : new HistogramDiff().diff(RawTextComparator.DEFAULT, old, next)) {
            if (edit.getBeginA() > shown + 2) {
                lines.add("|     ...");
            }
            IntStream.range(Math.max(shown, edit.getBeginA() - 2), edit.getBeginA())
                    .forEach(at -> lines.add("|     " + old.getString(at)));
            IntStream.range(edit.getBeginA(), edit.getEndA()).forEach(at -> lines.add("-     " + old.getString(at)));
            IntStream.range(edit.getBeginB(), edit.getEndB()).forEach(at -> lines.add("+     " + next.getString(at)));
            shown = edit.getEndA();
        }
        return lines.stream();
    }

    private static String line(String text) {
        return Texts.cap(UNSEEN.matcher(Texts.oneLine(text)).replaceAll("?"), MAX_LINE_BYTES) + "\n";
    }
}
