package io.millrace.reconciler.apply;

import static java.util.Objects.requireNonNull;

import io.millrace.events.Action;
import io.millrace.events.ObjectChanged;
import io.millrace.platform.cluster.ApiException;
import io.millrace.platform.cluster.ObjectApi;
import io.millrace.platform.resource.ObjectId;
import io.millrace.platform.resource.OwnerLabels;
import io.millrace.platform.text.Json;
import io.millrace.platform.text.Texts;
import io.millrace.platform.work.Retry;
import io.millrace.reconciler.compare.Differences;
import io.millrace.reconciler.compare.Mask;
import io.millrace.reconciler.drift.ObjectStates;
import io.millrace.reconciler.plan.Result;
import io.millrace.reconciler.plan.RunFailure;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicReference;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Writes the objects of a stage. */
final class Applier {

    private static final Duration DELETE_WAIT = Duration.ofSeconds(2);
    private static final int TRIES = 5;

    private final ObjectApi api;
    private final UnitClient client;
    private final ObjectStates states;
    private final Mask mask;
    private final Clock clock;
    private final Journal journal;
    private final Set<String> wantedUids;

    /** Adds to {@code wantedUids} as it writes. */
    Applier(UnitClient client, ObjectStates states, Mask mask, Clock clock, Journal journal, Set<String> wantedUids) {
        this.client = client;
        this.states = states;
        this.mask = mask;
        this.clock = clock;
        this.journal = journal;
        this.wantedUids = wantedUids;
        this.api = client.api();
    }

    /** An object that is refused does not keep the others from being written. */
    void apply(List<DesiredObject> stage, ChangeSet plan) throws RunFailure, IOException, InterruptedException {
        List<RunFailure> errors = new ArrayList<>();
        for (DesiredObject entry : stage) {
            journal.renew();
            try {
                write(entry);
            } catch (ApiException e) {
                client.refused(e);
                if (e.leavesDoubt()) {
                    recordIfLanded(entry);
                }
                errors.add(ApiFailure.of(Result.RECONCILIATION_FAILED, entry.id(), "apply", e));
                if (e.passing()) {
                    break;
                }
            } catch (RunFailure e) {
                errors.add(e);
            }
        }
        RunFailure.throwAll(errors);
        List<ObjectId> users = stage.stream()
                .filter(entry -> entry.id().isCrd())
                .flatMap(crd -> plan.wanted()
                        .map(DesiredObject::id)
                        .filter(id -> id.is(
                                Json.text(crd.object(), "/spec/group"), Json.text(crd.object(), "/spec/names/kind")))
                        .limit(1))
                .toList();
        client.awaitServed(users);
    }

    private void write(DesiredObject entry) throws RunFailure, IOException, InterruptedException {
        Optional<JsonNode> before = entry.live();
        Action action = entry.action();
        List<String> dropped = new ArrayList<>();
        JsonNode live;
        try {
            live = send(entry, dropped);

        } catch (ApiException e) {
            if (e.passing()) {
                throw e;
            }
            RunFailure.throwAll(new Replacement(client, mask)
                    .objection(entry, "apply", e).stream().toList());
            remove(entry.id(), before.orElseThrow());
            live = client.apply(entry.rendered(), dropped);
            before = Optional.empty();
            action = Action.CREATED;
        }
        record(entry, action, before, live, dropped);
    }

    /** If the object cannot be read either, the next run's baseline finds it. */
    private void recordIfLanded(DesiredObject entry) throws IOException, InterruptedException {
        JsonNode live;
        try {
            live = api.get(entry.id())
                    .filter(found -> OwnerLabels.areOn(found, client.unit().ownerLabels()))
                    .orElse(null);
            if (live == null
                    || entry.live()
                            .filter(before -> Differences.between(before, live).isEmpty())
                            .isPresent()
                    || !Differences.between(live, client.dryRun(entry.object())).isEmpty()) {
                return;
            }
        } catch (ApiException e) {
            return;
        }
        Optional<JsonNode> before =
                entry.live().filter(old -> old.at("/metadata/uid").equals(live.at("/metadata/uid")));
        record(entry, before.equals(entry.live()) ? entry.action() : Action.CREATED, before, live, List.of());
    }

    private void record(
            DesiredObject entry, Action action, Optional<JsonNode> before, JsonNode live, List<String> dropped)
            throws IOException, InterruptedException {
        wantedUids.add(Json.text(live, "/metadata/uid"));
        boolean changed =
                before.isEmpty() || !Differences.between(before.get(), live).isEmpty();
        ObjectChanged change =
                journal.records().present(changed ? action : Action.ADOPTED, entry.rendered(), before, live);
        journal.publish(List.of(
                dropped.isEmpty()
                        ? change
                        : ObjectChanged.newBuilder(change)
                                .setMessage(Texts.message(mask.hide("its kind has no " + String.join(", ", dropped))))
                                .build()));

        Instant now = clock.instant();
        journal.unproven().written(live, entry.drift().isEmpty());
        if (!entry.drift().isEmpty()) {
            states.corrected(entry.id(), entry.drift(), now);
        }
        states.equal(entry.id(), DesiredObject.digest(entry.rendered()), live, now);
    }

    /** Takes kubectl's fields over, and applies. Ignored fields are sent as they are live, so that must hold when they arrive. */
    private JsonNode send(DesiredObject entry, List<String> dropped)
            throws RunFailure, IOException, InterruptedException {
        ObjectId id = entry.id();
        AtomicReference<Optional<JsonNode>> seen = new AtomicReference<>(entry.live());
        return Retry.upTo(
                TRIES,
                () -> {
                    Optional<ObjectNode> patch = requireNonNull(seen.get())
                            .flatMap(found -> client.takeover(id).patch(entry.rendered(), found));
                    if (patch.isPresent()) {
                        seen.set(Optional.of(
                                api.merge(id, patch.get(), client.unit().fieldManager())));
                    }
                    Optional<JsonNode> live = requireNonNull(seen.get());
                    return client.apply(
                            live.isPresent()
                                    ? client.ignoredFields().spareAtVersion(entry.rendered(), live.get())
                                    : entry.rendered(),
                            dropped);
                },
                ApiException.class,
                error -> {
                    Optional<JsonNode> before = requireNonNull(seen.get());
                    boolean outdated = before.filter(found -> OldVersions.explain(error, id, found))
                            .isPresent();
                    if (before.isEmpty() || !(error.isStale() || outdated)) {
                        return false;
                    }
                    Optional<JsonNode> live = api.get(id);
                    seen.set(
                            outdated && live.isPresent()
                                    ? Optional.of(api.merge(
                                            id,
                                            OldVersions.patch(id, live.get()),
                                            client.unit().fieldManager()))
                                    : live);
                    return true;
                });
    }

    /** Deletes the very object that was judged, and gives it a moment to go. */
    private void remove(ObjectId id, JsonNode judged) throws RunFailure, IOException, InterruptedException {
        RunFailure failure = new RunFailure(
                Result.RECONCILIATION_FAILED,
                id + " has an immutable field to change, and the old object is not gone yet",
                Result.Retry.SOON);
        boolean gone = Retry.until(DELETE_WAIT, () -> {
            Optional<JsonNode> live = api.get(id);
            if (live.filter(found -> !found.at("/metadata/uid").equals(judged.at("/metadata/uid"))
                            || !OwnerLabels.areOn(found, client.unit().ownerLabels()))
                    .isPresent()) {
                throw failure;
            }
            if (live.isEmpty() || live.get().path("metadata").has("deletionTimestamp")) {
                return live.isEmpty();
            }
            journal.holds();
            api.delete(live.get());
            journal.gone(
                    Action.DELETED, id, live, Optional.of("it is made anew, since an immutable field has changed"));
            return api.get(id).isEmpty();
        });
        if (!gone) {
            throw failure;
        }
    }
}
