package io.millrace.reconciler.unit;

import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.Artifact;
import io.millrace.platform.resource.Conditions;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Pin;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.text.Digests;
import io.millrace.reconciler.drift.Tracker;
import io.millrace.reconciler.gate.GateRules;
import io.millrace.reconciler.gate.Rollbacks;
import io.millrace.reconciler.gate.SelectedGates;
import io.millrace.reconciler.gate.Soak;
import io.millrace.reconciler.peers.Lineage;
import io.millrace.reconciler.peers.Peers;
import io.millrace.schemas.SubjectKey;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Tells when a unit must run because of a gate, an Approval, a Pin, or another unit that its hold depends on. */
final class GateSignals {
    /**
     * How all of that stood when a run began.
     *
     * @param always what concerns any unit
     * @param whileHeld what concerns it only while it is held
     */
    record State(String always, String whileHeld, Set<SubjectKey> awaited) {
        static final State NONE = new State("", "", Set.of());
    }

    private final Map<SubjectKey, State> answered = new ConcurrentHashMap<>();
    private final Map<SubjectKey, Set<SubjectKey>> awaiting = new ConcurrentHashMap<>();
    private final GateResources resources;
    private final Peers peers;
    private final Tracker tracker;
    private final ObjectApi home;
    private final Clock clock;

    GateSignals(GateResources resources, Peers peers, Tracker tracker, ObjectApi home, Clock clock) {
        this.tracker = tracker;
        this.home = home;
        this.resources = resources;
        this.peers = peers;
        this.clock = clock;
    }

    Optional<Pin> pin(Unit unit) {
        return resources.pin(unit);
    }

    boolean maySelect(Unit unit) {
        return !resources.around(unit).isEmpty();
    }

    /** Whether any change is held now, and the unit runs what an earlier spec gave. */
    boolean holdTheSpecOf(Unit unit) throws ApiException, InterruptedException {
        if (!unit.hasSource()
                || !maySelect(unit)
                || Versions.of(unit)
                        .admitted()
                        .filter(version -> version.inputs().generation() != unit.generation())
                        .isEmpty()) {
            return false;
        }
        SelectedGates selected = resources.selecting(unit);
        return !selected.closed(clock.instant()).isEmpty() || selected.needApproval(false);
    }

    /** Whether status still names a gate, though none selects the unit any more. */
    boolean haveLeft(Unit unit) {
        return !maySelect(unit)
                && unit.isHeldBack()
                && Versions.of(unit).back() == null
                && pin(unit).isEmpty()
                && new Soak(new SelectedGates(unit, List.of()), peers, clock.instant())
                        .heldDependencies()
                        .isEmpty();
    }

    boolean haveChanged(Unit unit) {
        State last = answered.getOrDefault(unit.key(), State.NONE);
        return unit.isHeldBack()
                ? !stateOf(unit).equals(last)
                : !always(unit, resources.around(unit)).equals(last.always());
    }

    State stateOf(Unit unit) {
        List<GateRules> gates = resources.around(unit);
        Soak soak = new Soak(new SelectedGates(unit, gates), peers, clock.instant());
        List<Unit> held = soak.heldDependencies();
        List<Object> parts = new ArrayList<>(versions(gates.stream()));
        if (!gates.isEmpty()) {
            peers.source(unit.sourceKey())
                    .ifPresent(source -> parts.add(source.artifact().map(Artifact::digest) + " "
                            + source.condition(Conditions.READY)
                                    .map(ready -> ready.getStatus() + ready.getObservedGeneration())));
        }
        resources
                .approvals(unit)
                .forEach(approval -> parts.add(approval.getMetadata().getUid()));
        soak.named()
                .forEach(key -> parts.add(peers.find(key)
                        .map(other ->
                                Soak.isWatched(other) + " " + Versions.of(other).streak())));
        held.forEach(
                other -> parts.add(other.key() + " " + Versions.of(other).admissions() + other.lastAppliedRevision()));
        Lineage lineage = new Lineage(peers);
        Optional<Unit> parent = lineage.parent(unit).filter(unused -> !gates.isEmpty());
        parent.ifPresent(unused -> parts.add(Rollbacks.isUnderway(unit, peers) + " "
                + (unit.isMarkedForDeletion() && lineage.isWantedByItsParent(unit))));
        return new State(
                always(unit, gates),
                parts.isEmpty() ? "" : Digests.brief(parts.toString()),
                Stream.concat(
                                soak.named().stream(),
                                Stream.concat(held.stream(), parent.stream()).map(Unit::key))
                        .collect(Collectors.toSet()));
    }

    /** A run has gone by this state. */
    void answer(Unit unit, State state) throws InterruptedException {
        if (SelectedGates.among(unit, resources.around(unit)).askAboutTheNamespace()) {
            tracker.follow(
                    unit,
                    Tracker.Purpose.NAMESPACE,
                    home,
                    List.of(ObjectId.of("v1", "Namespace", "", unit.key().namespace())));
        }
        answered.put(unit.key(), state);
        awaiting.compute(unit.key(), (key, old) -> state.awaited().isEmpty() ? null : state.awaited());
    }

    /** The held units that a change of this one may concern. */
    Stream<SubjectKey> awaiting(Unit other) {
        return awaiting.entrySet().stream()
                .filter(entry -> entry.getValue().contains(other.key()))
                .map(Map.Entry::getKey)
                .filter(key -> peers.find(key).filter(Unit::isHeldBack).isPresent());
    }

    void forget(Predicate<SubjectKey> units) {
        answered.keySet().removeIf(units);
        awaiting.keySet().removeIf(units);
    }

    private String always(Unit unit, List<GateRules> gates) {
        return pin(unit).map(pin -> pin.getMetadata().getUid()).orElse("")
                + String.join(
                        " ",
                        versions(gates.stream().filter(gate -> gate.problem().isPresent())))
                + (Rollbacks.isDue(unit) ? unit.ledger().run().checkingSince() : "");
    }

    private static List<String> versions(Stream<GateRules> gates) {
        return gates.map(gate -> gate.resource().getMetadata())
                .map(metadata -> metadata.getUid() + "." + metadata.getGeneration())
                .sorted()
                .toList();
    }
}
