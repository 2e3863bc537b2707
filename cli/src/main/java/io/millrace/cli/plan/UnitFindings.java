package io.millrace.cli.plan;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What a plan says of a unit beside its objects. */
final class UnitFindings {
    private UnitFindings() {}

    /** {@code old} is the unit in the base. */
    static List<Report.Finding> of(Optional<UnitState> old, UnitState unit) {
        boolean changes = old.filter(
                        found -> found.recipe().inputs().equals(unit.recipe().inputs()))
                .isEmpty();
        Optional<UnitState.Failure> before = old.flatMap(UnitState::failure);
        if (unit.suspended()) {
            return changes
                    ? List.of(new Report.Finding(
                            Report.Kind.NOTE, unit.address, "it is suspended, so its change waits until it is resumed"))
                    : List.of();
        }
        if (unit.failure().isPresent()) {
            UnitState.Failure failure = unit.failure().get();
            Report.Kind kind = !changes
                    ? Report.Kind.NOT_PLANNED
                    : failure.certain() && !before.equals(unit.failure()) ? Report.Kind.ERROR : Report.Kind.UNKNOWN;
            return List.of(new Report.Finding(
                    kind,
                    unit.address,
                    failure.why() + (failure.certain() && before.equals(unit.failure()) ? " (as in the base)" : "")));
        }
        if (before.isPresent()) {
            return List.of(new Report.Finding(
                    Report.Kind.UNKNOWN,
                    unit.address,
                    "it renders now, and not in the base: " + before.get().why()));
        }
        List<String> notes = new ArrayList<>();
        unit.recipe().chart().flatMap(ReleaseRecipes.Packaged::withheld).ifPresent(notes::add);
        if (changes) {
            notes.addAll(unit.recipe().doubts());
            notes.addAll(unit.recipe().notes());
            hooks(unit, old.isEmpty() ? "install" : "upgrade").ifPresent(notes::add);
        }
        // Its values may have changed where they cannot be read.
        boolean blind = changes
                && old.isPresent()
                && !unit.recipe().doubts().isEmpty()
                && unit.isRelease()
                && old.get().rendered().equals(unit.rendered());
        return notes.stream()
                .map(note -> new Report.Finding(blind ? Report.Kind.UNKNOWN : Report.Kind.NOTE, unit.address, note))
                .toList();
    }

    static Optional<Report.Finding> ofRemoved(UnitState old) {
        return old.failure()
                .map(failure -> new Report.Finding(
                        Report.Kind.UNKNOWN,
                        old.address,
                        "it is removed, and its objects are not known: " + failure.why()))
                .or(() -> hooks(old, "delete").map(note -> new Report.Finding(Report.Kind.NOTE, old.address, note)));
    }

    private static Optional<String> hooks(UnitState unit, String action) {
        List<String> hooks = unit.rendered().hooks().stream()
                .filter(hook ->
                        Json.text(hook, "/metadata/annotations/helm.sh~1hook").contains("-" + action))
                .map(hook -> ObjectId.of(hook).toString())
                .toList();
        boolean disabled = unit.object
                .at("/spec/" + action.replace("delete", "uninstall") + "/disableHooks")
                .asBoolean(false);
        return hooks.isEmpty() || disabled
                ? Optional.empty()
                : Optional.of("Helm runs the hooks " + String.join(", ", hooks));
    }
}
