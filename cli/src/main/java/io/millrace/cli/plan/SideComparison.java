package io.millrace.cli.plan;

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
    private final Map<Address, RenderChanges> comparers = new HashMap<>();
    private Scopes scopes = new Scopes(Stream.empty());

    SideComparison(Side base, Side head, RenderPool pool) {
        this.base = base;
        this.head = head;
        this.pool = pool;
    }

    Report report(String commit) throws IOException, InterruptedException {
        base.render(unit -> differs(unit, head));
        head.render(unit -> differs(unit, base));
        // What comes or goes may also be in a unit that stays the same.
        Set<Address> lone = Set.copyOf(
                Sets.symmetricDifference(objects(base).keySet(), objects(head).keySet()));
        for (Side side : List.of(base, head)) {
            side.render(unit ->
                    lone.stream().anyMatch(address -> unit.recipe().mentions().mayHold(address.id())));
        }
        base.render(unit ->
                head.unit(unit.address).filter(other -> !other.awaitsRender()).isPresent());
        head.render(unit ->
                base.unit(unit.address).filter(other -> !other.awaitsRender()).isPresent());
        scopes = new Scopes(
                Stream.of(base, head).flatMap(side -> side.units().stream()).flatMap(UnitState::objects));

        Map<Address, List<Side.Held>> before = objects(base);
        Map<Address, List<Side.Held>> after = objects(head);
        Map<Address, Map<Address, ObjectNode>> again = renderAgain();
        List<Report.Change> changes = new ArrayList<>();
        after.forEach((address, holders) -> holders.stream()
                .flatMap(held -> written(address, held, before.getOrDefault(address, List.of()), again).stream())
                .findFirst()
                .ifPresent(changes::add));
        Map<Address, Report.Change> leaving = new HashMap<>();
        before.forEach((address, holders) -> {
            if (!after.containsKey(address)) {
                leaving.put(address, left(address, holders.get(0)));
            }
        });
        leaving.values().forEach(change -> changes.add(withNamespace(change, leaving)));
        return new Report(
                        commit,
                        head.units().size(),
                        changes,
                        head.units().stream()
                                .flatMap(unit -> UnitFindings.of(base.unit(unit.address), unit).stream())
                                .toList())
                .with(base.units().stream()
                        .filter(unit -> head.unit(unit.address).isEmpty())
                        .flatMap(unit -> UnitFindings.ofRemoved(unit).stream())
                        .toList());
    }

    private static boolean differs(UnitState unit, Side other) {
        return other.unit(unit.address)
                .filter(twin -> twin.recipe().inputs().equals(unit.recipe().inputs()))
                .isEmpty();
    }

    private Map<Address, List<Side.Held>> objects(Side side) {
        Map<Address, List<Side.Held>> objects = new HashMap<>();
        for (UnitState unit : side.units()) {
            unit.objects()
                    .forEach(object -> objects.computeIfAbsent(
                                    new Address(unit.target(), scopes.idOf(object)), unused -> new ArrayList<>())
                            .add(new Side.Held(unit, object)));
        }
        return objects;
    }

    /** A second render of each release that changes. What differs from the first is random. */
    private Map<Address, Map<Address, ObjectNode>> renderAgain() throws IOException, InterruptedException {
        List<UnitState> releases = head.units().stream()
                .filter(unit -> unit.isRelease()
                        && differs(unit, base)
                        && unit.failure().isEmpty()
                        && !unit.suspended())
                .toList();
        List<List<ObjectNode>> renders = pool.map(releases, unit -> {
            try {
                return unit.recipe().render().call().objects();
            } catch (Refusal e) {
                throw new Refusal(unit.address + " renders at one time and fails at another: " + Texts.describe(e));
            }
        });
        Map<Address, Map<Address, ObjectNode>> again = new HashMap<>();
        for (int at = 0; at < releases.size(); at++) {
            UnitState unit = releases.get(at);
            Map<Address, ObjectNode> objects = new HashMap<>();
            Stream.concat(unit.rendered().crds().stream(), renders.get(at).stream())
                    .forEach(object -> objects.put(new Address(unit.target(), scopes.idOf(object)), object));
            again.put(unit.address, objects);
        }
        return again;
    }

    private Optional<Report.Change> written(
            Address address, Side.Held now, List<Side.Held> earlier, Map<Address, Map<Address, ObjectNode>> again) {
        UnitState unit = now.unit();
        Optional<Side.Held> old = earlier.stream()
                .filter(held -> held.unit().address.equals(unit.address))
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
        Optional<ObjectNode> second = again.containsKey(unit.address)
                ? Optional.ofNullable(again.get(unit.address).get(address))
                : Optional.of(now.object());
        if (old.isEmpty()) {
            return Optional.of(new Report.Change(
                    Report.Action.CREATE,
                    address,
                    unit,
                    now.object(),
                    second.isEmpty() ? "its name is random" : "",
                    List.of()));
        }
        UnitState former = old.get().unit();
        RenderChanges comparer = former.address.equals(unit.address)
                ? comparers.computeIfAbsent(unit.address, unused -> comparer(former, unit))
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
                        address,
                        unit,
                        now.object(),
                        former.address.equals(unit.address) ? "" : "it moves from " + former.address,
                        fields));
    }

    private static RenderChanges comparer(UnitState former, UnitState unit) {
        return new RenderChanges(Stream.concat(former.objects(), unit.objects()));
    }

    /** Empty if the unit leaves the object alone. */
    private Optional<ObjectNode> sent(Side.Held now, Optional<ObjectNode> before) {
        UnitState unit = now.unit();
        if (unit.rendered().crds().contains(now.object())) {
            String policy = unit.object
                    .at(base.unit(unit.address).isEmpty() ? "/spec/install/crds" : "/spec/upgrade/crds")
                    .asString("Create");
            return Optional.of(now.object())
                    .filter(unused -> policy.equals("CreateReplace") || (policy.equals("Create") && before.isEmpty()));
        }
        return unit.unit().orElse(null) instanceof Kustomization kustomization
                ? RenderChanges.sent(kustomization, now.object(), before)
                : Optional.of(now.object());
    }

    /** Whether it, or a unit above it, does not render in the base. What it holds now may then be there already. */
    private boolean isUnknownInBase(UnitState unit) {
        return base.unit(unit.address)
                .map(old -> old.failure().isPresent())
                .orElseGet(() -> unit.parent.filter(this::isUnknownInBase).isPresent());
    }

    private Report.Change left(Address address, Side.Held old) {
        Optional<String> objection = head.objection(old.unit(), old.object());
        String note = address.id().is("", "Namespace")
                ? "with all that it holds"
                : address.id().isCrd() ? "with every object of its kind" : "";
        return new Report.Change(
                objection.isPresent() ? Report.Action.ORPHAN : Report.Action.DELETE,
                address,
                old.unit(),
                old.object(),
                objection.orElse(note),
                List.of());
    }

    /** Nothing outlives its namespace. */
    private static Report.Change withNamespace(Report.Change change, Map<Address, Report.Change> leaving) {
        Address address = change.address();
        Report.Change namespace = leaving.get(new Address(
                address.cluster(),
                ObjectId.of("v1", "Namespace", "", address.id().namespace())));
        return change.action() == Report.Action.ORPHAN
                        && namespace != null
                        && namespace.action() == Report.Action.DELETE
                ? new Report.Change(
                        Report.Action.DELETE, address, change.unit(), change.object(), "with its namespace", List.of())
                : change;
    }
}
