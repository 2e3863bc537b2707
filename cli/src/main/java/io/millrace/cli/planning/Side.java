package io.millrace.cli.planning;

import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.service.Refusal;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.OfflineRenders;
import io.millrace.reconciler.RenderChanges;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The units that one side of a plan leads to, from its root down, and the objects of those that had to be rendered. */
final class Side {
    private static final int MAX_UNITS = 20_000;

    /** An object, and the unit that renders it. */
    record Held(PlannedUnit unit, ObjectNode object) {}

    private final Recipes recipes;
    private final RenderPool pool;
    private final Optional<Side> base;

    /** A parent comes before its children. */
    private final Map<Placement, PlannedUnit> units = new LinkedHashMap<>();

    private final Map<Placement, Held> objects = new HashMap<>();
    private final Map<String, List<JsonNode>> sources = new HashMap<>();
    private final List<PlannedUnit> waiting = new ArrayList<>();
    private final Set<Placement> absent = new HashSet<>();

    /** {@code base} is empty for the base itself. */
    Side(Recipes recipes, RenderPool pool, Optional<Side> base) {
        this.recipes = recipes;
        this.pool = pool;
        this.base = base;
    }

    List<PlannedUnit> units() {
        return List.copyOf(units.values());
    }

    Optional<PlannedUnit> unit(Placement placement) {
        return Optional.ofNullable(units.get(placement));
    }

    /** Walks down from the root. It may need what it renders itself, so {@code own} is known from the start. */
    void start(ObjectNode root, List<ObjectNode> own) throws IOException, InterruptedException {
        PlannedUnit unit = new PlannedUnit("", root, Optional.empty());
        own.stream().filter(object -> !Recipes.isUnit(ObjectId.of(object))).forEach(object -> index(unit, object));
        add(unit);
        walk();
        for (PlannedUnit old : base.map(Side::units).orElse(List.of())) {
            // A unit that leaves the files but not the cluster goes on building the new ones.
            if (!units.containsKey(old.placement)
                    && old.parent
                            .flatMap(parent -> objection(parent, old.object))
                            .isPresent()) {
                add(new PlannedUnit(old.placement.cluster(), old.object, old.parent));
                walk();
            }
        }
    }

    /** Renders those of the units that have not been rendered, and follows what they hold. */
    void render(Predicate<PlannedUnit> which) throws IOException, InterruptedException {
        renderNow(which);
        walk();
    }

    /** Why an object of a unit of the base stays in the cluster if this side does not render it; empty if it is deleted. */
    Optional<String> objection(PlannedUnit old, ObjectNode object) {
        Optional<PlannedUnit> next = unit(old.placement);
        if (old.rendered().crds().contains(object)) {
            return Optional.of("the CRDs in a chart's crds folder are never deleted");
        }
        if (next.filter(found -> !found.target().equals(old.target())).isPresent()) {
            return Optional.of("its unit goes to another cluster");
        }
        Optional<Unit> unit = next.orElse(old).unit();
        if (next.isEmpty()) {
            unit.ifPresent(removed -> removed.getMetadata().setDeletionTimestamp(Instant.EPOCH.toString()));
        }
        return unit.isPresent()
                ? RenderChanges.objection(unit.get(), object)
                : Optional.of("an annotation on it forbids pruning")
                        .filter(unused -> Json.text(object, "/metadata/annotations/fluxcd.controlplane.io~1prune")
                                .equals("disabled"));
    }

    private void add(PlannedUnit unit) {
        if (units.putIfAbsent(unit.placement, unit) == null) {
            waiting.add(unit);
        }
        if (units.size() > MAX_UNITS) {
            throw new Refusal("the cluster's folder leads to more than the limit of " + MAX_UNITS + " units, such as "
                    + unit.placement);
        }
    }

    private void walk() throws IOException, InterruptedException {
        while (!waiting.isEmpty()) {
            List<PlannedUnit> round = List.copyOf(waiting);
            List<Optional<Placement>> lacks = pool.map(round, this::prepare);
            waiting.clear();
            IntStream.range(0, round.size())
                    .filter(at -> lacks.get(at).isPresent())
                    .forEach(at -> waiting.add(round.get(at)));
            List<Placement> awaited = lacks.stream().flatMap(Optional::stream).toList();
            renderNow(unit -> unit.recipe().mentions().leadsOn());
            if (awaited.size() == round.size()) {
                seek(awaited);
            }
        }
    }

    /** Returns what the unit has to wait for, if anything. */
    private Optional<Placement> prepare(PlannedUnit unit) throws InterruptedException {
        try {
            unit.follow(recipes.of(
                    unit.object,
                    new Around(unit.placement.cluster()),
                    base.flatMap(side -> side.unit(unit.placement)).map(PlannedUnit::recipe)));
            return Optional.empty();
        } catch (References.Awaited e) {
            return Optional.of(e.placement);
        }
    }

    /** Renders the units that may hold these. With none left, one is given up, and its dependents may then bring the others. */
    private void seek(List<Placement> awaited) throws IOException, InterruptedException {
        Map<Placement, Long> demand = awaited.stream()
                .collect(Collectors.groupingBy(placement -> placement, LinkedHashMap::new, Collectors.counting()));
        if (!renderNow(unit -> demand.keySet().stream()
                .anyMatch(placement -> unit.recipe().mentions().mayHold(placement.id())))) {
            // A Secret is the likeliest to have been made by hand.
            absent.add(Collections.max(
                    demand.keySet(),
                    Comparator.comparing((Placement placement) ->
                                    placement.id().kind().equals("Secret"))
                            .thenComparing(placement -> demand.getOrDefault(placement, 0L))));
        }
    }

    private boolean renderNow(Predicate<PlannedUnit> which) throws IOException, InterruptedException {
        List<PlannedUnit> chosen = units.values().stream()
                .filter(unit -> unit.awaitsRender() && which.test(unit))
                .toList();
        List<RenderPool.Outcome> outcomes = pool.map(chosen, unit -> pool.render(unit.recipe()));
        for (int at = 0; at < chosen.size(); at++) {
            PlannedUnit unit = chosen.get(at);
            Optional<OfflineRenders.Rendered> rendered =
                    outcomes.get(at).rendered().filter(unused -> base.isEmpty() || !unit.suspended());
            unit.end(
                    rendered.isPresent() ? rendered.get() : asBefore(unit),
                    outcomes.get(at).failure());
            unit.objects().forEach(object -> index(unit, object));
        }
        return !chosen.isEmpty();
    }

    /** A unit that fails or is suspended leaves the cluster as it is. */
    private OfflineRenders.Rendered asBefore(PlannedUnit unit) throws IOException, InterruptedException {
        if (base.isPresent()) {
            base.get().render(old -> old.placement.equals(unit.placement));
        }
        return base.flatMap(side -> side.unit(unit.placement)).orElse(unit).rendered();
    }

    private void index(PlannedUnit unit, ObjectNode object) {
        ObjectId id = ObjectId.of(object);
        objects.put(new Placement(unit.target(), id), new Held(unit, object));
        if (Recipes.isUnit(id)) {
            add(new PlannedUnit(unit.target(), object, Optional.of(unit)));
        } else if (id.group().startsWith("source.")) {
            sources.computeIfAbsent(unit.target() + " " + id.kind() + " " + id.namespace(), unused -> new ArrayList<>())
                    .add(0, object);
        }
    }

    /** The objects in one cluster. */
    private final class Around implements References {
        private final String cluster;

        Around(String cluster) {
            this.cluster = cluster;
        }

        @Override
        public Optional<ObjectNode> find(ObjectId id) {
            Placement placement = new Placement(cluster, id);
            Held held = objects.get(placement);
            if (held == null && !absent.contains(placement)) {
                throw new Awaited(placement);
            }
            return Optional.ofNullable(held)
                    .or(() -> inBase(placement)
                            .filter(old -> objection(old.unit(), old.object()).isPresent()))
                    .map(Held::object);
        }

        @Override
        public boolean isDeleted(ObjectId id) {
            return inBase(new Placement(cluster, id)).isPresent() && find(id).isEmpty();
        }

        @Override
        public List<JsonNode> all(String kind, String namespace) {
            return sources.getOrDefault(cluster + " " + kind + " " + namespace, List.of());
        }

        private Optional<Held> inBase(Placement placement) {
            return base.map(side -> side.objects.get(placement));
        }
    }
}
