package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNull;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.events.PlannedWrite;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.ObjectRecords;
import io.millrace.reconciler.compare.PruneRule;
import io.millrace.reconciler.compare.Takeover;
import io.millrace.reconciler.decide.Precedence;
import io.millrace.reconciler.decide.PruneGate;
import io.millrace.reconciler.decide.Result;
import io.millrace.reconciler.decide.RunFailure;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.plan.OldVersions;
import io.millrace.reconciler.plan.Scope;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One action of Helm, as the objects show it: what is live before it, and what has become of each after it. */
final class Change {
    private static final int TRIES = 5;

    private final Job job;
    private final Scope scope;
    private final Optional<Release> from;
    private final Map<String, ObjectNode> old;
    private final Map<String, ObjectNode> wanted;
    private final Map<String, ObjectId> inventory = new LinkedHashMap<>();
    private final Map<String, ObjectId> all = new LinkedHashMap<>();
    private final Map<String, JsonNode> before;
    private final Set<String> leftovers = new LinkedHashSet<>();
    private final Set<String> deferred = new HashSet<>();
    private Instant sparedBefore = Instant.MIN;

    /** The release goes from a revision to {@code objects}. Whatever else is in {@code inventory} leaves the unit. */
    Change(Job job, Optional<Release> from, List<ObjectNode> objects, List<ObjectId> inventory)
            throws RunFailure, ApiException, InterruptedException {
        this.job = job;
        this.scope = job.scope();
        this.from = from;
        this.old = byId(from.isPresent() ? Manifests.of(from.get(), scope) : List.of());
        this.wanted = byId(objects);
        inventory.forEach(id -> this.inventory.put(id.inventoryId(), id));
        all.putAll(this.inventory);
        Stream.concat(old.values().stream(), objects.stream())
                .map(ObjectId::of)
                .forEach(id -> all.put(id.inventoryId(), id));
        this.before = read();
        job.leftovers(List.copyOf(old.values())).stream()
                .map(ObjectId::inventoryId)
                .filter(id -> this.inventory.containsKey(id) && before.containsKey(id))
                .forEach(leftovers::add);
    }

    /** Keeps helm from deleting these, and keeps them in the inventory. */
    Change defer(List<ObjectId> objects) {
        objects.forEach(id -> deferred.add(id.inventoryId()));
        job.run().trial().drop(objects);
        return this;
    }

    /** A remedy takes back what a revision has made, and not what it has only taken over. */
    Change sparingOlderThan(Optional<Instant> time) {
        sparedBefore = time.orElse(Instant.MIN);
        return this;
    }

    List<ObjectId> writes() {
        return changing().map(this::id).toList();
    }

    /** Turns helm's writes into dry runs for the objects that a unit of higher rank keeps, and says so. */
    void yieldToOthers() throws IOException, InterruptedException {
        Set<String> paths = new HashSet<>();
        List<String> told = new ArrayList<>();
        for (String id : wanted.keySet()) {
            Optional<Unit> keeper = keeper(id);
            if (keeper.isPresent()) {
                paths.add(scope.api().path(id(id)));
                told.add(id(id) + ": " + Precedence.lost(job.unit(), keeper.get()));
            }
        }
        job.bench().sparing(paths);
        if (!told.isEmpty()) {
            job.run().warn("ObjectContested", Texts.message(String.join("\n", told)));
        }
    }

    private Optional<Unit> keeper(String id) {
        return Optional.ofNullable(before.get(id)).flatMap(live -> Precedence.keeper(job.unit(), live, scope.peers()));
    }

    List<PlannedWrite> planned() {
        return Stream.concat(
                        changing()
                                .map(id -> new PlannedWrite(
                                        id(id).toRef(), before.containsKey(id) ? Action.CONFIGURED : Action.CREATED)),
                        deletes().stream().map(id -> new PlannedWrite(id.toRef(), Action.DELETED)))
                .toList();
    }

    List<ObjectId> deletes() {
        return leaving()
                .filter(id -> objection(id).isEmpty() && !deferred.contains(id))
                .map(this::id)
                .toList();
    }

    /** The paths of the objects that Helm would delete, and that must stay. The others are looked at again as it deletes them. */
    Set<String> strangers() throws ApiException, InterruptedException {
        Set<String> paths = new HashSet<>();
        for (String id : leaving().toList()) {
            if (scope.api().namespaced(id(id)).isEmpty()) {
                continue;
            }
            String path = scope.api().path(id(id));
            if (deferred.contains(id) || passedOn(id).isPresent()) {
                paths.add(path);
            } else {
                job.bench().beforeDeleting(path, () -> isStillOurs(id));
            }
        }
        return paths;
    }

    private boolean isStillOurs(String id) throws ApiException, InterruptedException {
        scope.api().get(id(id)).ifPresent(live -> before.put(id, live));
        return objection(id).isEmpty();
    }

    /** Refuses an object that does not fit the schema of one of Kubernetes's own kinds, which no hook can mend. */
    void checkTypes() throws RunFailure, InterruptedException {
        for (String id : changing().filter(id -> !id(id).group().contains(".")).toList()) {
            try {
                scope.api().dryRun(requireNonNull(wanted.get(id)), job.unit().fieldManager());
            } catch (ApiException e) {
                if (Texts.describe(e).contains("typed patch object")) {
                    throw Scope.failure(Result.BUILD_FAILED, id(id), "dry-run", e);
                }
            }
        }
    }

    /** Takes the fields that Helm has set under another name or in another way, or applying would not remove them. */
    void takeOver() throws ApiException, InterruptedException {
        for (Map.Entry<String, ObjectNode> entry : wanted.entrySet()) {
            if (keeper(entry.getKey()).isPresent()) {
                continue;
            }
            takeOver(scope, entry.getValue(), Optional.ofNullable(before.get(entry.getKey())));
            leaveOldVersions(entry.getValue(), before.get(entry.getKey()));
        }
    }

    private void leaveOldVersions(ObjectNode object, @Nullable JsonNode live)
            throws ApiException, InterruptedException {
        ObjectId id = ObjectId.of(object);
        if (live == null || !OldVersions.linger(id, live)) {
            return;
        }
        try {
            scope.dryRun(object);
        } catch (ApiException e) {
            // Helm reports any other refusal.
            if (OldVersions.explain(e, id, live)) {
                scope.api()
                        .merge(
                                id,
                                OldVersions.patch(id, scope.api().get(id).orElse(live)),
                                scope.unit().fieldManager());
            }
        }
    }

    static void takeOver(Scope scope, ObjectNode object, Optional<JsonNode> read)
            throws ApiException, InterruptedException {
        Takeover takeover = Takeover.only(
                scope.unit().fieldManager(),
                Stream.concat(
                                Stream.of("helm"),
                                Precedence.outranked(scope.unit(), ObjectId.of(object), scope.peers()).stream()
                                        .map(Unit::fieldManager))
                        .toList());
        Optional<JsonNode> live = read;
        for (int tries = 1; ; tries++) {
            Optional<ObjectNode> patch = live.flatMap(found -> takeover.patch(object, found));
            try {
                if (patch.isPresent()) {
                    scope.api()
                            .merge(
                                    ObjectId.of(object),
                                    patch.get(),
                                    scope.unit().fieldManager());
                }
                return;
            } catch (ApiException e) {
                if ((e.status() != 409 && e.status() != 404) || tries == TRIES) {
                    throw e;
                }
                live = scope.api().get(ObjectId.of(object));
            }
        }
    }

    /** Publishes what has become of each object, and returns those that the unit now holds. */
    List<ObjectId> record(boolean succeeded) throws IOException, InterruptedException {
        if (succeeded) {
            deleteLeftovers();
        }
        Map<String, JsonNode> after = read();
        ObjectRecords records = job.run().records();
        List<ObjectChanged> changes = new ArrayList<>();
        List<ObjectId> held = new ArrayList<>();
        all.forEach((key, id) -> {
            Optional<JsonNode> was = Optional.ofNullable(before.get(key));
            JsonNode live = after.get(key);
            ObjectNode object = wanted.get(key);
            boolean changed = live != null
                    && was.filter(found -> Differences.between(found, live).isEmpty())
                            .isEmpty();
            if (live == null || (object == null && live.path("metadata").has("deletionTimestamp"))) {
                was.ifPresent(found -> changes.add(records.gone(Action.DELETED, id, was, Optional.empty())));
            } else if (object == null && succeeded && !deferred.contains(key)) {
                changes.add(records.gone(Action.ORPHANED, id, Optional.of(live), objection(key)));
            } else if (object != null && changed) {
                changes.add(records.present(was.isEmpty() ? Action.CREATED : Action.CONFIGURED, object, was, live));
            } else if (object != null && succeeded && !(job.run().baselined() && inventory.containsKey(key))) {
                changes.add(records.present(Action.ADOPTED, object, Optional.empty(), live));
            }
            if (object != null && live != null && (succeeded || changed)) {
                job.run().trial().written(live, changed);
                scope.applied().read(id, Optional.of(live));
            }
            if (succeeded
                    ? object != null || deferred.contains(key)
                    : live != null && (changed || inventory.containsKey(key))) {
                held.add(id);
            }
        });
        job.run().publish(changes);
        return held;
    }

    /** They are in no manifest, so helm knows nothing of them. */
    private void deleteLeftovers() throws IOException, InterruptedException {
        for (ObjectId id : deletes().stream()
                .filter(doomed -> leftovers.contains(doomed.inventoryId()))
                .toList()) {
            Optional<JsonNode> live = scope.api()
                    .getAtAnyVersion(id)
                    .filter(found -> PruneRule.carries(found, job.unit().ownerLabels()));
            if (live.isPresent() && job.run().holds()) {
                scope.api().delete(live.get());
            }
        }
    }

    private Stream<String> changing() {
        return wanted.keySet().stream()
                .filter(id -> !before.containsKey(id)
                        || !requireNonNull(wanted.get(id)).equals(old.get(id)));
    }

    private Stream<String> leaving() {
        return Stream.concat(old.keySet().stream(), leftovers.stream())
                .filter(id -> !wanted.containsKey(id) && before.containsKey(id));
    }

    private Optional<String> objection(String id) {
        if (!old.containsKey(id) && !leftovers.contains(id)) {
            return Optional.of("it is not among the release's manifests");
        }
        return passedOn(id)
                .or(() -> Optional.ofNullable(before.get(id))
                        .filter(Manifests::isKept)
                        .map(unused -> Manifests.KEPT));
    }

    private Optional<String> passedOn(String id) {
        JsonNode live = before.get(id);
        if (live != null
                && from.filter(release -> Manifests.belongsTo(live, release)).isEmpty()) {
            return Optional.of(Manifests.STRANGER);
        }
        if (live != null
                && Instant.parse(Json.text(live, "/metadata/creationTimestamp")).isBefore(sparedBefore)) {
            return Optional.of("it is older than the revision that failed");
        }
        if (live != null && PruneRule.holdsOurResources(live)) {
            return Optional.of(PruneRule.OUR_RESOURCES);
        }
        return PruneGate.otherHolder(job.unit(), id(id), scope.peers()).map(other -> other + " holds it too");
    }

    private ObjectId id(String key) {
        return requireNonNull(all.get(key));
    }

    private Map<String, JsonNode> read() throws ApiException, InterruptedException {
        Map<String, JsonNode> live = new ConcurrentHashMap<>();
        for (ObjectId id : all.values()) {
            (wanted.containsKey(id.inventoryId())
                            ? scope.api().get(id)
                            : scope.api().getAtAnyVersion(id))
                    .ifPresent(found -> live.put(id.inventoryId(), found));
        }
        live.values().forEach(scope.mask()::addSecretsIn);
        return live;
    }

    private static Map<String, ObjectNode> byId(List<ObjectNode> objects) {
        Map<String, ObjectNode> byId = new LinkedHashMap<>();
        objects.forEach(object -> byId.put(ObjectId.of(object).inventoryId(), object));
        return byId;
    }
}
