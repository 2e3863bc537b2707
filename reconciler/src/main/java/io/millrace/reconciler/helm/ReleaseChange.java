package io.millrace.reconciler.helm;

import static java.util.Objects.requireNonNull;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.Unit;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Retry;
import io.millrace.platform.work.SidePool;
import io.millrace.reconciler.apply.ApiFailure;
import io.millrace.reconciler.apply.ChangeSet;
import io.millrace.reconciler.apply.Journal;
import io.millrace.reconciler.apply.OldVersions;
import io.millrace.reconciler.apply.UnitClient;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.compare.ObjectRecords;
import io.millrace.reconciler.compare.PruneRule;
import io.millrace.reconciler.compare.Takeover;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.gate.Rollbacks;
import io.millrace.reconciler.helm.decide.Release;
import io.millrace.reconciler.peers.Peers;
import io.millrace.reconciler.peers.Precedence;
import io.millrace.reconciler.plan.Plan;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import io.millrace.schemas.SubjectKey;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One action of Helm, as the objects show it: what is live before it, and what has become of each after it. */
final class ReleaseChange {
    private static final int TRIES = 5;

    private final Unit unit;
    private final UnitClient client;
    private final ObjectStates states;
    private final Peers peers;
    private final Mask mask;
    private final Optional<Release> from;
    private final Map<String, ObjectNode> old;
    private final Map<String, ObjectNode> wanted;
    private final Map<String, ObjectId> inventory = new LinkedHashMap<>();
    private final Map<String, ObjectId> all = new LinkedHashMap<>();
    private final Map<String, JsonNode> before;
    private final Set<String> leftovers = new LinkedHashSet<>();
    private final Set<String> deferred = new HashSet<>();
    private Instant sparedBefore = Instant.MIN;
    private Predicate<ObjectId> spared = id -> false;
    private Optional<SubjectKey> heir = Optional.empty();

    /** A release goes from a revision, which has the objects {@code old}, to {@code wanted}. */
    record Revisions(Optional<Release> from, List<ObjectNode> old, List<ObjectNode> wanted) {}

    /** Whatever else is in {@code inventory} leaves the unit. Of that, only what an earlier upgrade has {@code left} is deleted. */
    ReleaseChange(
            Revisions revisions,
            List<ObjectId> inventory,
            List<ObjectId> left,
            UnitClient client,
            ObjectStates states,
            Peers peers,
            Mask mask)
            throws ApiException, InterruptedException {
        this.unit = client.unit();
        this.client = client;
        this.states = states;
        this.peers = peers;
        this.mask = mask;
        this.from = revisions.from();
        this.old = byId(revisions.old());
        this.wanted = byId(revisions.wanted());
        inventory.forEach(id -> this.inventory.put(id.inventoryId(), id));
        all.putAll(this.inventory);
        Stream.concat(old.values().stream(), revisions.wanted().stream())
                .map(ObjectId::of)
                .forEach(id -> all.put(id.inventoryId(), id));
        this.before = read();
        left.stream()
                .map(ObjectId::inventoryId)
                .filter(id -> this.inventory.containsKey(id) && before.containsKey(id))
                .forEach(leftovers::add);
    }

    /** Keeps helm from deleting these, and keeps them in the inventory. */
    ReleaseChange defer(List<ObjectId> objects) {
        objects.forEach(id -> deferred.add(id.inventoryId()));
        return this;
    }

    /** A remedy takes back what a revision has made, and not what it has only taken over. */
    ReleaseChange sparingOlderThan(Optional<Instant> time) {
        sparedBefore = time.orElse(Instant.MIN);
        return this;
    }

    /** A rollback leaves these. */
    ReleaseChange sparing(Predicate<ObjectId> objects) {
        spared = objects;
        return this;
    }

    /** The whole release passes to another unit. */
    ReleaseChange handingTo(SubjectKey other) {
        heir = Optional.of(other);
        return this;
    }

    List<ObjectId> writes() {
        return changing().map(this::id).toList();
    }

    List<Plan.Write> planned() {
        return Stream.concat(
                        changing()
                                .map(id -> new Plan.Write(
                                        id(id),
                                        before.containsKey(id) ? Action.CONFIGURED : Action.CREATED,
                                        fields(id))),
                        deletes().stream().map(Plan.Write::delete))
                .toList();
    }

    /** Between the two revisions. */
    private List<String> fields(String id) {
        return Stream.ofNullable(old.get(id))
                .flatMap(former -> Differences.between(former, requireNonNull(wanted.get(id))).stream())
                .map(Differences.Difference::path)
                .toList();
    }

    /** Keeps helm from deleting what has passed to others. All else is looked at again as it deletes it. */
    HelmClient.Limits limits() throws ApiException, InterruptedException {
        Set<String> hidden = new HashSet<>();
        Map<String, SidePool.Task<Boolean>> deletable = new HashMap<>();
        for (String id : leaving().toList()) {
            if (client.api().namespaced(id(id)).isEmpty()) {
                continue;
            }
            String path = client.api().path(id(id));
            if (deferred.contains(id) || passedOn(id).isPresent()) {
                hidden.add(path);
            } else {
                deletable.put(path, () -> isStillOurs(id));
            }
        }
        return new HelmClient.Limits(hidden, Set.of(), deletable);
    }

    /** Turns helm's writes into dry runs for the objects that a unit of higher rank keeps, and says so. */
    HelmClient.Limits yieldToOthers(Journal journal) throws IOException, InterruptedException {
        Set<String> paths = new HashSet<>();
        List<String> told = new ArrayList<>();
        for (String id : wanted.keySet()) {
            Optional<Unit> keeper = keeper(id);
            if (keeper.isPresent()) {
                paths.add(client.api().path(id(id)));
                told.add(id(id) + ": " + Precedence.lost(unit, keeper.get()));
            }
        }
        if (!told.isEmpty()) {
            journal.warn("ObjectContested", Texts.message(String.join("\n", told)));
        }
        return new HelmClient.Limits(Set.of(), paths, Map.of());
    }

    private Optional<Unit> keeper(String id) {
        return Optional.ofNullable(before.get(id)).flatMap(live -> Precedence.keeper(unit, live, peers));
    }

    List<ObjectId> deletes() {
        return leaving()
                .filter(id -> objection(id).isEmpty() && !deferred.contains(id))
                .map(this::id)
                .toList();
    }

    private boolean isStillOurs(String id) throws ApiException, InterruptedException {
        client.api().get(id(id)).ifPresent(live -> before.put(id, live));
        return objection(id).isEmpty();
    }

    /** Refuses an object that does not fit the schema of one of Kubernetes's own kinds, which no hook can mend. */
    void checkTypes() throws RunFailure, InterruptedException {
        for (String id : changing().filter(id -> !id(id).group().contains(".")).toList()) {
            try {
                client.api().dryRun(requireNonNull(wanted.get(id)), unit.fieldManager());
            } catch (ApiException e) {
                if (Texts.describe(e).contains("typed patch object")) {
                    throw ApiFailure.of(Result.BUILD_FAILED, id(id), "dry-run", e);
                }
            }
        }
    }

    /** Takes the fields that Helm has set under another name or in another way, or applying would not remove them. */
    void takeOver() throws IOException, InterruptedException {
        for (Map.Entry<String, ObjectNode> entry : wanted.entrySet()) {
            if (keeper(entry.getKey()).isPresent()) {
                continue;
            }
            takeOver(client, peers, entry.getValue(), Optional.ofNullable(before.get(entry.getKey())));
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
            client.dryRun(object);
        } catch (ApiException e) {
            // Helm reports any other refusal.
            if (OldVersions.explain(e, id, live)) {
                client.api()
                        .merge(
                                id,
                                OldVersions.patch(id, client.api().get(id).orElse(live)),
                                client.unit().fieldManager());
            }
        }
    }

    static void takeOver(UnitClient client, Peers peers, ObjectNode object, Optional<JsonNode> read)
            throws IOException, InterruptedException {
        ObjectId id = ObjectId.of(object);
        String manager = client.unit().fieldManager();
        Takeover takeover = Takeover.only(
                manager,
                Stream.concat(
                                Stream.of("helm"),
                                Precedence.outranked(client.unit(), id, peers).stream()
                                        .map(Unit::fieldManager))
                        .toList());
        AtomicBoolean stale = new AtomicBoolean();
        Retry.upTo(
                TRIES,
                () -> {
                    Optional<ObjectNode> patch = (stale.getAndSet(true)
                                    ? client.api().get(id)
                                    : read)
                            .flatMap(live -> takeover.patch(object, live));
                    return patch.isPresent() ? client.api().merge(id, patch.get(), manager) : object;
                },
                ApiException.class,
                ApiException::isStale);
    }

    /** Publishes what has become of each object, and returns those that the unit now holds. */
    List<ObjectId> record(boolean succeeded, boolean baselined, Journal journal)
            throws IOException, InterruptedException {
        if (succeeded) {
            deleteLeftovers(journal);
        }
        Map<String, JsonNode> after = read();
        ObjectRecords records = journal.records();
        List<ObjectChanged> changes = new ArrayList<>();
        List<ObjectId> held = new ArrayList<>();
        all.forEach((key, id) -> {
            Optional<JsonNode> was = Optional.ofNullable(before.get(key));
            JsonNode live = after.get(key);
            ObjectNode object = wanted.get(key);
            boolean changed = live != null
                    && was.filter(found -> Differences.between(found, live).isEmpty())
                            .isEmpty();
            if (live == null && was.isEmpty() && inventory.containsKey(key) && (object == null || !succeeded)) {
                // History must hear of the end of an object that it knows.
                changes.add(records.gone(Action.DELETED, id, was, Optional.of(ChangeSet.Leaving.GONE)));
            } else if (live == null || (object == null && live.path("metadata").has("deletionTimestamp"))) {
                was.ifPresent(found -> changes.add(records.gone(Action.DELETED, id, was, Optional.empty())));
            } else if (object == null && succeeded && !deferred.contains(key)) {
                changes.add(records.gone(Action.ORPHANED, id, Optional.of(live), objection(key)));
            } else if (object != null && changed) {
                changes.add(records.present(was.isEmpty() ? Action.CREATED : Action.CONFIGURED, object, was, live));
            } else if (object != null && succeeded && !(baselined && inventory.containsKey(key))) {
                changes.add(records.present(Action.ADOPTED, object, Optional.empty(), live));
            } else if (object == null && succeeded && !baselined) {
                changes.add(records.gone(Action.ADOPTED, id, Optional.of(live), Optional.of("its prune is held")));
            }
            if (object != null && live != null && (succeeded || changed)) {
                journal.unproven().written(live, changed);
                states.read(id, Optional.of(live));
            }
            if (succeeded
                    ? object != null || deferred.contains(key)
                    : live != null && (changed || inventory.containsKey(key))) {
                held.add(id);
            }
        });
        journal.publish(changes);
        return held;
    }

    /** They are not in the manifest that helm deletes by. */
    private void deleteLeftovers(Journal journal) throws IOException, InterruptedException {
        for (ObjectId id : deletes().stream()
                .filter(doomed -> leftovers.contains(doomed.inventoryId()))
                .toList()) {
            Optional<JsonNode> live = client.api()
                    .getAtAnyVersion(id)
                    .filter(found ->
                            unit.hasMarked(found) && !found.path("metadata").has("deletionTimestamp"));
            live.ifPresent(found -> before.put(id.inventoryId(), found));
            if (live.isPresent() && objection(id.inventoryId()).isEmpty() && journal.renew()) {
                client.api().delete(live.get());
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
                .distinct()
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
        if (heir.isPresent()) {
            return Optional.of(heir.get() + " names the same release");
        }
        JsonNode live = before.get(id);
        if (live != null
                && from.filter(release -> Manifests.belongsTo(live, release)).isEmpty()) {
            return Optional.of(Manifests.STRANGER);
        }
        if (live != null
                && Instant.parse(Json.text(live, "/metadata/creationTimestamp")).isBefore(sparedBefore)) {
            return Optional.of("it is older than the revision that failed");
        }
        if (spared.test(id(id))) {
            return Optional.of(Rollbacks.SPARED);
        }
        if (live != null && ObjectId.of(live).holdsOurResources()) {
            return Optional.of(PruneRule.OUR_RESOURCES);
        }
        return Precedence.otherHolders(unit, id(id), peers)
                .filter(other -> wanted.isEmpty() || !unit.isAliasOf(other))
                .findFirst()
                .map(other -> other.key() + " holds it too");
    }

    private ObjectId id(String key) {
        return requireNonNull(all.get(key));
    }

    private Map<String, JsonNode> read() throws ApiException, InterruptedException {
        Map<String, JsonNode> live = new ConcurrentHashMap<>();
        for (ObjectId id : all.values()) {
            (wanted.containsKey(id.inventoryId())
                            ? client.api().get(id)
                            : client.api().getAtAnyVersion(id))
                    .ifPresent(found -> live.put(id.inventoryId(), found));
        }
        live.values().forEach(mask::addSecretsIn);
        return live;
    }

    private static Map<String, ObjectNode> byId(List<ObjectNode> objects) {
        Map<String, ObjectNode> byId = new LinkedHashMap<>();
        objects.forEach(object -> byId.put(ObjectId.of(object).inventoryId(), object));
        return byId;
    }
}
