package io.millrace.e2e.simulation;

import static java.util.Objects.requireNonNullElse;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.events.RunStarted;
import io.millrace.platform.resource.Inventory;
import io.millrace.platform.resource.Kustomization;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.OwnerLabels;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.resource.UnitLedger;
import io.millrace.platform.resource.Versions;
import io.millrace.platform.text.Json;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.memory.Harness;
import io.millrace.reconciler.memory.MemoryCluster;
import io.millrace.reconciler.memory.Request;
import io.millrace.schemas.Event;
import io.millrace.schemas.Topic;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** What must hold at each write to the cluster and each event, whatever has gone wrong. */
final class Invariants {
    /** Why a release may let go of an object that still has its labels. */
    private static final Set<String> LEFT_BY_HELM =
            Set.of("it is older than the revision that failed", "it is not among the release's manifests");

    /** One turn of one instance, with what it may have seen since it began. */
    private static final class Turn {
        final App app;
        final Set<String> dependencyReadyAt = new HashSet<>();
        final Set<ObjectId> seenHealthy = new HashSet<>();
        final Set<ObjectId> alwaysWanted;
        UnitLedger.Attempt claim;
        /** Whether its run is of a version that had been let through before. */
        boolean repeats;

        boolean dependencyHeld;
        long admissions;
        int lateWrites;

        /** The request that it has just sent, and the object as it was then. */
        Request request;

        JsonNode objectAtRequest;

        final People.Standing standing;

        Turn(App app, Commit head, People.Standing standing) {
            this.standing = standing;
            this.app = app;
            this.alwaysWanted = new HashSet<>(head.values().get(app).keySet());
        }
    }

    private final World world;
    private final Deque<Turn> turns = new ArrayDeque<>();
    private final Map<App, UnitLedger.Attempt> lastRuns = new EnumMap<>(App.class);
    private final Map<App, Integer> sourceAges = new EnumMap<>(App.class);
    private final Map<App, Set<ObjectId>> kept = new EnumMap<>(App.class);
    private final Map<String, Event> byId = new HashMap<>();
    private final Set<String> started = new HashSet<>();
    private final Set<ObjectId> givenUp = new HashSet<>();

    /** What a release has let go of, and what a late request has labelled where the manual says that nothing looks out for it. */
    private final Set<ObjectId> unguarded = new HashSet<>();

    private int eventsRead;

    /** The turn whose request is landing; null while anybody else writes. */
    private Turn writer;

    Invariants(World world) {
        this.world = world;
        world.harness.cluster.watch(this::changed);
    }

    static void require(boolean holds, String invariant, Object about) {
        if (!holds) {
            throw new AssertionError(invariant + ": " + about);
        }
    }

    void during(App app, Runnable turn) {
        turns.push(new Turn(app, world.head, world.people.standing(app)));
        turns.element().admissions = Versions.of(world.unit(app)).admissions();
        look(turns.element());
        try {
            turn.run();
        } finally {
            turns.pop();
            writer = null;
        }
    }

    /** The current turn sends a request, which lands after all that happens {@code meanwhile}. */
    void sending(Request request, Runnable meanwhile) {
        Turn turn = turns.element();
        turn.request = request;
        turn.objectAtRequest = request.verb() == Request.Verb.DELETE
                ? world.harness.cluster.get(request.id()).orElse(null)
                : null;
        writer = null;
        meanwhile.run();
        writer = turn;
    }

    void logWiped() {
        eventsRead = 0;
        started.clear();
    }

    boolean belongsTo(App app, JsonNode live) {
        return OwnerLabels.areOn(live, world.unit(app).ownerLabels()) && !unguarded.contains(ObjectId.of(live));
    }

    /** The checks that need no write to prompt them. */
    void check() {
        for (Event event : world.log().subList(eventsRead, world.log().size())) {
            Event first = requireNonNullElse(byId.putIfAbsent(event.id(), event), event);
            require(
                    first.type().equals(event.type()) && (event.topic() != Topic.REVISIONS || first.equals(event)),
                    "an id names one event",
                    event.id());
            if (event.payload() instanceof RunStarted run) {
                started.add(run.getRunId());
            } else if (event.payload() instanceof ObjectChanged change && change.getAction() == Action.ORPHANED) {
                givenUp.add(ObjectId.of(change.getObject()));
                if (LEFT_BY_HELM.contains(String.valueOf(change.getMessage()))) {
                    unguarded.add(ObjectId.of(change.getObject()));
                }
            }
        }
        eventsRead = world.log().size();
    }

    private void changed(MemoryCluster.Change change) {
        check();
        Optional<App> unit = world.appOf(change.id());
        unit.ifPresent(this::statusWritten);
        if (change.after().isMissingNode()
                || (writer != null
                        && !Differences.between(change.before(), change.after()).isEmpty())) {
            unguarded.remove(change.id());
        }
        if (writer != null
                && unit.isEmpty()
                && !change.id().kind().equals("HelmChart")
                && !change.id().namespace().equals(Harness.OWN_NAMESPACE)) {
            objectWritten(writer, change);
        }
        if (writer != null && writer.app != App.TRUST) {
            App app = writer.app;
            for (ObjectId id : app.objects()) {
                require(
                        isListed(app, id)
                                || world.harness
                                        .cluster
                                        .get(id)
                                        .filter(live -> belongsTo(app, live))
                                        .isEmpty(),
                        "no orphan",
                        id);
            }
        }
        turns.forEach(this::look);
    }

    private boolean isListed(App app, ObjectId id) {
        Unit unit = world.unit(app);
        return unit.inventory().contains(id)
                || (app != App.CHART
                        && new Inventory(unit.ledger().pending().gone())
                                .objects()
                                .contains(id));
    }

    private void look(Turn turn) {
        App dependency = turn.app.dependency;
        if (dependency != null && world.isReady(dependency)) {
            turn.dependencyHeld |= world.unit(dependency).isHeldBack();
            turn.dependencyReadyAt.add(
                    world.unit(dependency).lastAppliedRevision().orElse(""));
        }
        turn.alwaysWanted.retainAll(world.head.values().get(turn.app).keySet());
        turn.app.objects().stream()
                .filter(id -> world.harness
                        .cluster
                        .get(id)
                        .filter(live -> !Commit.valueOf(live).equals(Commit.BROKEN))
                        .isPresent())
                .forEach(turn.seenHealthy::add);
    }

    private void statusWritten(App app) {
        Unit unit = world.unit(app);
        UnitLedger.Attempt run = unit.ledger().run();
        UnitLedger.Attempt last = requireNonNullElse(lastRuns.put(app, run), UnitLedger.NONE.run());
        require(run.sequence() >= last.sequence(), "run numbers never go back", app);
        if (run.sequence() > last.sequence() && run.phase() == UnitLedger.Phase.OPEN) {
            writer.claim = run;
            writer.repeats = unit.isHeldBack()
                    || (writer.dependencyHeld && Versions.of(unit).admissions() == writer.admissions);
        }
        if (run.sequence() > last.sequence() && run.revision().isPresent() && unit.hasSource() && !unit.isHeldBack()) {
            List<JsonNode> states = world.sourceStates.get(unit.sourceKey().kind());
            OptionalInt age = IntStream.range(sourceAges.getOrDefault(app, 0), states.size())
                    .filter(index -> Json.text(states.get(index), "/status/artifact/revision")
                            .equals(run.revision().get()))
                    .findFirst();
            require(age.isPresent(), "no run goes back to a revision that the source has left", app);
            sourceAges.put(app, age.getAsInt());
        }
        if (run.phase() == UnitLedger.Phase.READY && unit instanceof Kustomization) {
            require(unit.lastAppliedRevision().equals(run.revision()), "a ready unit names its run's revision", app);
        }
        if (run.phase() == UnitLedger.Phase.READY && last.phase().applied() && last.phase() != run.phase()) {
            require(
                    unit.inventory().stream()
                            .allMatch(id -> writer.seenHealthy.contains(id)
                                    || run.skipped().contains(id.inventoryId())),
                    "only a healthy unit turns ready",
                    app);
        }
        if (!run.phase().applied()) {
            kept.remove(app);
        } else if (app == App.TRUST) {
            kept.put(app, unit.isHeldBack() ? Set.of() : Set.copyOf(writer.alwaysWanted));
        } else if (unit instanceof Kustomization) {
            kept.put(
                    app,
                    world.commit(run.revision().orElseThrow()).values().get(app).keySet());
        }
    }

    private void objectWritten(Turn turn, MemoryCluster.Change change) {
        ObjectId id = change.id();
        Unit unit = world.unit(turn.app);
        require(
                turn.claim != null && started.contains(turn.claim.id(unit)),
                "no write comes before its RunStarted",
                id);
        world.people.check(turn.app, turn.standing, turn.claim, id);
        // Drift, a prune that was put off and an earlier version belong to inputs that the dependency has let through
        // before.
        if (turn.app.dependency != null
                && !turn.repeats
                && !List.of("drift", "prune").contains(turn.claim.trigger())) {
            boolean inStep = turn.app == App.WEB;
            require(
                    inStep
                            ? turn.dependencyReadyAt.stream().anyMatch(revision -> serves(revision, turn))
                            : !turn.dependencyReadyAt.isEmpty(),
                    "no unit applies before its dependency is ready",
                    id);
        }
        if (change.after().isMissingNode() && turn.app.objects().contains(id)) {
            // helm's deletes have no precondition, so all that it can go by is the object as it was when it sent one.
            JsonNode judged = turn.app == App.CHART ? turn.objectAtRequest : change.before();
            require(judged == null || OwnerLabels.areOn(judged, unit.ownerLabels()), "no stranger is deleted", id);
            require(!kept.getOrDefault(turn.app, Set.of()).contains(id), "no wanted object is deleted", id);
        }
        // The fence's writes change no value.
        if (!unit.ledger().run().equals(turn.claim)
                && !Differences.between(change.before(), change.after()).isEmpty()) {
            require(++turn.lateWrites == 1, "a former owner lands only the request that it has sent", turn.request);
            if (!isListed(turn.app, id) && turn.app != App.TRUST && (turn.app == App.CHART || givenUp.contains(id))) {
                unguarded.add(id);
            }
        }
    }

    /** A dependency that is held need only have come to a commit that has the unit's own change. */
    private boolean serves(String revision, Turn turn) {
        String own = turn.claim.revision().orElseThrow();
        return revision.equals(own)
                || (turn.dependencyHeld
                        && world.commit(revision)
                                .values()
                                .get(turn.app)
                                .equals(world.commit(own).values().get(turn.app)));
    }
}
