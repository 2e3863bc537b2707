package io.millrace.cli.planning;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;

/** A report as a pull request's comment. All text from the checkout is inside code blocks. */
final class Markdown {
    /** GitHub takes 65,536 characters. The rest is for the headings, and for what a workflow adds. */
    private static final int ROOM_BYTES = 62_000;

    /** Kept for each section, so that a long one does not crowd out those after it. */
    private static final int RESERVE_BYTES = 4_000;

    private int room = ROOM_BYTES;

    private Markdown() {}

    static String of(Report report) {
        return new Markdown().write(report);
    }

    /** The lines of the objects get their room first, and their fields what is left. */
    private String write(Report report) {
        List<Lines.Section> sections = Lines.of(report);
        List<List<Lines.Item>> kept = new ArrayList<>();
        for (Lines.Section section : sections) {
            int reserve = RESERVE_BYTES * (sections.size() - kept.size() - 1);
            kept.add(section.items().stream()
                    .takeWhile(item -> takes(item.line(), reserve))
                    .toList());
        }
        StringBuilder text = new StringBuilder("### " + report.summary() + "\n");
        for (int at = 0; at < sections.size(); at++) {
            Lines.Section section = sections.get(at);
            text.append("\n**")
                    .append(section.title())
                    .append("** (")
                    .append(section.items().size())
                    .append(")\n\n```diff\n");
            int bare = 0;
            for (Lines.Item item : kept.get(at)) {
                String details = String.join("", item.details());
                boolean fits = takes(details, 0);
                text.append(item.line()).append(fits ? details : "");
                bare += fits ? 0 : 1;
            }
            text.append("```\n");
            int missing = section.items().size() - kept.get(at).size();
            if (missing + bare > 0) {
                text.append("\nLeft out for lack of room: ")
                        .append(missing > 0 ? missing + " more" : "")
                        .append(missing > 0 && bare > 0 ? ", and " : "")
                        .append(bare > 0 ? "the fields of " + bare : "")
                        .append(". `-o text` shows all.\n");
            }
        }
        return text.toString();
    }

    private boolean takes(String text, int reserve) {
        int bytes = text.getBytes(UTF_8).length;
        boolean fits = bytes <= room - reserve;
        room -= fits ? bytes : 0;
        return fits;
    }
}
