package io.millrace.cli.planning;

import io.millrace.reconciler.RenderChanges;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** What a plan has found. Deletions come first. */
record Report(String base, int units, List<Change> changes, List<Finding> findings) {
    /** Starts the note of an object that no unit deletes itself. */
    static final String WITH_NAMESPACE = "with its namespace";

    /** What happens to an object, in the order in which it is told. */
    enum Action {
        DELETE,
        ORPHAN,
        CREATE,
        CHANGE
    }

    /** What else is to be said of a unit, in the order in which it is told. */
    enum Kind {
        /** The unit would fail. */
        ERROR,
        /** The cluster would refuse a write. */
        REFUSED,
        /** The cluster would refuse to change a field. */
        IMMUTABLE,
        /** An object or a release would be deleted and made anew. */
        REPLACED,
        /** A gate would hold the change. */
        HELD,
        /** Its inputs change, to an effect that is not known. */
        UNKNOWN,
        /** It cannot be planned, and nothing that is known of it changes. */
        NOT_PLANNED,
        NOTE;

        boolean fails() {
            return this == ERROR || this == REFUSED || this == IMMUTABLE;
        }
    }

    /** {@code random} means that it comes out differently in each render. */
    record Field(RenderChanges.Field values, boolean random) {}

    /**
     * One object.
     *
     * @param object as the unit renders it; it may hold secrets, and is never printed
     * @param note may be empty
     */
    record Change(
            Action action, Placement placement, PlannedUnit unit, ObjectNode object, String note, List<Field> fields) {}

    record Finding(Kind kind, Placement unit, String message) {}

    Report {
        changes = changes.stream()
                .sorted(Comparator.comparing(Change::action)
                        .thenComparing(change -> change.unit().placement.toString())
                        .thenComparing(change -> change.placement().toString()))
                .toList();
        findings = findings.stream()
                .distinct()
                .sorted(Comparator.comparing(Finding::kind)
                        .thenComparing(finding -> finding.unit().toString()))
                .toList();
    }

    Report with(List<Finding> more) {
        return new Report(
                base,
                units,
                changes,
                Stream.concat(findings.stream(), more.stream()).toList());
    }

    int exitCode() {
        if (findings.stream().anyMatch(finding -> finding.kind().fails())) {
            return 2;
        }
        return changes.isEmpty() && findings.stream().noneMatch(finding -> finding.kind() == Kind.UNKNOWN) ? 0 : 1;
    }

    /** The totals in a sentence. It holds no text from the checkout. */
    String summary() {
        List<String> parts = new ArrayList<>();
        for (Action action : Action.values()) {
            add(
                    parts,
                    changes.stream().filter(change -> change.action() == action).count(),
                    "to " + word(action));
        }
        if (parts.isEmpty()) {
            parts.add(exitCode() == 0 && unitsWith(Kind.NOT_PLANNED::equals) == 0 ? "no changes" : "no known changes");
        }
        add(parts, unitsWith(Kind::fails), "would fail");
        add(parts, unitsWith(kind -> kind == Kind.HELD), "would be held");
        add(parts, unitsWith(kind -> kind == Kind.UNKNOWN || kind == Kind.NOT_PLANNED), "not planned");
        return "Plan: " + String.join(", ", parts) + " (" + units + (units == 1 ? " unit" : " units") + ", against "
                + base.substring(0, 12) + ")";
    }

    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    private long unitsWith(Predicate<Kind> kind) {
        return findings.stream()
                .filter(finding -> kind.test(finding.kind()))
                .map(Finding::unit)
                .distinct()
                .count();
    }

    private static void add(List<String> parts, long count, String what) {
        if (count > 0) {
            parts.add(count + (what.startsWith("to ") ? " " : count == 1 ? " unit " : " units ") + what);
        }
    }
}
