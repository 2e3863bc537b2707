package io.millrace.cli.install;

import io.millrace.cli.resources.Console;
import io.millrace.platform.text.Texts;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What a check has found so far, printed as it is found. */
final class CheckResults {
    private final Set<String> printed = new HashSet<>();
    private int problems;
    private int warnings;
    private final List<String> gaps = new ArrayList<>();

    void fine(String text) {
        print("✔ " + text);
    }

    void warn(String text) {
        warnings += print("⚠ " + text) ? 1 : 0;
    }

    void problem(String text) {
        problems += print("✗ " + text) ? 1 : 0;
    }

    /** Says what could not be checked. The check then never says that all has passed. */
    void gap(long count, String what) {
        if (count > 0) {
            gaps.add(count + " " + what);
        }
    }

    /** Prints the totals, and returns the exit code. */
    int end() {
        if (!gaps.isEmpty()) {
            print("⚠ not checked: " + String.join("; ", gaps));
        }
        print(
                problems + warnings == 0 && gaps.isEmpty()
                        ? "✔ all checks passed"
                        : (problems > 0 ? "✗" : "⚠") + " problems: " + problems + ", warnings: " + warnings);
        return problems > 0 ? 1 : 0;
    }

    private boolean print(String line) {
        boolean news = printed.add(line);
        if (news) {
            Console.print(Texts.oneLine(line) + "\n");
        }
        return news;
    }
}
