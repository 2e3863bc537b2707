package io.millrace.cli.plan;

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
    record Held(UnitState unit, ObjectNode object) {}

    private final Recipes recipes;
    private final RenderPool pool;
    private final Optional<Side> base;

    /** A parent comes before its children. */
    private final Map<Address, UnitState> units = new LinkedHashMap<>();

    private final Map<Address, Held> objects = new HashMap<>();
    private final Map<String, List<JsonNode>> sources = new HashMap<>();
    private final List<UnitState> waiting = new ArrayList<>();
    private final Set<Address> absent = new HashSet<>();

    /** {@code base} is empty for the base itself. */
    Side(Recipes recipes, RenderPool pool, Optional<Side> base) {
        this.recipes = recipes;
        this.pool = pool;
        this.base = base;
    }

    List<UnitState> units() {
        return List.copyOf(units.values());
    }

    Optional<UnitState> unit(Address address) {
        return Optional.ofNullable(units.get(address));
    }

    /** Walks down from the root. It may need what it renders itself, so {@code own} is known from the start. */
    void start(ObjectNode root, List<ObjectNode> own) throws IOException, InterruptedException {
        UnitState unit = new UnitState("", root, Optional.empty());
        own.stream().filter(object -> !Recipes.isUnit(ObjectId.of(object))).forEach(object -> index(unit, object));
        add(unit);
        walk();
        for (UnitState old : base.map(Side::units).orElse(List.of())) {
            // A unit that leaves the files but not the cluster goes on building the new ones.
            if (!units.containsKey(old.address)
                    && old.parent
                            .flatMap(parent -> objection(parent, old.object))
                            .isPresent()) {
                add(new UnitState(old.address.cluster(), old.object, old.parent));
                walk();
            }
        }
    }

    /** Renders those of the units that have not been rendered, and follows what they hold. */
    void render(Predicate<UnitState> which) throws IOException, InterruptedException {
        renderNow(which);
        walk();
    }

    /** Why an object of a unit of the base stays in the cluster if this side does not render it; empty if it is deleted. */
    Optional<String> objection(UnitState old, ObjectNode object) {
        Optional<UnitState> next = unit(old.address);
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

    private void add(UnitState unit) {
        if (units.putIfAbsent(unit.address, unit) == null) {
            waiting.add(unit);
        }
        if (units.size() > MAX_UNITS) {
            throw new Refusal("the cluster's folder leads to more than the limit of " + MAX_UNITS + " units, such as "
                    + unit.address);
        }
    }

    private void walk() throws IOException, InterruptedException {
        while (!waiting.isEmpty()) {
            List<UnitState> round = List.copyOf(waiting);
            List<Optional<Address>> lacks = pool.map(round, this::prepare);
            waiting.clear();
            IntStream.range(0, round.size())
                    .filter(at -> lacks.get(at).isPresent())
                    .forEach(at -> waiting.add(round.get(at)));
            List<Address> awaited = lacks.stream().flatMap(Optional::stream).toList();
            renderNow(unit -> unit.recipe().mentions().leadsOn());
            if (awaited.size() == round.size()) {
                seek(awaited);
            }
        }
    }

    /** Returns what the unit has to wait for, if anything. */
    private Optional<Address> prepare(UnitState unit) throws InterruptedException {
        try {
            unit.follow(recipes.of(
                    unit.object,
                    new Around(unit.address.cluster()),
                    base.flatMap(side -> side.unit(unit.address)).map(UnitState::recipe)));
            return Optional.empty();
        } catch (References.Awaited e) {
            return Optional.of(e.address);
        }
    }

    /** Renders the units that may hold these. With none left, one is given up, and its dependents may then bring the others. */
    private void seek(List<Address> awaited) throws IOException, InterruptedException {
        Map<Address, Long> demand = awaited.stream()
                .collect(Collectors.groupingBy(address -> address, LinkedHashMap::new, Collectors.counting()));
        if (!renderNow(unit -> demand.keySet().stream()
                .anyMatch(address -> unit.recipe().mentions().mayHold(address.id())))) {
            // A Secret is the likeliest to have been made by hand.
            absent.add(Collections.max(
                    demand.keySet(),
                    Comparator.comparing(
                                    (Address address) -> address.id().kind().equals("Secret"))
                            .thenComparing(address -> demand.getOrDefault(address, 0L))));
        }
    }

    private boolean renderNow(Predicate<UnitState> which) throws IOException, InterruptedException {
        List<UnitState> chosen = units.values().stream()
                .filter(unit -> unit.awaitsRender() && which.test(unit))
                .toList();
        List<RenderPool.Outcome> outcomes = pool.map(chosen, unit -> pool.render(unit.recipe()));
        for (int at = 0; at < chosen.size(); at++) {
            UnitState unit = chosen.get(at);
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
    private OfflineRenders.Rendered asBefore(UnitState unit) throws IOException, InterruptedException {
        if (base.isPresent()) {
            base.get().render(old -> old.address.equals(unit.address));
        }
        return base.flatMap(side -> side.unit(unit.address)).orElse(unit).rendered();
    }

    private void index(UnitState unit, ObjectNode object) {
        ObjectId id = ObjectId.of(object);
        objects.put(new Address(unit.target(), id), new Held(unit, object));
        if (Recipes.isUnit(id)) {
            add(new UnitState(unit.target(), object, Optional.of(unit)));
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
            Address address = new Address(cluster, id);
            Held held = objects.get(address);
            if (held == null && !absent.contains(address)) {
                throw new Awaited(address);
            }
            return Optional.ofNullable(held)
                    .or(() -> inBase(address)
                            .filter(old -> objection(old.unit(), old.object()).isPresent()))
                    .map(Held::object);
        }

        @Override
        public boolean isDeleted(ObjectId id) {
            return inBase(new Address(cluster, id)).isPresent() && find(id).isEmpty();
        }

        @Override
        public List<JsonNode> all(String kind, String namespace) {
            return sources.getOrDefault(cluster + " " + kind + " " + namespace, List.of());
        }

        private Optional<Held> inBase(Address address) {
            return base.map(side -> side.objects.get(address));
        }
    }
}
