package io.millrace.cli.planning;

import com.google.common.collect.Sets;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.RenderChanges;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** Holds the working tree's objects against the base's. */
final class SideComparison {
    private final Side base;
    private final Side head;
    private final RenderPool pool;
    private final Map<Placement, RenderChanges> comparers = new HashMap<>();
    private Scopes scopes = new Scopes(Stream.empty());

    SideComparison(Side base, Side head, RenderPool pool) {
        this.base = base;
        this.head = head;
        this.pool = pool;
    }

    /** {@code edited} says whether any file differs from the base's. */
    Report report(String commit, boolean edited) throws IOException, InterruptedException {
        base.render(unit -> differs(unit, head));
        head.render(unit -> differs(unit, base));
        // What comes or goes may also be in a unit that stays the same.
        Set<Placement> lone = Set.copyOf(
                Sets.symmetricDifference(objects(base).keySet(), objects(head).keySet()));
        for (Side side : List.of(base, head)) {
            side.render(unit ->
                    lone.stream().anyMatch(placement -> unit.recipe().mentions().mayHold(placement.id())));
        }
        // Any unit may have objects in a namespace that goes.
        if (Sets.difference(objects(base).keySet(), objects(head).keySet()).stream()
                .anyMatch(placement -> placement.id().is("", "Namespace"))) {
            head.render(unit -> true);
        }
        base.render(unit ->
                head.unit(unit.placement).filter(other -> !other.awaitsRender()).isPresent());
        head.render(unit ->
                base.unit(unit.placement).filter(other -> !other.awaitsRender()).isPresent());
        scopes = new Scopes(
                Stream.of(base, head).flatMap(side -> side.units().stream()).flatMap(PlannedUnit::objects));

        Map<Placement, List<Side.Held>> before = objects(base);
        Map<Placement, List<Side.Held>> after = objects(head);
        Map<Placement, Map<Placement, ObjectNode>> again = renderAgain();
        List<Report.Change> changes = new ArrayList<>();

        Map<Placement, Report.Change> leaving = new HashMap<>();
        before.forEach((placement, holders) -> {
            if (!after.containsKey(placement)) {
                leaving.put(placement, left(placement, holders.get(0)));
            }
        });
        leaving.values().forEach(change -> changes.add(withNamespace(change, leaving)));
        after.forEach((placement, holders) -> {
            if (before.containsKey(placement) && losesNamespace(placement, leaving)) {
                Side.Held held = holders.get(0);
                changes.add(new Report.Change(
                        Report.Action.DELETE,
                        placement,
                        held.unit(),
                        held.object(),
                        Report.WITH_NAMESPACE + ", though its unit still renders it",
                        List.of()));
            } else {
                holders.stream()
                        .flatMap(held ->
                                written(placement, held, before.getOrDefault(placement, List.of()), again).stream())
                        .findFirst()
                        .ifPresent(change -> changes.add(withRivals(change, holders)));
            }
        });
        return new Report(
                        commit,
                        head.units().size(),
                        changes,
                        head.units().stream()
                                .flatMap(unit -> UnitFindings.of(base.unit(unit.placement), unit, edited).stream())
                                .toList())
                .with(base.units().stream()
                        .filter(unit -> head.unit(unit.placement).isEmpty())
                        .flatMap(unit -> UnitFindings.ofRemoved(unit).stream())
                        .toList());
    }

    private static boolean differs(PlannedUnit unit, Side other) {
        return other.unit(unit.placement)
                .filter(twin -> twin.recipe().inputs().equals(unit.recipe().inputs()))
                .isEmpty();
    }

    private Map<Placement, List<Side.Held>> objects(Side side) {
        Map<Placement, List<Side.Held>> objects = new HashMap<>();
        for (PlannedUnit unit : side.units()) {
            unit.objects()
                    .forEach(object -> objects.computeIfAbsent(
                                    new Placement(unit.target(), scopes.idOf(object)), unused -> new ArrayList<>())
                            .add(new Side.Held(unit, object)));
        }
        return objects;
    }

    /** A second render of each release that changes. What differs from the first is random. */
    private Map<Placement, Map<Placement, ObjectNode>> renderAgain() throws IOException, InterruptedException {
        List<PlannedUnit> releases = head.units().stream()
                .filter(unit -> unit.isRelease()
                        && differs(unit, base)
                        && unit.failure().isEmpty()
                        && !unit.suspended())
                .toList();
        List<List<ObjectNode>> renders = pool.map(releases, unit -> {
            try {
                return unit.recipe().render().call().objects();
            } catch (IOException | Refusal e) {
                throw new Refusal(unit.placement + " renders at one time and fails at another: " + Texts.describe(e));
            }
        });
        Map<Placement, Map<Placement, ObjectNode>> again = new HashMap<>();
        for (int at = 0; at < releases.size(); at++) {
            PlannedUnit unit = releases.get(at);
            Map<Placement, ObjectNode> objects = new HashMap<>();
            Stream.concat(unit.rendered().crds().stream(), renders.get(at).stream())
                    .forEach(object -> objects.put(new Placement(unit.target(), scopes.idOf(object)), object));
            again.put(unit.placement, objects);
        }
        return again;
    }

    private Optional<Report.Change> written(
            Placement placement,
            Side.Held now,
            List<Side.Held> earlier,
            Map<Placement, Map<Placement, ObjectNode>> again) {
        PlannedUnit unit = now.unit();
        Optional<Side.Held> old = earlier.stream()
                .filter(held -> held.unit().placement.equals(unit.placement))
                .findFirst()
                .or(() -> earlier.stream().findFirst());
        Optional<ObjectNode> sent =
                old.filter(held -> held.object().equals(now.object())).isPresent()
                                || (old.isEmpty() && isUnknownInBase(unit))
                        ? Optional.empty()
                        : sent(now, old.map(Side.Held::object));
        if (sent.isEmpty()) {
            return Optional.empty();
        }
        Optional<ObjectNode> second = again.containsKey(unit.placement)
                ? Optional.ofNullable(again.get(unit.placement).get(placement))
                : Optional.of(now.object());
        if (old.isEmpty()) {
            return Optional.of(new Report.Change(
                    Report.Action.CREATE,
                    placement,
                    unit,
                    now.object(),
                    second.isEmpty() ? "its name is random" : "",
                    List.of()));
        }
        PlannedUnit former = old.get().unit();
        RenderChanges comparer = former.placement.equals(unit.placement)
                ? comparers.computeIfAbsent(unit.placement, unused -> comparer(former, unit))
                : comparer(former, unit);
        List<String> random = comparer.between(now.object(), second.orElse(now.object())).stream()
                .map(RenderChanges.Field::path)
                .toList();
        List<Report.Field> fields = comparer.between(old.get().object(), sent.get()).stream()
                .map(field -> new Report.Field(field, random.contains(field.path())))
                .toList();
        return fields.isEmpty()
                ? Optional.empty()
                : Optional.of(new Report.Change(
                        Report.Action.CHANGE,
                        placement,
                        unit,
                        now.object(),
                        former.placement.equals(unit.placement) ? "" : "it moves from " + former.placement,
                        fields));
    }

    private static RenderChanges comparer(PlannedUnit former, PlannedUnit unit) {
        return new RenderChanges(Stream.concat(former.objects(), unit.objects()));
    }

    /** Empty if the unit leaves the object alone. */
    private Optional<ObjectNode> sent(Side.Held now, Optional<ObjectNode> before) {
        PlannedUnit unit = now.unit();
        if (unit.rendered().crds().contains(now.object())) {
            String policy = unit.object
                    .at(base.unit(unit.placement).isEmpty() ? "/spec/install/crds" : "/spec/upgrade/crds")
                    .asString("Create");
            return Optional.of(now.object())
                    .filter(unused -> policy.equals("CreateReplace") || (policy.equals("Create") && before.isEmpty()));
        }
        return unit.unit().orElse(null) instanceof Kustomization kustomization
                ? RenderChanges.sent(kustomization, now.object(), before)
                : Optional.of(now.object());
    }

    /** Whether it, or a unit above it, does not render in the base. What it holds now may then be there already. */
    private boolean isUnknownInBase(PlannedUnit unit) {
        return base.unit(unit.placement)
                .map(old -> old.failure().isPresent())
                .orElseGet(() -> unit.parent.filter(this::isUnknownInBase).isPresent());
    }

    private Report.Change left(Placement placement, Side.Held old) {
        Optional<String> objection = head.objection(old.unit(), old.object());
        String note = placement.id().is("", "Namespace")
                ? "with all that it holds"
                : placement.id().isCrd()
                        ? "with every object of its kind"
                        : head.unit(placement).isPresent() ? "it is the root, so what it manages goes with it" : "";
        return new Report.Change(
                objection.isPresent() ? Report.Action.ORPHAN : Report.Action.DELETE,
                placement,
                head.unit(old.unit().placement).orElse(old.unit()),
                old.object(),
                objection.orElse(note),
                List.of());
    }

    /** Nothing outlives its namespace. */
    private static Report.Change withNamespace(Report.Change change, Map<Placement, Report.Change> leaving) {
        return change.action() == Report.Action.ORPHAN && losesNamespace(change.placement(), leaving)
                ? new Report.Change(
                        Report.Action.DELETE,
                        change.placement(),
                        change.unit(),
                        change.object(),
                        Report.WITH_NAMESPACE,
                        List.of())
                : change;
    }

    private static boolean losesNamespace(Placement placement, Map<Placement, Report.Change> leaving) {
        Report.Change namespace = leaving.get(new Placement(
                placement.cluster(),
                ObjectId.of("v1", "Namespace", "", placement.id().namespace())));
        return namespace != null && namespace.action() == Report.Action.DELETE;
    }

    /** An object that several units render has not moved. */
    private static Report.Change withRivals(Report.Change change, List<Side.Held> holders) {
        List<String> units = holders.stream()
                .map(held -> held.unit().placement.toString())
                .distinct()
                .sorted()
                .toList();
        return units.size() < 2
                ? change
                : new Report.Change(
                        change.action(),
                        change.placement(),
                        change.unit(),
                        change.object(),
                        String.join(" and ", units) + (units.size() == 2 ? " both" : " all") + " hold it",
                        change.fields());
    }
}
