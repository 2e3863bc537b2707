package io.millrace.cli.planning;

import io.millrace.platform.resource.HelmRelease;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.text.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What a plan says of a unit beside its objects. */
final class UnitFindings {
    private UnitFindings() {}

    /** {@code old} is the unit in the base, and {@code edited} says whether any file differs from there. */
    static List<Report.Finding> of(Optional<PlannedUnit> old, PlannedUnit unit, boolean edited) {
        boolean changes = old.filter(
                        found -> found.recipe().inputs().equals(unit.recipe().inputs()))
                .isEmpty();
        Optional<PlannedUnit.Failure> before = old.flatMap(PlannedUnit::failure);
        // The units that it holds are not known, so neither are the files that they read.
        boolean touched =
                edited && before.isPresent() && unit.recipe().mentions().mayReadAnyFile();
        boolean failingRoot = unit.parent.isEmpty() && unit.failure().isPresent();
        if (unit.suspended() && !touched && !(failingRoot && before.isPresent())) {
            return changes
                    ? List.of(new Report.Finding(
                            Report.Kind.NOTE,
                            unit.placement,
                            "it is suspended, so its change waits until it is resumed"))
                    : List.of();
        }
        if (unit.failure().isPresent()) {
            PlannedUnit.Failure failure = unit.failure().get();
            boolean broken =
                    failure.certain() ? !before.equals(unit.failure()) : renderedWithSameGap(old, unit, failure);
            Report.Kind kind = failingRoot || (changes && broken && !unit.suspended())
                    ? Report.Kind.ERROR
                    : changes || touched ? Report.Kind.UNKNOWN : Report.Kind.NOT_PLANNED;
            return List.of(new Report.Finding(
                    kind,
                    unit.placement,
                    failure.why() + (failure.certain() && before.equals(unit.failure()) ? " (as in the base)" : "")));
        }
        if (before.isPresent()) {
            return List.of(new Report.Finding(
                    Report.Kind.UNKNOWN,
                    unit.placement,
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
                && (unit.isRelease()
                        || !old.get().recipe().doubts().equals(unit.recipe().doubts()))
                && old.get().rendered().equals(unit.rendered());
        return Stream.concat(
                        old.filter(found -> changes && unit.isRelease() && isDisplaced(found, unit)).stream()
                                .map(
                                        found -> new Report.Finding(
                                                Report.Kind.REPLACED,
                                                unit.placement,
                                                "its release's name, namespace or chart name changes, so Helm uninstalls all of it first")),
                        notes.stream()
                                .map(note -> new Report.Finding(
                                        blind ? Report.Kind.UNKNOWN : Report.Kind.NOTE, unit.placement, note)))
                .toList();
    }

    /** What a unit lacks is no excuse for a failure if the base did without the same. */
    private static boolean renderedWithSameGap(
            Optional<PlannedUnit> old, PlannedUnit unit, PlannedUnit.Failure failure) {
        List<String> doubts = unit.recipe().doubts();
        return !doubts.isEmpty()
                && !Placeholders.areIn(Json.tree(failure.why()))
                && old.filter(found -> found.failure().isEmpty()
                                && found.recipe().doubts().equals(doubts))
                        .isPresent();
    }

    static Optional<Report.Finding> ofRemoved(PlannedUnit old) {
        return old.failure()
                .map(failure -> new Report.Finding(
                        Report.Kind.UNKNOWN,
                        old.placement,
                        "it is removed, and its objects are not known: " + failure.why()))
                .or(() -> hooks(old, "delete").map(note -> new Report.Finding(Report.Kind.NOTE, old.placement, note)));
    }

    private static Optional<String> hooks(PlannedUnit unit, String action) {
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

    private static boolean isDisplaced(PlannedUnit old, PlannedUnit unit) {
        boolean otherChart = !old.rendered().chart().equals(unit.rendered().chart())
                && !Json.text(unit.object, "/spec/upgrade/chartNameChangeStrategy")
                        .equals("InPlaceUpdate");
        return otherChart || !place(old).equals(place(unit));
    }

    private static Optional<List<String>> place(PlannedUnit state) {
        return state.unit()
                .map(HelmRelease.class::cast)
                .map(unit -> List.of(unit.releaseName(), unit.targetNamespace(), unit.storageNamespace()));
    }
}
